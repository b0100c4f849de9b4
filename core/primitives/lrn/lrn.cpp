#include <fmt/format.h>

#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/kit/layer.hpp"
#include "core/primitives/kit/rows.hpp"
#include "core/primitives/kit/stencil.hpp"
#include "core/support/error.hpp"
#include "core/support/simd.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using namespace layer;
using enum DataType;

// In Case::integers, and in Case::reals.
constexpr std::size_t kSize = 0;
constexpr std::size_t kAlpha = 0;
constexpr std::size_t kBeta = 1;
constexpr std::size_t kK = 2;
constexpr float kUsualAlpha = 0x1p-13F;

bool is_across(const Case& c) { return c.algorithm == dnnl_lrn_across_channels; }

// The elements in a whole neighbourhood.
double neighbour_count(const Case& c) {
  return std::pow(c.integers[kSize], is_across(c) ? 1 : c.geometry.axes.size());
}

// The sum over each element's neighbourhood, which ends at the tensor's edges.
Ranges neighbour_sums(const Case& c, const Ranges& values) {
  const Dims dims = c.primitive->dims(c, kSrc);
  const auto spatial = std::span(dims).subspan(2);
  const Dim reach = (c.integers[kSize] - 1) / 2;
  Stencils stencils;
  for (const Dim extent : is_across(c) ? std::span(dims).subspan(1, 1) : spatial) {
    Stencil& stencil = stencils.emplace_back(extent, extent);
    for (Dim to = 0; to < extent; ++to) {
      for (Dim from = std::max<Dim>(to - reach, 0); from <= std::min(to + reach, extent - 1); ++from)
        stencil.taps.push_back({from, to});
    }
  }
  return apply_stencils(stencils, values, is_across(c) ? element_count(spatial) : 1);
}

// A kernel may slide one sum across the channels, adding a square and subtracting another. The errors of its
// largest values then stay in it.
void allow_sliding(const Dims& dims, Ranges& sums) {
  const Rows rows(dims, 1);
  Ranges drifts = rows.maxima(sums);
  for (Range& drift : drifts) drift = around(0, drift.high * 3 * kRounding * std::sqrt(dims[1]));
  apply_binary(dnnl_binary_add, sums, rows.spread(drifts));
}

// alpha / n.
Range weight_of_neighbours(const Case& c) {
  return widen(around(c.reals[kAlpha] / neighbour_count(c), 0), 2 * kRounding);
}

DIFFDNN_VECTORIZED void make_bases(Range k, Range weight, std::span<Range> sums) {
  for (Range& sum : sums) sum = k + (weight * sum);
}

// base^-beta, which kernels make from a few roots and a division.
DIFFDNN_VECTORIZED Ranges inverse_powers(Ranges bases, double beta) {
  const auto raise = [&](auto power) {
    for (Range& base : bases) {
      const double most = base.low > 0 ? power(double{base.low}) : HUGE_VAL;
      // The curve lies above its tangent.
      const double least = most * (1 - (beta * ((double{base.high} / base.low) - 1)));
      base = enclose(least * (1 - (8 * kRounding)), most * (1 + (8 * kRounding)));
    }
  };
  if (beta == 0.75) {
    raise([](double base) { return 1 / std::sqrt(base * std::sqrt(base)); });
  } else {
    raise([=](double base) { return std::pow(base, -beta); });
  }
  return bases;
}

DIFFDNN_VECTORIZED Ranges widened(Ranges ranges, double relative) {
  for (Range& range : ranges) range = widen(range, relative);
  return ranges;
}

Ranges gradients(const Case& c, const Data& data, const Ranges& src, const Ranges& bases) {
  const float beta = c.reals[kBeta];
  // The forward pass leaves its powers and quotients in a workspace of src's type.
  const double stored = std::ldexp(1, -info(c.operands[kSrc].type).precision);
  Ranges ranges = product(ranges_of(data.input(DNNL_ARG_DIFF_DST)), inverse_powers(bases, beta));
  Ranges terms = product(ranges, src);
  apply_binary(dnnl_binary_div, terms, bases);
  const Ranges slopes(src.size(), Range::point(2 * beta) * weight_of_neighbours(c));
  terms = product(neighbour_sums(c, widened(std::move(terms), 2 * stored)), product(slopes, src));
  ranges = widened(std::move(ranges), stored);
  apply_binary(dnnl_binary_sub, ranges, terms);
  return ranges;
}

class Lrn final : public Primitive {
 public:
  Lrn() {
    name = logged_as = "lrn";
    weight = 0.25;
    operand_specs = {{"src", "data", DNNL_ARG_SRC}, {"dst", "", DNNL_ARG_DST}};
    options = {batch_option(DIFFDNN_FIELD(geometry.batch)), direction_option("FWD_D"),
               algorithm_option(algorithms_of("lrn")), shared_type_option(), sole_tag_option()};

    knobs = {passes_knob(Direction::backward_data),
             algorithm_knob({{dnnl_lrn_across_channels, 2}, {dnnl_lrn_within_channel, 1}})};
    // Only the reference kernel takes other than two axes.
    add_image_knobs(knobs, 0, {0.3, 0.3, 9, 0.3});
    add_extent_knobs(knobs, "i", &Axis::in);
    knobs.push_back(size_knob("ls", DIFFDNN_FIELD(integers[kSize]), 1, 9, 17));
    knobs.push_back(
        choice_knob<float>("alpha", DIFFDNN_FIELD(reals[kAlpha]), {{kUsualAlpha, 1}, {1, 2}, {0.125, 2}}));
    knobs.push_back(
        choice_knob<float>("beta", DIFFDNN_FIELD(reals[kBeta]), {{0.75, 8}, {1, 1.5}, {0.5, 0.4}}));
    knobs.push_back(choice_knob<float>("k", DIFFDNN_FIELD(reals[kK]), {{1, 2}, {2, 1}}));
    knobs.push_back(type_knob("src", kSrc, {{f32, 5}, {bf16, 2}, {f16, 0.1}}));
    knobs.push_back(tag_knob("src", kSrc, image_tags()));
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    const Keys keys(text, "mb ic ls alpha beta k", "i");
    c.geometry = parse_geometry(keys);
    c.integers[kSize] = keys.integer("ls", 5);
    c.reals = {keys.real("alpha", kUsualAlpha), keys.real("beta", 0.75), keys.real("k", 1)};
    if (std::ranges::min(c.reals) < 0) refuse("'alpha', 'beta' and 'k' must not be negative");
  }
  std::string print_descriptor(const Case& c) const override {
    std::string text = fmt::format("{}_ls{}", print_geometry(c.geometry, "i"), c.integers[kSize]);
    if (c.reals[kAlpha] != kUsualAlpha) text += "alpha" + print_real(c.reals[kAlpha]);
    if (c.reals[kBeta] != 0.75F) text += "beta" + print_real(c.reals[kBeta]);
    if (c.reals[kK] != 1) text += "k" + print_real(c.reals[kK]);
    return text;
  }
  std::string_view simplest_descriptor() const override { return "mb1ic1ls1"; }

  Dims dims(const Case& c, std::size_t /*operand*/) const override {
    return spatial_dims(c.geometry, c.geometry.in_channels, &Axis::in);
  }

  void repair(Case& c) const override { c.operands[kDst].type = c.operands[kSrc].type; }

  // Most optimized kernels need a size of 5, or at most 5 within a channel, and whole vectors of channels.
  void favour(Case& c, Random& random) const override {
    Dim& channels = c.geometry.in_channels;
    if (random.chance(0.65)) c.integers[kSize] = is_across(c) ? 5 : random.pick({3, 5});
    if (random.chance(0.65)) channels = std::max<Dim>(channels / 16, is_across(c) ? 1 : 2) * 16;
    if (is_across(c) || random.chance(0.2)) return;
    for (Axis& axis : c.geometry.axes) axis.in = std::max(axis.in, c.integers[kSize]);
  }

  std::vector<Case> smaller_forms(const Case& c) const override { return smaller_images(c, 0); }

  void add_facts(const Case& c, Facts& facts) const override {
    add_flag_fact(facts, "even ls", c.integers[kSize] % 2 == 0);
    add_flag_fact(facts, "a window of one", c.integers[kSize] < 3);
    facts.emplace_back(c.reals[kBeta] == 0.75F ? "beta = 0.75" : "beta != 0.75");
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (c.integers[kSize] == 0) return "undefined: a local size of 0";
    return std::nullopt;
  }

  Plan plan(const Case& c) const override {
    const auto with_numbers = [&](std::vector<Argument> arguments) {
      arguments.insert(arguments.begin(), constant_of(c.algorithm));
      arguments.insert(arguments.end(), {c.integers[kSize], c.reals[kAlpha], c.reals[kBeta], c.reals[kK]});
      return arguments;
    };
    const DescriptorOf src{DNNL_ARG_SRC};
    Plan plan = data_plan(c);
    if (!c.is_forward()) {
      add_forward_tensor(plan, c, kSrc, Stage::both);
      add_forward_tensor(plan, c, kDst, Stage::forward);
      plan.create = backward_call(
          "dnnl_lrn_backward_primitive_desc_create",
          with_numbers({DescriptorOf{DNNL_ARG_DIFF_SRC}, DescriptorOf{DNNL_ARG_DIFF_DST}, src}));
    }
    set_forward_call(plan, c, "dnnl_lrn_forward_primitive_desc_create",
                     with_numbers({src, DescriptorOf{DNNL_ARG_DST}}));
    // The library's reference kernel sums a neighbourhood anew for each neighbour's gradient.
    plan.work = static_cast<double>(element_count(dims(c, kSrc))) *
                std::pow(neighbour_count(c), c.is_forward() ? 1 : 2);
    return plan;
  }

  // With a small alpha, only large values make the neighbours count.
  Values values(const Case& c, const Tensor& tensor, int /*attempt*/) const override {
    return tensor.arg == DNNL_ARG_SRC && c.reals[kAlpha] < 0.01F ? Values{.least = -64, .most = 64}
                                                                 : Values{};
  }

  Expected reference(const Case& c, const Data& data) const override {
    const Ranges src = ranges_of(data.input(DNNL_ARG_SRC));
    Ranges bases = neighbour_sums(c, product(src, src));
    if (is_across(c) && c.environment.data != DataMode::exact) allow_sliding(dims(c, kSrc), bases);
    make_bases(Range::point(c.reals[kK]), weight_of_neighbours(c), bases);
    if (!c.is_forward()) return only_diff_src(gradients(c, data, src, bases));
    return finish_dst(c, data, product(inverse_powers(std::move(bases), c.reals[kBeta]), src));
  }
};

}  // namespace

const Primitive& lrn_primitive() {
  static const Lrn primitive;
  return primitive;
}

}  // namespace diffdnn

#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/kit/layer.hpp"
#include "core/primitives/kit/stencil.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

using namespace layer;
using enum DataType;

Stencil interpolation(Algorithm algorithm, const Axis& axis) {
  Stencil stencil{axis.in, axis.out};
  for (Dim output = 0; output < axis.out; ++output) {
    const auto add = [&](double input, double weight) {
      if (weight > 0)
        stencil.taps.push_back({std::clamp<Dim>(static_cast<Dim>(input), 0, axis.in - 1), output, weight});
    };
    // oneDNN finds the position in f32, in this order.
    const double position =
        ((static_cast<float>(output) + 0.5F) * static_cast<float>(axis.in) / static_cast<float>(axis.out)) -
        0.5F;
    const double left = std::floor(position);
    if (algorithm == dnnl_resampling_nearest) {
      add(std::round(position), 1);
    } else {
      add(left, left + 1 - position);
      add(left + 1, position - left);
    }
  }
  return stencil;
}

// Whether some position is no tie, and yet so near one that an f32 computation may round it either way.
bool has_near_tie(const Axis& axis) {
  const Dim reach = (axis.in * axis.out) >> 20;
  // The position is a tie where (2 * output + 1) * in is a multiple of 2 * out.
  for (Dim output = 0; reach > 0 && output < axis.out; ++output) {
    const Dim rest = ((2 * output) + 1) * axis.in % (2 * axis.out);
    if (rest != 0 && std::min(rest, (2 * axis.out) - rest) <= reach) return true;
  }
  return false;
}

class Resampling final : public Primitive {
 public:
  Resampling() {
    name = logged_as = "resampling";
    weight = 0.25;
    operand_specs = {{"src", "src", DNNL_ARG_SRC}, {"dst", "dst", DNNL_ARG_DST}};
    attribute_support = {.post_ops = {PostOpKind::eltwise, PostOpKind::sum, PostOpKind::binary}};
    options = {batch_option(DIFFDNN_FIELD(geometry.batch)),
               direction_option("FWD_D"),
               algorithm_option(algorithms_of("resampling")),
               types_option("sdt", {kSrc}),
               types_option("ddt", {kDst}),
               sole_tag_option()};

    knobs = {passes_knob(Direction::backward_data),
             algorithm_knob({{dnnl_resampling_nearest, 1}, {dnnl_resampling_linear, 1.5}})};
    add_image_knobs(knobs, 1, {1, 2, 1});
    add_extent_knobs(knobs, "i", &Axis::in);
    add_extent_knobs(knobs, "o", &Axis::out);
    for (const std::size_t operand : {kSrc, kDst}) {
      knobs.push_back(type_knob(operand_name(operand), operand,
                                {{f32, 4}, {bf16, 1.5}, {s8, 1}, {u8, 1}, {s32, 0.5}, {f16, 0.05}}));
    }
    knobs.push_back(tag_knob("src", kSrc, image_tags()));
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    const Keys keys(text, "mb ic", "io");
    c.geometry = parse_geometry(keys);
    const std::vector<Axis> axes = keys.axes();
    if (axes.empty()) refuse("the descriptor needs at least one axis, such as 'iw5ow10'");
    for (std::size_t index = 0; index < axes.size(); ++index) {
      if (axes[index].in < 1 || axes[index].out < 1)
        refuse("the descriptor needs 'i{0}' and 'o{0}', each at least 1", axis_letter(index, axes.size()));
      c.geometry.axes[index].out = axes[index].out;
    }
  }
  std::string print_descriptor(const Case& c) const override { return print_geometry(c.geometry, "io"); }
  std::string_view simplest_descriptor() const override { return "mb1ic1iw1ow1"; }

  void read_log(LoggedCall& call, Settings& /*settings*/) const override { read_tag_from_gradient(call); }

  Dims dims(const Case& c, std::size_t operand) const override {
    return spatial_dims(c.geometry, c.geometry.in_channels, operand == kSrc ? &Axis::in : &Axis::out);
  }

  void repair(Case& c) const override { repair_types(c); }

  void favour(Case& c, Random& random) const override {
    if (random.chance(0.5)) c.operands[kDst].type = c.operands[kSrc].type;
    const bool doubled = random.chance(0.2);
    // Steep downsampling leaves most gradients at zero.
    const bool gentle = !c.is_forward() && random.chance(0.85);
    for (Axis& axis : c.geometry.axes) {
      if (doubled) axis.out = 2 * axis.in;
      if (gentle && 2 * axis.out < axis.in) axis.out = random.between(axis.in / 2, axis.in);
    }
  }

  std::vector<Case> smaller_forms(const Case& c) const override { return smaller_images(c, 1); }

  void add_facts(const Case& c, Facts& facts) const override {
    const auto some_axis = [&](auto holds) { return std::ranges::any_of(c.geometry.axes, holds); };
    facts.emplace_back(some_axis([](const Axis& a) { return a.out > a.in; }) ? "upsampling"
                                                                             : "no upsampling");
    facts.emplace_back(some_axis([](const Axis& a) { return a.out < a.in; }) ? "downsampling"
                                                                             : "no downsampling");
    // With one pixel, channels first and channels last are the same layout.
    add_flag_fact(facts, "one input pixel", !some_axis([](const Axis& a) { return a.in > 1; }));
    add_flag_fact(facts, "one output pixel", !some_axis([](const Axis& a) { return a.out > 1; }));
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    const bool gathers =
        c.algorithm == dnnl_resampling_nearest && !c.is_forward() && !c.environment.create_only;
    if (gathers && std::ranges::any_of(c.geometry.axes, has_near_tie))
      return "undefined: a backward nearest position within rounding of a tie";
    return std::nullopt;
  }

  Plan plan(const Case& c) const override {
    // Backward, the line's tag is diff_dst's.
    Plan plan = data_plan(c, {}, c.operands[kSrc].layout);
    const Constant algorithm = constant_of(c.algorithm);
    set_forward_call(plan, c, "dnnl_resampling_forward_primitive_desc_create",
                     {algorithm, Handle::null, descriptor(plan, c, kSrc), descriptor(plan, c, kDst)});
    if (!c.is_forward()) {
      plan.create = backward_call(
          "dnnl_resampling_backward_primitive_desc_create",
          {algorithm, Handle::null, DescriptorOf{DNNL_ARG_DIFF_SRC}, DescriptorOf{DNNL_ARG_DIFF_DST}});
    }
    return plan;
  }

  Values values(const Case& c, const Tensor& /*tensor*/, int attempt) const override {
    if (attempt % 2 == 1 || has_comparison(c)) return {.least = -2, .most = 3};
    if (c.environment.data == DataMode::exact || attempt > 0) return {.least = -16, .most = 32};
    return {.least = -128, .most = 255};
  }

  Expected reference(const Case& c, const Data& data) const override {
    Stencils stencils;
    for (const Axis& axis : c.geometry.axes) stencils.push_back(interpolation(c.algorithm, axis));
    if (c.is_forward())
      return finish_dst(c, data, apply_stencils(stencils, ranges_of(data.input(DNNL_ARG_SRC))));
    return only_diff_src(
        apply_stencils(transposed(std::move(stencils)), ranges_of(data.input(DNNL_ARG_DIFF_DST))));
  }
};

}  // namespace

const Primitive& resampling_primitive() {
  static const Resampling primitive;
  return primitive;
}

}  // namespace diffdnn

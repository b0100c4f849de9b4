
#include "core/oracle/eltwise.hpp"
#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/kit/layer.hpp"
#include "core/primitives/kit/rows.hpp"
#include "core/primitives/kit/shaped.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using namespace layer;
using enum DataType;

bool is_log(const Case& c) { return c.algorithm == dnnl_softmax_log; }

Ranges exponentials(Ranges ranges) {
  apply_eltwise(dnnl_eltwise_exp, 0, 0, ranges);
  return ranges;
}

// A relaxed mode lets the values wait in dst while their row is summed.
void park(const Case& c, Ranges& ranges) {
  const DataType type = c.operands[kDst].type;
  if (!is_relaxed(c) || is_integer(type)) return;
  Ranges stored = ranges;
  store_as(type, stored);
  std::ranges::transform(ranges, stored, ranges.begin(), hull);
}

Ranges probabilities(const Case& c, const Data& data) {
  const Rows rows(c.shapes.front(), axis_of(c));
  Ranges shifted = ranges_of(data.input(DNNL_ARG_SRC));
  apply_binary(dnnl_binary_sub, shifted, rows.spread(rows.maxima(shifted)));
  Ranges powers = exponentials(shifted);
  Ranges totals = rows.sums(powers);
  for (Range& total : totals) {
    // About twice the worst error measured for the library's logarithm.
    total = is_log(c)
                ? widen(enclose(std::log(double{total.low}), std::log(double{total.high})), 1e-5, 1.3e-5)
                : Range::point(1) / total;
  }
  Ranges ranges = std::move(is_log(c) ? shifted : powers);
  park(c, ranges);
  apply_binary(is_log(c) ? dnnl_binary_sub : dnnl_binary_mul, ranges, rows.spread(totals));
  return ranges;
}

Ranges gradients(const Case& c, const Data& data) {
  const Rows rows(c.shapes.front(), axis_of(c));
  const Ranges dst = ranges_of(data.input(DNNL_ARG_DST));
  Ranges ranges = ranges_of(data.input(DNNL_ARG_DIFF_DST));
  if (is_log(c)) {
    apply_binary(dnnl_binary_sub, ranges, product(exponentials(dst), rows.spread(rows.sums(ranges))));
    return ranges;
  }
  apply_binary(dnnl_binary_sub, ranges, rows.spread(rows.sums(product(ranges, dst))));
  return product(std::move(ranges), dst);
}

// benchdnn also has an algorithm that oneDNN's public header lacks.
Option softmax_algorithm_option() {
  Option option = algorithm_option(algorithms_of("softmax"));
  option.parse = [parse = option.parse](Case& c, std::string_view text) {
    const bool internal =
        same_ignoring_case(text, "softmax_inf_as_zero") || text == "softmax_accurate_inf_as_zero";
    if (internal) c.unchecked_options["alg"] = "softmax_inf_as_zero";
    parse(c, internal ? "softmax" : text);
  };
  option.print = [print = option.print](const Case& c) {
    return c.unchecked_options.contains("alg") ? c.unchecked_options.at("alg") : print(c);
  };
  return option;
}

class Softmax final : public ShapedPrimitive {
 public:
  Softmax() : ShapedPrimitive("softmax", "1") {
    operand_specs = {{"src", "src", DNNL_ARG_SRC}, {"dst", "dst", DNNL_ARG_DST}};
    attribute_support = {.scales = {DNNL_ARG_SRC, DNNL_ARG_DST},
                         .post_ops = {PostOpKind::eltwise, PostOpKind::binary}};
    options = {batch_option(DIFFDNN_FIELD(shapes[0][0])),
               direction_option("FWD_D"),
               softmax_algorithm_option(),
               types_option("sdt", {kSrc}),
               types_option("ddt", {kDst}),
               tags_option("stag", {kSrc}, "abx"),
               tags_option("dtag", {kDst}, "any"),
               axis_option(),
               in_place_option()};

    knobs = {passes_knob(Direction::backward_data),
             algorithm_knob({{dnnl_softmax_accurate, 2}, {dnnl_softmax_log, 1}})};
    add_shape_knobs(knobs, 1, {0.3, 2, 2, 2.5, 0.7});
    knobs.push_back(axis_knob());
    for (const std::size_t operand : {kSrc, kDst}) {
      knobs.push_back(
          type_knob(operand_name(operand), operand, {{f32, 5}, {bf16, 2}, {s8, 1}, {u8, 1}, {f16, 0.05}}));
    }
    knobs.push_back(tag_knob("src", kSrc, activation_tags()));
    knobs.push_back(tag_knob("dst", kDst, activation_tags({{"any", 150}})));
    knobs.push_back(flag_knob("in place", DIFFDNN_FIELD(in_place), 0.2));
  }

  void repair(Case& c) const override {
    c.integers[0] = static_cast<Dim>(axis_of(c));
    repair_types(c);
    repair_in_place(c);
  }

  void favour(Case& c, Random& random) const override {
    DataType& type = c.operands[kDst].type;
    if (random.chance(0.4)) type = c.operands[kSrc].type;
    if (is_log(c) && type == u8) type = s8;
    Dim& length = c.shapes.front()[axis_of(c)];
    if (length == 1 && random.chance(0.95)) length = random.between(2, 40);
    // Many post-ops make one value of every negative number, or of every small one.
    auto& post_ops = c.attributes.post_ops;
    if (random.chance(is_log(c) ? 0.4 : 0.15)) post_ops.clear();
    // Probabilities round to 0 or 1 unless a scale spreads them over the integers.
    if (c.is_forward() && is_integer(type) && !is_log(c)) {
      const auto steps =
          static_cast<float>(post_ops.empty() ? 32 * std::bit_floor<std::uint64_t>(length) : 32);
      put_quant(c.attributes.scales, {.arg = DNNL_ARG_DST, .value = 1 / steps});
    }
  }

  std::vector<Case> smaller_forms(const Case& c) const override { return forms_around_axis(c); }

  void add_facts(const Case& c, Facts& facts) const override {
    add_axis_facts(c, c.operands[kSrc].layout, facts);
    facts.emplace_back(c.shapes.front()[axis_of(c)] % 16 == 0 ? "axis length % 16 = 0"
                                                              : "axis length % 16 != 0");
  }

  std::optional<std::string> obstacle(const Case& c) const override { return axis_obstacle(c); }

  Plan plan(const Case& c) const override {
    const Constant algorithm = constant_of(c.algorithm);
    const Constant axis{static_cast<int>(axis_of(c))};
    const DescriptorOf dst{DNNL_ARG_DST};
    Plan plan = data_plan(c);
    if (!c.is_forward()) {
      Layout& layout = plan.tensors.emplace_back(tensor_of(c, kDst, "dst", DNNL_ARG_DST)).layout;
      if (layout.is_any()) layout = c.operands[kSrc].layout;
      plan.create = backward_call(
          "dnnl_softmax_backward_primitive_desc_create",
          {algorithm, DescriptorOf{DNNL_ARG_DIFF_SRC}, DescriptorOf{DNNL_ARG_DIFF_DST}, dst, axis});
    }
    set_forward_call(plan, c, "dnnl_softmax_forward_primitive_desc_create",
                     {algorithm, descriptor(plan, c, kSrc), dst, axis});
    return plan;
  }

  Values values(const Case& c, const Tensor& tensor, int attempt) const override {
    const bool exact = c.environment.data == DataMode::exact;
    const float step = exact ? 0x1p-5F : 0;
    if (tensor.arg == DNNL_ARG_DIFF_DST) return {};
    if (tensor.arg == DNNL_ARG_DST)
      return {.least = is_log(c) ? -6.0F : 0, .most = is_log(c) ? 0 : 1.0F, .step = step};
    if (attempt == 3) return {.least = -20, .most = 20, .step = step};
    // Far from zero, exponentials overflow or vanish unless the kernel subtracts the maximum.
    const float middle = exact ? 0 : tensor.type == u8 || c.environment.seed % 2 == 0 ? 100 : -100;
    const float reach = attempt == 0 ? 4 : 2;
    return {.least = middle - reach, .most = middle + reach, .step = step, .zeros = true};
  }

  Expected reference(const Case& c, const Data& data) const override {
    if (!c.is_forward()) return only_diff_src(gradients(c, data));
    Ranges ranges = probabilities(c, data);
    scale_result(data, ranges);
    return finish_dst(c, data, std::move(ranges));
  }
};

}  // namespace

const Primitive& softmax_primitive() {
  static const Softmax primitive;
  return primitive;
}

}  // namespace diffdnn

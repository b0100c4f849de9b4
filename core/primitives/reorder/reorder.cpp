#include "core/oracle/bounded_sum.hpp"
#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/kit/shaped.hpp"
#include "core/primitives/reorder/compensation.hpp"
#include "core/primitives/reorder/favour.hpp"
#include "core/primitives/reorder/layouts.hpp"

namespace diffdnn {
namespace {

using enum DataType;

constexpr std::size_t kSrc = kReorderSrc;
constexpr std::size_t kDst = kReorderDst;

bool has_dense_plain_tags(const Case& c) {
  return std::ranges::all_of(c.operands, [](const Operand& operand) {
    return !operand.layout.is_blocked() && operand.layout == Layout{operand.layout.tag};
  });
}

// Both tensors have the same run-time dims.
Field<Mask> runtime_field() {
  return {[](const Case& c) { return c.operands[kSrc].runtime; },
          [](Case& c, const Mask& mask) {
            for (Operand& operand : c.operands) operand.runtime = mask & full_mask(c.shapes[0].size());
          }};
}

Option runtime_option() {
  return integer_option(
      "runtime-dim-mask",
      {runtime_field().get, [set = runtime_field().set](Case& c, const Dim& mask) { set(c, mask); }}, 0, 0,
      std::numeric_limits<int>::max());
}

// Compensation goes with the layout, as it does in the descriptors that kernels ask for.
Knob dst_tag_knob() {
  Knob knob = reorder_tag_knob("dst", kDst);
  knob.set = [set = knob.set](Case& c, Dim value) {
    set(c, value);
    set_compensation_mask(c, compensation_mask_of(c.operands[kDst].layout.tag, c.shapes[0].size()));
  };
  return knob;
}

class Reorder final : public ShapedPrimitive {
 public:
  Reorder() : ShapedPrimitive("reorder", "1") {
    weight = 0.6;
    operand_specs = {{"src", "src", DNNL_ARG_SRC}, {"dst", "dst", DNNL_ARG_DST}};
    attribute_support = {.scales = {DNNL_ARG_SRC, DNNL_ARG_DST},
                         .zero_points = {DNNL_ARG_SRC, DNNL_ARG_DST},
                         .post_ops = {PostOpKind::sum},
                         .masks = true,
                         .groups = true};
    options = {types_option("sdt", {kSrc}),
               types_option("ddt", {kDst}),
               tags_option("stag", {kSrc}, "abx"),
               tags_option("dtag", {kDst}, "abx"),
               strides_option({kSrc, kDst}),
               compensation_option(),
               runtime_option(),
               ignored_option("cross-engine")};

    add_shape_knobs(knobs, 1, {0.3, 2, 2, 4, 1.5, 0.4});
    for (const std::size_t operand : {kSrc, kDst}) {
      const std::string tensor = operand_name(operand);
      knobs.push_back(type_knob(tensor, operand,
                                {{f32, 5},
                                 {bf16, 1.5},
                                 {s8, 2},
                                 {u8, 1.2},
                                 {s32, 0.7},
                                 {f16, 0.5},
                                 {f8_e5m2, 0.1},
                                 {f8_e4m3, 0.1},
                                 {s4, 0.1},
                                 {u4, 0.1},
                                 {f4_e2m1, 0.05}}));
      knobs.push_back(operand == kSrc ? reorder_tag_knob(tensor, operand) : dst_tag_knob());
      add_stride_knobs(knobs, tensor, operand, 0.08);
      knobs.push_back(offset_knob(tensor, operand, 0.04));
    }
    knobs.push_back(compensation_knob(0.1));
    knobs.push_back(mask_knob("run-time dims", runtime_field(),
                              [](const Case& c) { return full_mask(c.shapes[0].size()); })
                        .sometimes(0.05)
                        .when(has_dense_plain_tags));
  }

  void read_log(LoggedCall& call, Settings& settings) const override {
    for (const auto& tensor : call.tensors) {
      if (tensor.name == "dst") settings["oflag"] = logged_compensation(tensor);
    }
  }

  void repair(Case& c) const override {
    runtime_field().set(c, has_dense_plain_tags(c) ? c.operands[kSrc].runtime : 0);
    Attributes& attributes = c.attributes;
    attributes.post_ops.resize(std::min<std::size_t>(attributes.post_ops.size(), 1));
    for (PostOp& sum : attributes.post_ops) sum = {.kind = PostOpKind::sum, .alpha = sum.alpha};
    if (!is_integer(c.operands[kSrc].type)) erase_quant(attributes.zero_points, DNNL_ARG_SRC);
    if (!is_integer(c.operands[kDst].type) || !attributes.post_ops.empty())
      erase_quant(attributes.zero_points, DNNL_ARG_DST);
    repair_compensation(c);
  }

  void favour(Case& c, Random& random) const override { favour_reorder(c, random); }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = ShapedPrimitive::smaller_forms(c);
    // The same layout on both sides.
    forms.emplace_back(c).operands[kSrc].layout = c.operands[kDst].layout;
    return forms;
  }

  void add_facts(const Case& c, Facts& facts) const override { add_compensation_facts(c, facts); }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (c.attributes.find(PostOpKind::sum) && find_quant(c.attributes.zero_points, DNNL_ARG_DST))
      return "undefined: a sum post-op with a dst zero point";
    return compensation_obstacle(c);
  }

  Plan plan(const Case& c) const override {
    Plan plan{.tensors = {tensor_of(c, kSrc, "src", DNNL_ARG_SRC),
                          tensor_of(c, kDst, "dst", DNNL_ARG_DST, Role::output)},
              .create = {"dnnl_reorder_primitive_desc_create",
                         {Handle::result, DescriptorOf{DNNL_ARG_SRC}, Handle::engine,
                          DescriptorOf{DNNL_ARG_DST}, Handle::engine, Handle::attributes}}};
    plan_compensation(c, plan);
    return plan;
  }

  Values values(const Case& c, const Tensor& /*tensor*/, int attempt) const override {
    return distinct_values(c, std::ranges::any_of(c.operands, is_sub_byte) ? 2 + (attempt % 2) : attempt);
  }

  Expected reference(const Case& c, const Data& data) const override {
    Ranges ranges = dequantized_ranges(data, DNNL_ARG_SRC);
    // A kernel may divide one scale by the other first, which only powers of two leave exact.
    if (find_quant(c.attributes.scales, DNNL_ARG_SRC) &&
        profile_of(data.input(scales_arg(DNNL_ARG_DST))).precision > 1) {
      for (Range& range : ranges) range = widen(range, kRounding);
    }
    if (data.plan().find(DNNL_ARG_DST)->compensation.halved) {
      for (Range& range : ranges) range = range * Range::point(0.5);
    }
    Expected expected = finish_dst(c, data, std::move(ranges));
    expect_compensation(data, expected);
    return expected;
  }
};

}  // namespace

const Primitive& reorder_primitive() {
  static const Reorder primitive;
  return primitive;
}

}  // namespace diffdnn

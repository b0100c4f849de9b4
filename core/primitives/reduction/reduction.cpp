#include <bit>

#include "core/oracle/post_ops.hpp"
#include "core/primitives/kit/reducing.hpp"
#include "core/primitives/kit/shaped.hpp"
#include "core/primitives/reduction/reference.hpp"

namespace diffdnn {
namespace {

using enum DataType;

constexpr std::size_t kSrc = 0;
constexpr std::size_t kDst = 1;

bool has_norm(const Case& c) { return is_norm(c.algorithm); }

class Reduction final : public ShapedPrimitive {
 public:
  Reduction() : ShapedPrimitive("reduction", "2:1") {
    operand_specs = {{"src", "src", DNNL_ARG_SRC}, {"dst", "dst", DNNL_ARG_DST}};
    attribute_support = {.post_ops = {PostOpKind::eltwise, PostOpKind::sum, PostOpKind::binary}};
    options = {types_option("sdt", {kSrc}),
               types_option("ddt", {kDst}),
               tags_option("stag", {kSrc}, "abx"),
               tags_option("dtag", {kDst}, "any"),
               algorithm_option(algorithms_of("reduction")),
               real_option("p", DIFFDNN_FIELD(reals[kNormPower]), 1),
               real_option("eps", DIFFDNN_FIELD(reals[kNormEpsilon]), 0)};

    add_shape_knobs(knobs, 1, {0.4, 1.5, 2, 3, 1.2, 0.1});
    knobs.push_back(broadcast_knob("reduced dims", kDst, 1).labelled({}));
    std::vector<Choice<Algorithm>> algorithms;
    for (const Algorithm algorithm : algorithms_of("reduction"))
      algorithms.push_back({algorithm, is_norm(algorithm) ? 0.15 : 1});
    knobs.push_back(algorithm_knob(algorithms));
    knobs.push_back(
        choice_knob<float>("p", DIFFDNN_FIELD(reals[kNormPower]), {{1, 1}, {2, 2}, {3, 0.5}, {1.5, 0.5}})
            .when(has_norm));
    knobs.push_back(
        choice_knob<float>("eps", DIFFDNN_FIELD(reals[kNormEpsilon]), {{0}, {0.5}, {20}}).when(has_norm));
    for (const std::size_t operand : {kSrc, kDst}) {
      const std::string tensor = operand_name(operand);
      knobs.push_back(
          type_knob(tensor, operand, {{f32, 4}, {bf16, 1.5}, {s8, 1}, {u8, 1}, {s32, 0.4}, {f16, 0.1}}));
      knobs.push_back(
          tag_knob(tensor, operand, operand == kSrc ? activation_tags() : activation_tags({{"any", 12}})));
      knobs.push_back(offset_knob(tensor, operand, 0.01));
    }
  }

  void repair(Case& c) const override {
    repair_kept_shape(c);
    // Something must be reduced.
    if (c.shapes[kSrc] == c.shapes[kDst]) {
      if (varying_dims(c.shapes[kSrc]) == 0) c.shapes[kSrc].back() = 2;
      c.shapes[kDst][std::bit_width(varying_dims(c.shapes[kSrc])) - 1] = 1;
    }
    if (!has_norm(c)) {
      c.reals = {1, 0};
      return;
    }
    c.reals[kNormPower] = std::max(c.reals[kNormPower], 1.0F);
    if (is_integer(c.operands[kSrc].type)) c.operands[kSrc].type = f32;
  }

  void favour(Case& c, Random& random) const override {
    if (random.chance(0.4)) c.operands[kDst].type = c.operands[kSrc].type;
    // A reduction's sum post-op has no zero point and no type of its own.
    for (PostOp& post_op : c.attributes.post_ops) {
      if (post_op.kind == PostOpKind::sum) post_op = {.kind = PostOpKind::sum, .alpha = post_op.alpha};
    }
    if (has_norm(c) || !random.chance(0.75)) return;
    // The one optimized kernel reduces the last dims of plain tensors.
    const std::size_t rank = c.shapes[kSrc].size();
    c.shapes[kDst] = masked(c.shapes[kSrc], full_mask(random.chance(0.5) ? rank - 1 : random.below(rank)));
    for (Operand& operand : c.operands) {
      if (operand.layout.is_explicit()) operand.layout.tag = plain_tag(rank);
    }
  }

  void add_facts(const Case& c, Facts& facts) const override {
    add_kept_shape_facts(c, "reduces", facts);
    if (has_norm(c)) facts.emplace_back("algorithm is a norm");
    if (reduced_count(c) % 8 != 0) facts.emplace_back("reduced elements % 8 != 0");
    if (reduced_count(c) >= 16) facts.emplace_back("reduced elements >= 16");
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (has_norm(c) && (is_integer(c.operands[kSrc].type) || c.reals[kNormPower] < 1))
      return "undefined: a norm of integers, or with p below 1";
    if (reduced_count(c) == 0 && element_count(c.shapes[kDst]) != 0)
      return "undefined: a reduction of no elements";
    return kept_shape_obstacle(c);
  }

  Plan plan(const Case& c) const override {
    return {.tensors = {tensor_of(c, kSrc, "src", DNNL_ARG_SRC),
                        tensor_of(c, kDst, "dst", DNNL_ARG_DST, Role::output)},
            .create = {"dnnl_reduction_primitive_desc_create",
                       {Handle::result, Handle::engine, constant_of(c.algorithm), DescriptorOf{DNNL_ARG_SRC},
                        DescriptorOf{DNNL_ARG_DST}, c.reals[kNormPower], c.reals[kNormEpsilon],
                        Handle::attributes}}};
  }

  Values values(const Case& c, const Tensor& tensor, int attempt) const override {
    return tensor.arg == DNNL_ARG_SRC ? reduction_values(c, attempt) : Values{};
  }

  void derive_inputs(const Case& c, const Data& data) const override { shape_reduction_data(c, data); }

  Expected reference(const Case& c, const Data& data) const override {
    return finish_dst(c, data, reduced_ranges(c, data));
  }
};

}  // namespace

const Primitive& reduction_primitive() {
  static const Reduction primitive;
  return primitive;
}

}  // namespace diffdnn

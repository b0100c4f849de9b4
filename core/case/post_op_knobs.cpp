#include <fmt/format.h>

#include "core/case/shared_knobs.hpp"

namespace diffdnn {
namespace {

using enum DataType;

// Later post-ops have no knobs; shrinking drops entries until the rest do.
constexpr std::size_t kSlots = 6;

// Parameters under which the algorithm does something; zero for those that it ignores.
std::pair<float, float> usual_parameters(Algorithm algorithm) {
  switch (algorithm) {
    case dnnl_eltwise_linear: return {2, 1};
    case dnnl_eltwise_clip:
    case dnnl_eltwise_clip_v2:
    case dnnl_eltwise_clip_v2_use_dst_for_bwd: return {-4, 12};
    case dnnl_eltwise_hardsigmoid:
    case dnnl_eltwise_hardswish: return {0.125, 0.5};
    case dnnl_eltwise_pow: return {1, 2};
    case dnnl_eltwise_relu:
    case dnnl_eltwise_relu_use_dst_for_bwd:
    case dnnl_eltwise_elu:
    case dnnl_eltwise_elu_use_dst_for_bwd:
    case dnnl_eltwise_soft_relu:
    case dnnl_eltwise_swish: return {1, 0};
    default: return {0, 0};
  }
}

PostOp eltwise_post_op(Algorithm algorithm) {
  const auto [alpha, beta] = usual_parameters(algorithm);
  return {.algorithm = algorithm, .alpha = algorithm == dnnl_eltwise_relu ? 0 : alpha, .beta = beta};
}

PostOp simplest_post_op(PostOpKind kind) {
  switch (kind) {
    case PostOpKind::eltwise: return eltwise_post_op(dnnl_eltwise_relu);
    case PostOpKind::sum: return {.kind = kind, .alpha = 1};
    case PostOpKind::binary: return {.kind = kind, .algorithm = dnnl_binary_add, .type = f32};
    case PostOpKind::prelu: return {.kind = kind};
    case PostOpKind::depthwise: break;
  }
  return {.kind = kind, .type = f32, .kernel = 3, .stride = 1, .padding = 1};
}

// The knobs of one place in the chain.
class Slot {
 public:
  Slot(Knobs& knobs, std::size_t index) : knobs_(&knobs), index_(index) {}

  template <class T>
  Field<T> field(T PostOp::* member) const {
    return [index = index_, member](auto& c) -> auto& { return c.attributes.post_ops[index].*member; };
  }
  // Setting this member makes the post-op anew.
  template <class T>
  Field<T> defining(T PostOp::* member, PostOp (*make)(T)) const {
    return {field(member).get, [=, index = index_](Case& c, const T& value) {
              if (PostOp& post_op = c.attributes.post_ops[index]; post_op.*member != value) {
                const Mask mask = post_op.mask;
                post_op = make(value);
                if (post_op.kind == PostOpKind::binary || post_op.kind == PostOpKind::prelu)
                  post_op.mask = mask;
              }
            }};
  }
  template <class Holds>
  void add(Knob knob, Holds holds) const {
    knob.name = fmt::format("post-op {} {}", index_, knob.name);
    knobs_->push_back(std::move(knob).when([index = index_, holds](const Case& c) {
      return index < c.attributes.post_ops.size() && holds(c.attributes.post_ops[index]);
    }));
  }
  void add(Knob knob, PostOpKind kind) const {
    add(std::move(knob), [=](const PostOp& post_op) { return post_op.kind == kind; });
  }
  std::size_t index() const { return index_; }

 private:
  Knobs* knobs_;
  std::size_t index_;
};

void add_eltwise_knobs(const Slot& slot) {
  std::vector<Choice<Algorithm>> algorithms;
  for (const Algorithm algorithm : algorithms_of("eltwise")) {
    const bool usual = algorithm == dnnl_eltwise_relu || algorithm == dnnl_eltwise_linear;
    algorithms.push_back({algorithm, usual ? 5 : algorithm >= dnnl_eltwise_relu_use_dst_for_bwd ? 0.15 : 1});
  }
  slot.add(choice_knob("eltwise", slot.defining(&PostOp::algorithm, eltwise_post_op), algorithms),
           PostOpKind::eltwise);
  // Left undrawn, each keeps the usual value.
  slot.add(choice_knob<float>("alpha", slot.field(&PostOp::alpha),
                              {{0, 0.02}, {1}, {2}, {0.5}, {-1}, {0.25}, {-2}, {0.1F}})
               .sometimes(0.5),
           [](const PostOp& post_op) { return usual_parameters(post_op.algorithm).first != 0; });
  slot.add(choice_knob<float>("beta", slot.field(&PostOp::beta),
                              {{0, 0.2}, {1}, {2}, {0.5}, {-1}, {3}, {1.5, 0.5}})
               .sometimes(0.5),
           [](const PostOp& post_op) { return usual_parameters(post_op.algorithm).second != 0; });
}

void add_sum_knobs(const Slot& slot) {
  slot.add(
      choice_knob<float>("scale", slot.field(&PostOp::alpha), {{1, 5}, {2, 2}, {0.5, 2}, {-1}, {0.3F, 0.5}}),
      PostOpKind::sum);
  slot.add(choice_knob<float>("zero point", slot.field(&PostOp::beta), {{0, 6}, {1}, {-2}}), PostOpKind::sum);
  slot.add(choice_knob<DataType>("sum type", slot.field(&PostOp::type),
                                 {{undef, 8}, {f32, 0.3}, {bf16, 0.3}, {s8}, {u8}, {s32, 0.3}}),
           PostOpKind::sum);
}

void add_operand_knobs(const Slot& slot) {
  std::vector<Choice<Algorithm>> algorithms;
  for (const Algorithm algorithm : algorithms_of("binary")) {
    const bool usual = algorithm == dnnl_binary_add || algorithm == dnnl_binary_mul;
    algorithms.push_back({algorithm, usual ? 2.5 : is_comparison(algorithm) ? 0.4 : 1});
  }
  const std::size_t index = slot.index();
  const auto dims = [=](const Case& c) { return dims_at_post_op(c, index); };
  slot.add(choice_knob("binary", slot.field(&PostOp::algorithm), algorithms), PostOpKind::binary);
  slot.add(
      choice_knob<DataType>("type", slot.field(&PostOp::type),
                            {{f32, 8}, {bf16, 1.5}, {s8, 1.5}, {u8}, {s32}, {f16, 0.2}, {f8_e5m2, 0.05}}),
      PostOpKind::binary);
  slot.add(
      mask_knob("mask", slot.field(&PostOp::mask), [=](const Case& c) { return full_mask(dims(c).size()); }),
      [](const PostOp& op) { return op.kind == PostOpKind::binary || op.kind == PostOpKind::prelu; });
  slot.add(tag_knob("tag", DIFFDNN_FIELD(attributes.post_ops[index].layout.tag), dims,
                    {{"any", 12}, {"abx", 2}, {"axb", 2}, {"aBx16b", 0.3}, {"aBx8b", 0.2}}),
           PostOpKind::binary);
}

void add_depthwise_knobs(const Slot& slot) {
  const auto add = [&](std::string name, Dim PostOp::* member, const std::vector<Choice<Dim>>& choices) {
    slot.add(choice_knob(std::move(name), slot.field(member), choices), PostOpKind::depthwise);
  };
  add("kernel", &PostOp::kernel, {{1, 0.5}, {2, 0.5}, {3, 10}, {5}});
  add("stride", &PostOp::stride, {{1, 3}, {2, 2}, {3, 0.3}});
  add("padding", &PostOp::padding, {{0}, {1, 10}, {2}});
  slot.add(choice_knob<DataType>("dst type", slot.field(&PostOp::type),
                                 {{f32}, {bf16}, {s8}, {u8}, {s32}, {f16, 0.2}}),
           PostOpKind::depthwise);
}

}  // namespace

Dims dims_at_post_op(const Case& c, std::size_t index) {
  Dims dims = c.primitive->dims_of_arg(c, DNNL_ARG_DST);
  for (std::size_t before = 0; before < index; ++before)
    dims = dims_after(c.attributes.post_ops[before], std::move(dims));
  return dims;
}

void repair_eltwise(PostOp& post_op) {
  const auto [alpha, beta] = usual_parameters(post_op.algorithm);
  if (alpha == 0) post_op.alpha = 0;
  if (beta == 0) post_op.beta = 0;
  const bool from_dst = post_op.algorithm >= dnnl_eltwise_relu_use_dst_for_bwd;
  const bool clips = alpha < 0;
  if (clips && post_op.beta < post_op.alpha) std::swap(post_op.alpha, post_op.beta);
  if (!clips && from_dst) post_op.alpha = std::abs(post_op.alpha);
  if (post_op.algorithm == dnnl_eltwise_soft_relu && post_op.alpha == 0) post_op.alpha = alpha;
}

void add_post_op_knobs(Knobs& knobs, const AttributeSupport& support) {
  if (support.post_ops.empty()) return;
  // By PostOpKind.
  constexpr std::array kWeights{3.0, 2.0, 4.0, 0.8, 0.4};
  std::vector<Choice<PostOpKind>> kinds;
  kinds.reserve(support.post_ops.size());
  for (const PostOpKind kind : support.post_ops) kinds.push_back({kind, kWeights[std::to_underlying(kind)]});
  const Field<Dim> length([](const Case& c) { return std::ssize(c.attributes.post_ops); },
                          [first = simplest_post_op(kinds.front().value)](Case& c, const Dim& count) {
                            c.attributes.post_ops.resize(count, first);
                          });
  knobs.push_back(structure_knob("post-ops", length, 0, {4, 5, 2.5, 1, 0.3, 0.15}).when(&Case::is_forward));
  for (std::size_t index = 0; index < kSlots; ++index) {
    const Slot slot(knobs, index);
    slot.add(choice_knob("kind", slot.defining(&PostOp::kind, simplest_post_op), kinds),
             [](const PostOp&) { return true; });
    add_eltwise_knobs(slot);
    add_sum_knobs(slot);
    add_operand_knobs(slot);
    if (std::ranges::contains(support.post_ops, PostOpKind::depthwise)) add_depthwise_knobs(slot);
  }
}

}  // namespace diffdnn

#include <fmt/format.h>

#include <cmath>

#include "core/support/text.hpp"
#include "properties/onednn/forms.hpp"
#include "properties/onednn/suite.hpp"

namespace diffdnn {
namespace {

constexpr Arg kSrc = DNNL_ARG_SRC;
constexpr Arg kDst = DNNL_ARG_DST;

// ---- Depthwise.

std::size_t depthwise_index(const Case& c) {
  return c.attributes.find(PostOpKind::depthwise) - c.attributes.post_ops.data();
}

Case first_stage(Case c) {
  c.attributes.post_ops.resize(depthwise_index(c));
  erase_quant(c.attributes.scales, kDepthwiseWeights);
  erase_quant(c.attributes.scales, kDepthwiseDst);
  return c;
}

// The arguments of the second convolution, and those of the fused primitive that they take the place of.
constexpr std::array<std::pair<Arg, Arg>, 4> kSecondStageArgs{{{kSrc, kDst},
                                                               {DNNL_ARG_WEIGHTS, kDepthwiseWeights},
                                                               {DNNL_ARG_BIAS, kDepthwiseBias},
                                                               {kDst, kDepthwiseDst}}};

const Run& run_second_stage(Lab& lab, const Run& fused, const std::vector<float>& intermediate) {
  const std::vector<PostOp>& chain = fused.c.attributes.post_ops;
  const std::size_t next = depthwise_index(fused.c) + 1;
  const PostOp& depthwise = chain[next - 1];
  Case c = fused.c;
  c.geometry.groups = c.geometry.in_channels = c.geometry.out_channels;
  for (Axis& axis : c.geometry.axes) {
    axis = {axis.out, (axis.out + depthwise.stride - 1) / depthwise.stride, depthwise.kernel,
            depthwise.stride, depthwise.padding};
  }
  c.attributes.post_ops.assign(chain.begin() + static_cast<std::ptrdiff_t>(next), chain.end());
  c.attributes.scales.clear();

  Tensors inputs{{kSrc, intermediate}};
  const auto pass_on = [&](Arg to, Arg from) {
    if (fused.inputs.contains(from)) inputs.try_emplace(to, fused.inputs.at(from));
  };
  for (const auto& [own, theirs] : kSecondStageArgs) {
    const Tensor* tensor = fused.plan.find(theirs);
    set_type(c, own, tensor == nullptr ? DataType::undef : tensor->type);
    pass_on(own, theirs);
    if (const Quant* scales = find_quant(fused.c.attributes.scales, theirs)) {
      put_quant(c.attributes.scales, {own, scales->mask, scales->value, scales->type});
      pass_on(scales_arg(own), scales_arg(theirs));
    }
  }
  set_type(c, kSrc, type_of(fused.c, kDst));
  set_type(c, kDst, depthwise.type);
  for (std::size_t i = next; i < chain.size(); ++i) {
    for (const Arg arg : {DNNL_ARG_SRC_1, DNNL_ARG_SRC_2, DNNL_ARG_WEIGHTS})
      pass_on(post_op_arg(i - next, arg), post_op_arg(i, arg));
  }
  return lab.run(with_layouts(c, "any"), inputs);
}

void depthwise_equals_two_convolutions(Lab& lab, const Case& c) {
  const Run& fused = lab.run(c);
  const Run& first = lab.run(first_stage(c), fused.inputs);
  lab.expect_same(fused, run_second_stage(lab, fused, first.outputs.at(kDst)).outputs);
}

// ---- Post-ops.

// One post-op as an f32 primitive of its own.
const Run& run_post_op(Lab& lab, const Run& fused, std::size_t index, const std::vector<float>& values) {
  const PostOp& post_op = fused.c.attributes.post_ops[index];
  const Dims& dims = fused.plan.find(kDst)->dims;
  const std::string shape = print_dims(dims);
  const std::string shapes = shape + ":" + print_dims(masked(dims, post_op.mask));
  const auto operand = [&](Arg arg) { return fused.inputs.at(post_op_arg(index, arg)); };
  Tensors inputs{{kSrc, values}};
  std::string line;
  if (post_op.kind == PostOpKind::eltwise) {
    line = fmt::format("--eltwise --dir=FWD_I --alg={} --alpha={} --beta={} {}", name_of(post_op.algorithm),
                       print_real(post_op.alpha), print_real(post_op.beta), shape);
  } else if (post_op.kind == PostOpKind::sum) {
    line = fmt::format("--binary --alg={} --attr-scales=src1:common:{} {}:{}",
                       post_op.alpha < 0 ? "sub" : "add", print_real(std::fabs(post_op.alpha)), shape, shape);
    inputs[DNNL_ARG_SRC_1] = fused.inputs.at(kDst);
    for (float& old : inputs[DNNL_ARG_SRC_1]) old -= post_op.beta;
  } else if (post_op.kind == PostOpKind::prelu) {
    line = "--prelu --dir=FWD_D " + shapes;
    inputs[DNNL_ARG_WEIGHTS] = operand(DNNL_ARG_WEIGHTS);
  } else {
    line = fmt::format("--binary --alg={} {}", name_of(post_op.algorithm), shapes);
    inputs[DNNL_ARG_SRC_1] = operand(DNNL_ARG_SRC_1);
    if (post_op.algorithm == dnnl_binary_select) inputs[DNNL_ARG_SRC_2] = operand(DNNL_ARG_SRC_2);
  }
  return lab.run(case_like(fused.c, line), inputs);
}

// A narrower dst would round between the steps, and dst's scales apply only after the last.
bool has_separable_post_ops(const Case& c) {
  const Attributes& attributes = c.attributes;
  return !attributes.post_ops.empty() && attributes.find(PostOpKind::depthwise) == nullptr &&
         type_of(c, kDst) == DataType::f32 && find_quant(attributes.scales, kDst) == nullptr &&
         find_quant(attributes.zero_points, kDst) == nullptr && !has_empty_tensor(c);
}

void post_ops_equal_separate_primitives(Lab& lab, const Case& c) {
  const Run& fused = lab.run(c);
  Case base = c;
  base.attributes.post_ops.clear();
  const Run* last = &lab.run(base, fused.inputs);
  for (std::size_t index = 0; index < c.attributes.post_ops.size(); ++index)
    last = &run_post_op(lab, fused, index, last->outputs.at(kDst));
  lab.expect_same(fused, {{kDst, last->outputs.at(kDst)}});
}

}  // namespace

Properties fusion_properties() {
  return {{"Fusion.depthwise_equals_two_convolutions",
           {"conv"},
           [](const Case& c) { return c.attributes.find(PostOpKind::depthwise) && !has_empty_tensor(c); },
           depthwise_equals_two_convolutions},
          {"Fusion.post_ops_equal_separate_primitives",
           {},
           has_separable_post_ops,
           post_ops_equal_separate_primitives}};
}

}  // namespace diffdnn

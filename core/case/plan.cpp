#include "core/case/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/case/primitive.hpp"

namespace diffdnn {
namespace {

// oneDNN added types and groups, then host scalars, as new functions. The oldest that suffices is used, so
// that older builds run what they can.
struct QuantFunctions {
  std::string_view noun;
  Arg kind;
  DataType usual_type;
  std::string_view by_mask;
  std::string_view typed;
  std::string_view on_host;
};

constexpr QuantFunctions kScales{"scales",
                                 DNNL_ARG_ATTR_SCALES,
                                 DataType::f32,
                                 "dnnl_primitive_attr_set_scales_mask",
                                 "dnnl_primitive_attr_set_scales",
                                 "dnnl_primitive_attr_set_scales_v2"};
constexpr QuantFunctions kZeroPoints{"zero points",
                                     DNNL_ARG_ATTR_ZERO_POINTS,
                                     DataType::s32,
                                     "dnnl_primitive_attr_set_zero_points_mask",
                                     "dnnl_primitive_attr_set_zero_points",
                                     "dnnl_primitive_attr_set_zero_points_v2"};
constexpr QuantFunctions kReductions{"reductions",
                                     DNNL_ARG_ATTR_PRECOMPUTED_REDUCTIONS,
                                     DataType::undef,
                                     {},
                                     "dnnl_primitive_attr_set_precomputed_reductions",
                                     "dnnl_primitive_attr_set_precomputed_reductions"};

void add_quants(const Case& c, const Quants& quants, const QuantFunctions& functions, Plan& plan) {
  for (const Quant& quant : quants) {
    const bool on_host = quant.mode == QuantMode::host_scalar;
    Call call{functions.by_mask,
              {Handle::attributes, Constant{quant.arg}, Constant{static_cast<int>(quant.mask)}}};
    if (on_host || quant.type != functions.usual_type || !quant.groups.empty()) {
      call.function = on_host ? functions.on_host : functions.typed;
      call.arguments.insert(call.arguments.end(), {Constant{static_cast<int>(quant.groups.size())},
                                                   quant.groups, constant_of(quant.type)});
      if (on_host) call.arguments.emplace_back(Constant{1});
    }
    plan.preparation.push_back(std::move(call));
    const Dims dims = quant_dims(quant, c.primitive->dims_of_arg(c, quant.arg));
    plan.tensors.push_back({.name = fmt::format("{} {}", arg_name(quant.arg), functions.noun),
                            .arg = functions.kind | quant.arg,
                            .dims = dims,
                            .type = quant.type,
                            .layout = {.tag = plain_tag(dims.size())},
                            .description = on_host ? Description::host_scalar : Description::flat});
  }
}

Call add_binary(const PostOp& post_op, std::size_t index, const Dims& dims, Plan& plan) {
  const Arg operand = post_op_arg(index, DNNL_ARG_SRC_1);
  plan.tensors.push_back({.name = fmt::format("post-op {} operand", index),
                          .arg = operand,
                          .dims = masked(dims, post_op.mask),
                          .type = post_op.type,
                          .layout = post_op.layout});
  Call call{"dnnl_post_ops_append_binary",
            {Handle::post_ops, constant_of(post_op.algorithm), DescriptorOf{operand}}};
  if (post_op.algorithm == dnnl_binary_select) {
    const Arg condition = post_op_arg(index, DNNL_ARG_SRC_2);
    plan.tensors.push_back({.name = fmt::format("post-op {} condition", index),
                            .arg = condition,
                            .dims = dims,
                            .type = DataType::s8});
    call.function = "dnnl_post_ops_append_binary_v2";
    call.arguments.emplace_back(DescriptorOf{condition});
  }
  return call;
}

Call add_post_op(const PostOp& post_op, std::size_t index, const Dims& dims, Plan& plan) {
  switch (post_op.kind) {
    case PostOpKind::eltwise:
      return {"dnnl_post_ops_append_eltwise",
              {Handle::post_ops, constant_of(post_op.algorithm), post_op.alpha, post_op.beta}};
    case PostOpKind::sum:
      if (Tensor* dst = plan.find(DNNL_ARG_DST)) {
        dst->role = Role::updated;
        if (info(post_op.type).bits == info(dst->type).bits) dst->old_type = post_op.type;
      }
      return {"dnnl_post_ops_append_sum",
              {Handle::post_ops, post_op.alpha, Constant{static_cast<int>(post_op.beta)},
               constant_of(post_op.type)}};
    case PostOpKind::binary: return add_binary(post_op, index, dims, plan);
    case PostOpKind::prelu:
      plan.tensors.push_back({.name = fmt::format("post-op {} slopes", index),
                              .arg = post_op_arg(index, DNNL_ARG_WEIGHTS),
                              .dims = masked(dims, post_op.mask),
                              .layout = {.tag = parse_tag("axb", dims.size())},
                              .description = Description::stated});
      return {"dnnl_post_ops_append_prelu", {Handle::post_ops, Constant{static_cast<int>(post_op.mask)}}};
    case PostOpKind::depthwise: break;
  }
  const auto type_of = [&](Arg arg) {
    return constant_of(plan.find(arg) ? plan.find(arg)->type : DataType::undef);
  };
  return {"dnnl_post_ops_append_dw",
          {Handle::post_ops, type_of(kDepthwiseWeights), type_of(kDepthwiseBias), constant_of(post_op.type),
           post_op.kernel, post_op.stride, post_op.padding}};
}

void add_modes(const Attributes& attributes, Plan& plan) {
  constexpr std::array kFpMath{
      DIFFDNN_CONSTANT(dnnl_fpmath_mode_strict), DIFFDNN_CONSTANT(dnnl_fpmath_mode_bf16),
      DIFFDNN_CONSTANT(dnnl_fpmath_mode_f16), DIFFDNN_CONSTANT(dnnl_fpmath_mode_tf32),
      DIFFDNN_CONSTANT(dnnl_fpmath_mode_any)};
  constexpr std::array kAccumulation{
      DIFFDNN_CONSTANT(dnnl_accumulation_mode_strict), DIFFDNN_CONSTANT(dnnl_accumulation_mode_relaxed),
      DIFFDNN_CONSTANT(dnnl_accumulation_mode_any),    DIFFDNN_CONSTANT(dnnl_accumulation_mode_f32),
      DIFFDNN_CONSTANT(dnnl_accumulation_mode_s32),    DIFFDNN_CONSTANT(dnnl_accumulation_mode_f16)};
  const auto set = [&](std::string_view function, Constant value) {
    plan.preparation.push_back({function, {Handle::attributes, value}});
  };
  const Constant fpmath = kFpMath[static_cast<std::size_t>(attributes.fpmath)];
  if (attributes.fpmath_on_integers) {
    plan.preparation.push_back(
        {"dnnl_primitive_attr_set_fpmath_mode_v2", {Handle::attributes, fpmath, Constant{1}}});
  } else if (attributes.fpmath != FpMath::strict) {
    set("dnnl_primitive_attr_set_fpmath_mode", fpmath);
  }
  if (attributes.accumulation != Accumulation::strict) {
    set("dnnl_primitive_attr_set_accumulation_mode",
        kAccumulation[static_cast<std::size_t>(attributes.accumulation)]);
  }
  if (attributes.user_scratchpad)
    set("dnnl_primitive_attr_set_scratchpad_mode", DIFFDNN_CONSTANT(dnnl_scratchpad_mode_user));
  if (attributes.deterministic) set("dnnl_primitive_attr_set_deterministic", Constant{1});
}

}  // namespace

const Tensor* Plan::find(Arg arg) const {
  const auto found = std::ranges::find(tensors, arg, &Tensor::arg);
  return found == tensors.end() ? nullptr : &*found;
}

Tensor* Plan::find(Arg arg) { return const_cast<Tensor*>(std::as_const(*this).find(arg)); }

double Plan::elements() const {
  double total = 0;
  for (const Tensor& tensor : tensors) total += static_cast<double>(element_count(tensor.dims));
  return total;
}

Constant constant_of(Algorithm algorithm) { return {static_cast<int>(algorithm), api_name_of(algorithm)}; }

Constant constant_of(DataType type) {
  static const auto kSpellings = [] {
    std::vector<std::string> spellings{"dnnl_data_type_undef"};
    while (spellings.size() <= std::to_underlying(DataType::f64)) {
      spellings.push_back(fmt::format("dnnl_{}", name_of(static_cast<DataType>(spellings.size()))));
    }
    return spellings;
  }();
  return {static_cast<int>(info(type).api), kSpellings[std::to_underlying(type)]};
}

Constant constant_of(Direction direction) {
  constexpr std::array kKinds{DIFFDNN_CONSTANT(dnnl_forward_inference),
                              DIFFDNN_CONSTANT(dnnl_forward_training), DIFFDNN_CONSTANT(dnnl_backward_data),
                              DIFFDNN_CONSTANT(dnnl_backward_weights), DIFFDNN_CONSTANT(dnnl_backward)};
  return kKinds[std::to_underlying(direction)];
}

Plan make_plan(const Case& c) {
  const Attributes& attributes = c.attributes;
  Plan plan = c.primitive->plan(c);
  add_quants(c, attributes.scales, kScales, plan);
  add_quants(c, attributes.zero_points, kZeroPoints, plan);
  add_quants(c, attributes.reductions, kReductions, plan);
  if (!attributes.post_ops.empty()) {
    Dims dims = c.primitive->dims_of_arg(c, DNNL_ARG_DST);
    for (std::size_t index = 0; index < attributes.post_ops.size(); ++index) {
      plan.preparation.push_back(add_post_op(attributes.post_ops[index], index, dims, plan));
      dims = dims_after(attributes.post_ops[index], std::move(dims));
    }
    plan.preparation.push_back({"dnnl_primitive_attr_set_post_ops", {Handle::attributes, Handle::post_ops}});
  }
  add_modes(attributes, plan);
  return plan;
}

}  // namespace diffdnn

#include <fmt/format.h>

#include "core/case/primitive.hpp"
#include "core/oracle/eltwise.hpp"
#include "core/oracle/oracle.hpp"

namespace diffdnn {
namespace {

// Keeps a case within about 8 GB, and its reference within a minute.
constexpr double kMostElements = 0x1p28;
constexpr double kMostWork = 1e12;
// Of address space; only the pages that hold elements are ever touched.
constexpr double kMostSpan = 0x1p36;

std::optional<std::string> post_op_obstacle(const Attributes& attributes) {
  for (const PostOp& post_op : attributes.post_ops) {
    const Algorithm algorithm = forward_algorithm(post_op.algorithm);
    if ((algorithm == dnnl_eltwise_clip || algorithm == dnnl_eltwise_clip_v2) &&
        post_op.beta < post_op.alpha) {
      return "undefined: clip with its upper bound below its lower";
    }
    if (post_op.kind == PostOpKind::sum && post_op.type != attributes.find(PostOpKind::sum)->type) {
      return "undefined: sum post-ops that read dst as different types";
    }
  }
  return std::nullopt;
}

std::optional<std::string> tensor_obstacle(const Tensor& tensor, const Plan& plan) {
  if (tensor.type == DataType::f64) return "no reference for f64";
  if (overlaps(tensor.layout, tensor.dims)) return fmt::format("the strides of {} overlap", tensor.name);
  const bool has_gaps = std::ranges::any_of(tensor.layout.gaps, [](Dim gap) { return gap != 0; });
  if (has_gaps && tensor.is_written() && info(tensor.type).bits < 8)
    return "undefined: gaps in an output whose elements share bytes";
  if (tensor.layout.is_strided()) {
    const Dims strides = strides_of(tensor.layout, tensor.dims);
    for (std::size_t d = 0; d < strides.size(); ++d) {
      const double span =
          static_cast<double>(strides[d]) * static_cast<double>(tensor.dims[d] + tensor.layout.offset);
      if (span > kMostSpan) return "too large: strides that span over 2^36 elements";
    }
  }
  if (tensor.runtime != 0 && !tensor.layout.is_explicit())
    return "undefined: run-time dims with the layout 'any'";
  if (const Tensor* shared = tensor.shares == 0 ? nullptr : plan.find(tensor.shares)) {
    const bool same_layout = !tensor.layout.is_explicit() || tensor.layout == shared->layout;
    if (shared->dims != tensor.dims || shared->type != tensor.type || !same_layout ||
        tensor.input_type() != tensor.type) {
      return "undefined: in-place use with different dims, types or layouts";
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> obstacle_to(const Case& c, const Plan& plan) {
  if (!c.unchecked_options.empty())
    return fmt::format("no reference for --{}", c.unchecked_options.begin()->first);
  for (const Quant& scales : c.attributes.scales) {
    if (scales.mode == QuantMode::mx || scales.mode == QuantMode::dynamic_fp)
      return "no reference for computed dst scales";
    if (scales.arg == DNNL_ARG_DST && scales.mask == 0 && scales.value == 0)
      return "undefined: a dst scale of 0";
  }
  if (auto obstacle = c.primitive->obstacle(c)) return obstacle;
  if (c.environment.create_only) return std::nullopt;
  if (plan.elements() * c.environment.runs > kMostElements) return "too large: over 2^28 elements";
  if (plan.work > kMostWork) return "too large: over 10^12 multiply-adds";
  for (const Tensor& tensor : plan.tensors) {
    if (auto obstacle = tensor_obstacle(tensor, plan)) return obstacle;
  }
  return post_op_obstacle(c.attributes);
}

}  // namespace diffdnn

#include "core/case/attributes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace diffdnn {

const Quant* find_quant(const Quants& quants, Arg arg) {
  const auto found = std::ranges::find(quants, arg, &Quant::arg);
  return found == quants.end() ? nullptr : &*found;
}

Quant* find_quant(Quants& quants, Arg arg) {
  return const_cast<Quant*>(find_quant(std::as_const(quants), arg));
}

void put_quant(Quants& quants, Quant quant) {
  erase_quant(quants, quant.arg);
  const auto place = std::ranges::lower_bound(quants, quant.arg, {}, &Quant::arg);
  quants.insert(place, std::move(quant));
}

void erase_quant(Quants& quants, Arg arg) {
  std::erase_if(quants, [&](const Quant& quant) { return quant.arg == arg; });
}

Dims quant_dims(const Quant& quant, const Dims& dims) {
  Dims result = masked(dims, quant.mask);
  for (std::size_t i = 0; i < quant.groups.size() && result.size() >= 2; ++i) {
    Dim& dim = result[result.size() - 2 + i];
    dim = (dim + quant.groups[i] - 1) / quant.groups[i];
  }
  return result;
}

std::string arg_name(Arg arg) {
  switch (arg) {
    case DNNL_ARG_SRC: return "src";
    case DNNL_ARG_SRC_1: return "src1";
    case DNNL_ARG_WEIGHTS: return "wei";
    case DNNL_ARG_DST: return "dst";
    case kDepthwiseWeights: return "attr_post_op_dw_wei";
    case kDepthwiseDst: return "attr_post_op_dw_dst";
    default: return fmt::format("msrc{}", arg - DNNL_ARG_MULTIPLE_SRC);
  }
}

const PostOp* Attributes::find(PostOpKind kind) const {
  const auto found = std::ranges::find(post_ops, kind, &PostOp::kind);
  return found == post_ops.end() ? nullptr : &*found;
}

Dims dims_after(const PostOp& post_op, Dims dims) {
  if (post_op.kind != PostOpKind::depthwise) return dims;
  for (std::size_t d = 2; d < dims.size(); ++d) dims[d] = (dims[d] + post_op.stride - 1) / post_op.stride;
  return dims;
}

}  // namespace diffdnn

#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/case/algorithm.hpp"
#include "core/case/data_type.hpp"
#include "core/case/layout.hpp"

namespace diffdnn {

// A DNNL_ARG_* value. It names a tensor in a case.
using Arg = int;

inline constexpr std::size_t kMaxPostOps = 32;
inline constexpr Arg kDepthwiseWeights = DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_WEIGHTS;
inline constexpr Arg kDepthwiseBias = DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_BIAS;
inline constexpr Arg kDepthwiseDst = DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_DST;

constexpr Arg scales_arg(Arg arg) { return DNNL_ARG_ATTR_SCALES | arg; }
constexpr Arg zero_points_arg(Arg arg) { return DNNL_ARG_ATTR_ZERO_POINTS | arg; }
constexpr Arg reductions_arg(Arg arg) { return DNNL_ARG_ATTR_PRECOMPUTED_REDUCTIONS | arg; }
constexpr Arg post_op_arg(std::size_t index, Arg arg) {
  return DNNL_ARG_ATTR_MULTIPLE_POST_OP(static_cast<int>(index)) | arg;
}

enum class QuantMode : std::uint8_t { tensor, host_scalar, mx, dynamic_fp };

// The scales, zero points or precomputed reductions of one tensor.
struct Quant {
  Arg arg = 0;
  Mask mask = 0;
  // Only for mask 0; the values for other masks are data.
  float value = 0;
  DataType type = DataType::f32;
  // Empty, or the group sizes over the last two dims.
  Dims groups = {};
  QuantMode mode = QuantMode::tensor;

  bool operator==(const Quant&) const = default;
};

// In order of arg.
using Quants = std::vector<Quant>;

const Quant* find_quant(const Quants& quants, Arg arg);
Quant* find_quant(Quants& quants, Arg arg);
void put_quant(Quants& quants, Quant quant);
void erase_quant(Quants& quants, Arg arg);
// The dims of the values, for a tensor with these dims.
Dims quant_dims(const Quant& quant, const Dims& dims);
// "src", "wei", "msrc1".
std::string arg_name(Arg arg);

enum class PostOpKind : std::uint8_t { eltwise, sum, binary, prelu, depthwise };

// A field that the kind does not use keeps its default.
struct PostOp {
  PostOpKind kind = PostOpKind::eltwise;
  Algorithm algorithm = dnnl_alg_kind_undef;
  // Eltwise: alpha and beta. Sum: the scale and the zero point.
  float alpha = 0;
  float beta = 0;
  // Sum: how the old dst is read (undef: as dst). Binary: the operand. Depthwise: the final dst.
  DataType type = DataType::undef;
  // Binary and prelu.
  Mask mask = 0;
  Layout layout = {};
  // Depthwise.
  Dim kernel = 0;
  Dim stride = 0;
  Dim padding = 0;

  bool operator==(const PostOp&) const = default;
};

enum class FpMath : std::uint8_t { strict, bf16, f16, tf32, any };
enum class Accumulation : std::uint8_t { strict, relaxed, any, f32, s32, f16 };

inline constexpr auto kFpMathNames =
    std::to_array<std::string_view>({"strict", "bf16", "f16", "tf32", "any"});
inline constexpr auto kAccumulationNames =
    std::to_array<std::string_view>({"strict", "relaxed", "any", "f32", "s32", "f16"});
inline constexpr auto kPostOpKindNames =
    std::to_array<std::string_view>({"eltwise", "sum", "binary", "prelu", "dw"});

struct Attributes {
  Quants scales;
  Quants zero_points;
  Quants reductions;
  std::vector<PostOp> post_ops;
  FpMath fpmath = FpMath::strict;
  bool fpmath_on_integers = false;
  Accumulation accumulation = Accumulation::strict;
  bool user_scratchpad = false;
  bool deterministic = false;

  bool operator==(const Attributes&) const = default;
  // The first post-op of this kind, or null.
  const PostOp* find(PostOpKind kind) const;
};

// The dims of dst after this post-op. Only a fused depthwise convolution changes them.
Dims dims_after(const PostOp& post_op, Dims dims);

}  // namespace diffdnn

// Inputs for a sum of products, sized so that its outputs neither saturate nor drown in a post-op.
#include <cmath>

#include "core/oracle/eltwise.hpp"
#include "core/primitives/kit/product.hpp"

namespace diffdnn {
namespace {

bool flattens_large_values(const PostOp& post_op) {
  constexpr std::array kFlat{dnnl_eltwise_tanh,   dnnl_eltwise_logistic, dnnl_eltwise_exp,
                             dnnl_eltwise_clip,   dnnl_eltwise_clip_v2,  dnnl_eltwise_hardsigmoid,
                             dnnl_eltwise_square, dnnl_eltwise_pow};
  return is_comparison(post_op.algorithm) ||
         std::ranges::contains(kFlat, forward_algorithm(post_op.algorithm));
}

double common_value(const Quants& quants, Arg arg, double otherwise) {
  const Quant* quant = find_quant(quants, arg);
  return quant != nullptr && quant->mask == 0 && quant->value != 0 ? quant->value : otherwise;
}

// The typical size of a sum that shows errors best.
double wanted_size(const Case& c, int attempt) {
  constexpr std::array kByAttempt{1.0, 0.125, 0.25, 8.0};
  const Attributes& attributes = c.attributes;
  const auto room = [](DataType type) { return std::min(info(type).highest / 5.0, 1e5); };
  double size = room(c.operands[written_operand(c)].type) * common_value(attributes.scales, DNNL_ARG_DST, 1);
  if (const PostOp* fused = attributes.find(PostOpKind::depthwise))
    size = std::min(size, room(fused->type) / 2);
  if (std::ranges::any_of(attributes.post_ops, flattens_large_values)) size = std::min(size, 3.0);
  if (attempt > 0) size = std::min(size, 24.0) * kByAttempt[attempt];
  return size / common_value(attributes.scales, DNNL_ARG_SRC, 1) /
         common_value(attributes.scales, DNNL_ARG_WEIGHTS, 1);
}

}  // namespace

Values Product::values(const Case& c, const Tensor& tensor, int attempt) const {
  const bool exact = c.environment.data == DataMode::exact;
  const double wanted = wanted_size(c, attempt);
  if (tensor.arg == kDepthwiseWeights)
    return {.least = -2, .most = 2, .step = is_integer(tensor.type) ? 2.0F : -1.0F};
  if (tensor.arg == DNNL_ARG_BIAS || tensor.arg == kDepthwiseBias || tensor.arg == DNNL_ARG_DST) {
    const float most = wanted < 8 ? 2 : 9;
    return {.least = -most, .most = most};
  }
  // The two factors: activations, and the weights or whatever stands in for them.
  const std::size_t written = written_operand(c);
  const DataType first = c.operands[written == kSrc ? kDst : kSrc].type;
  const DataType second = c.operands[written == kWeights ? kDst : kWeights].type;
  const auto count = static_cast<double>(std::max<Dim>(terms(c), 1));
  double first_most = 8;
  double second_most = 6;
  if (!exact && is_int8(first)) {
    // Kernels without VNNI clamp each pair of products to s16, unless one factor keeps to half its range.
    const bool narrow_first = first == DataType::u8 && c.environment.seed % 2 == 1;
    first_most = first == DataType::u8 && !narrow_first ? 255 : 127;
    // For a single column, oneDNN's gemm exchanges the factors, and shifts the weights by 128 instead.
    if (first == DataType::s8 && !halves_weights_ && dims(c, kDst).back() == 1) first_most = 63;
    second_most = std::clamp(0x1p17 / count, 6.0, narrow_first ? 127.0 : 62.0);
  } else if (!exact && is_int8(second)) {
    second_most = 127;
  }
  double excess = std::sqrt(count) * first_most * second_most / 3 / wanted;
  const auto reduce = [&](double& most, double by, double least) {
    const double reduced = std::clamp(std::floor(most / by), least, most);
    excess *= reduced / most;
    most = reduced;
  };
  const auto is_fine = [](DataType type) { return !is_integer(type) && info(type).bits >= 16; };
  const bool has_fine = is_fine(first) || is_fine(second);
  if (excess > 1 && !has_fine) {
    reduce(first_most, std::sqrt(excess), 2);
    reduce(second_most, excess, 2);
  }
  const bool is_second = tensor.arg == (written == kWeights ? DNNL_ARG_DIFF_DST : DNNL_ARG_WEIGHTS);
  const auto most = static_cast<float>(is_second ? second_most : first_most);
  Values values{.least = attempt == 2 ? 0 : -most, .most = most};
  if (has_fine && is_second == is_fine(second)) {
    const auto unit = static_cast<float>(std::exp2(-std::clamp(std::ceil(std::log2(excess)), 0.0, 10.0)));
    values = {.least = values.least * unit, .most = most * unit, .step = exact ? unit : 0};
  } else if (is_second && !has_fine && excess > 1) {
    values.density = static_cast<float>(std::max(1 / (excess * excess), 3 / count));
  }
  if (is_second && halves_weights_ && first == DataType::s8) values.step = 2;
  if (is_int4(tensor.type)) values = {.least = -8, .most = 15, .density = values.density};
  if (!is_second) {
    const auto center = static_cast<float>(common_value(c.attributes.zero_points, DNNL_ARG_SRC, 0));
    if (center > most && center + most <= 127) values = {.least = center - most, .most = center + most};
  }
  return values;
}

}  // namespace diffdnn

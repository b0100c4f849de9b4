#include "core/oracle/eltwise.hpp"

#include <array>
#include <numbers>

#include "core/oracle/range.hpp"

namespace diffdnn {
namespace {

// oneDNN documents no accuracy. These are a few times the worst errors measured over its x64 kernels; the
// absolute term is for where a formula cancels.
struct Accuracy {
  double relative = 0;
  double absolute = 0;
};

Accuracy accuracy_of(Algorithm algorithm, double alpha) {
  switch (algorithm) {
    case dnnl_eltwise_sqrt: return {2e-7, 0};
    case dnnl_eltwise_pow: return {4e-6, 1e-37};
    case dnnl_eltwise_exp: return {1e-5, 1e-36};
    case dnnl_eltwise_logistic: return {1e-5, 3e-7};
    case dnnl_eltwise_elu: return {4e-6, 4e-7 * std::fabs(alpha)};
    case dnnl_eltwise_gelu_erf: return {4e-6, 4e-6};
    case dnnl_eltwise_tanh: return {4e-5, 3e-7};
    case dnnl_eltwise_gelu_tanh: return {4e-5, 1e-6};
    case dnnl_eltwise_swish: return {4e-5, 5e-7};
    case dnnl_eltwise_soft_relu: return {4e-5, 2e-5 / std::fabs(alpha)};
    case dnnl_eltwise_mish: return {4e-5, 4e-6};
    case dnnl_eltwise_log: return {4e-5, 2e-5};
    default: return {};
  }
}

// Each formula is monotonic on either side of this point.
double turning_point(Algorithm algorithm, double alpha) {
  switch (algorithm) {
    case dnnl_eltwise_gelu_erf: return -0.7517915;
    case dnnl_eltwise_gelu_tanh: return -0.7524614;
    case dnnl_eltwise_mish: return -1.1924312;
    case dnnl_eltwise_swish: return -1.2784645 / alpha;
    default: return 0;
  }
}

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x))); }

}  // namespace

Algorithm forward_algorithm(Algorithm algorithm) {
  switch (algorithm) {
    case dnnl_eltwise_relu_use_dst_for_bwd: return dnnl_eltwise_relu;
    case dnnl_eltwise_tanh_use_dst_for_bwd: return dnnl_eltwise_tanh;
    case dnnl_eltwise_elu_use_dst_for_bwd: return dnnl_eltwise_elu;
    case dnnl_eltwise_sqrt_use_dst_for_bwd: return dnnl_eltwise_sqrt;
    case dnnl_eltwise_logistic_use_dst_for_bwd: return dnnl_eltwise_logistic;
    case dnnl_eltwise_exp_use_dst_for_bwd: return dnnl_eltwise_exp;
    case dnnl_eltwise_clip_v2_use_dst_for_bwd: return dnnl_eltwise_clip_v2;
    default: return algorithm;
  }
}

double eltwise(Algorithm algorithm, double x, double alpha, double beta) {
  using std::numbers::pi;
  switch (forward_algorithm(algorithm)) {
    case dnnl_eltwise_relu: return x > 0 ? x : alpha * x;
    case dnnl_eltwise_linear: return (alpha * x) + beta;
    case dnnl_eltwise_abs: return std::fabs(x);
    case dnnl_eltwise_square: return x * x;
    case dnnl_eltwise_sqrt: return std::sqrt(x);
    case dnnl_eltwise_clip:
    case dnnl_eltwise_clip_v2: return std::min(std::max(x, alpha), beta);
    case dnnl_eltwise_round: return std::nearbyint(x);
    case dnnl_eltwise_hardsigmoid: return std::clamp((alpha * x) + beta, 0.0, 1.0);
    case dnnl_eltwise_hardswish: return x * std::clamp((alpha * x) + beta, 0.0, 1.0);
    case dnnl_eltwise_pow: return alpha * std::pow(x, beta);
    case dnnl_eltwise_exp: return std::exp(x);
    case dnnl_eltwise_log: return std::log(x);
    case dnnl_eltwise_logistic: return 1 / (1 + std::exp(-x));
    case dnnl_eltwise_tanh: return std::tanh(x);
    case dnnl_eltwise_elu: return x > 0 ? x : alpha * std::expm1(x);
    case dnnl_eltwise_swish: return x / (1 + std::exp(-alpha * x));
    case dnnl_eltwise_soft_relu: return softplus(alpha * x) / alpha;
    case dnnl_eltwise_mish: return x * std::tanh(softplus(x));
    case dnnl_eltwise_gelu_erf: return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case dnnl_eltwise_gelu_tanh:
      return x / (1 + std::exp(-2 * std::sqrt(2 / pi) * (x + (0.044715 * x * x * x))));
    default: return std::nan("");
  }
}

Range eltwise(Algorithm algorithm, Range x, float alpha, float beta) {
  algorithm = forward_algorithm(algorithm);
  if (x.is_unchecked()) return x;
  if (algorithm == dnnl_eltwise_linear || algorithm == dnnl_eltwise_hardsigmoid ||
      algorithm == dnnl_eltwise_hardswish) {
    const Range line = (Range::point(alpha) * x) + Range::point(beta);
    if (algorithm == dnnl_eltwise_linear) return line;
    const Range gate = minimum(maximum(line, Range::point(0)), Range::point(1));
    return algorithm == dnnl_eltwise_hardswish ? x * gate : gate;
  }
  const Accuracy accuracy = accuracy_of(algorithm, alpha);
  // Approximations square or cube their input, and so make infinities of their own.
  if (accuracy.relative > 0 && magnitude(x) > 1e12) return Range::unchecked();
  if (algorithm == dnnl_eltwise_log && x.low < 0x1p-126F) return Range::unchecked();
  const auto at = [&](double point) {
    const double y = eltwise(algorithm, point, alpha, beta);
    return around(y, (std::fabs(y) * accuracy.relative) + accuracy.absolute);
  };
  Range y = at(x.low);
  if (x.low == x.high) return y;
  y = hull(y, at(x.high));
  const double turn = turning_point(algorithm, alpha);
  return x.low < turn && turn < x.high ? hull(y, at(turn)) : y;
}

void apply_eltwise(Algorithm algorithm, float alpha, float beta, std::span<Range> ranges) {
  // Exact data has few distinct values.
  struct Memo {
    Range x = Range::unchecked();
    Range y;
  };
  std::array<Memo, 256> memos;
  for (Range& range : ranges) {
    Memo& memo = memos[(std::bit_cast<std::uint32_t>(range.low) * 0x9e3779b1) >> 24];
    if (memo.x != range) memo = {range, eltwise(algorithm, range, alpha, beta)};
    range = memo.y;
  }
}

}  // namespace diffdnn

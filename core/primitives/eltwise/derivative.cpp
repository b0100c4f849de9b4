#include "core/primitives/eltwise/derivative.hpp"

#include <numbers>

#include "core/oracle/eltwise.hpp"
#include "core/oracle/range.hpp"

namespace diffdnn {
namespace {

using std::numbers::pi;

double logistic(double x) { return eltwise(dnnl_eltwise_logistic, x, 0, 0); }

// oneDNN documents no accuracy. The errors are a few times the worst measured over its x64 kernels. The
// absolute ones are for formulas such as 1 - tanh^2, which cancel.
Range near(double value, double relative, double absolute = 0) {
  return around(value, (std::fabs(value) * relative) + absolute);
}

Range at_point(Algorithm algorithm, double x, double alpha, double beta) {
  const auto gate = [](bool open) { return Range::point(open ? 1 : 0); };
  switch (algorithm) {
    case dnnl_eltwise_relu:
    case dnnl_eltwise_relu_use_dst_for_bwd: return around(x > 0 ? 1 : alpha, 0);
    case dnnl_eltwise_linear: return around(alpha, 0);
    case dnnl_eltwise_abs: return around(x == 0 ? 0 : std::copysign(1, x), 0);
    case dnnl_eltwise_square: return around(2 * x, 0);
    case dnnl_eltwise_clip: return gate(alpha < x && x <= beta);
    case dnnl_eltwise_clip_v2:
    case dnnl_eltwise_clip_v2_use_dst_for_bwd: return gate(alpha < x && x < beta);
    case dnnl_eltwise_exp_use_dst_for_bwd: return around(x, 0);
    case dnnl_eltwise_elu_use_dst_for_bwd: return around(x > 0 ? 1 : x + alpha, 0);
    case dnnl_eltwise_sqrt: return near(0.5 / std::sqrt(x), 4 * kRounding);
    case dnnl_eltwise_sqrt_use_dst_for_bwd: return near(0.5 / x, 2 * kRounding);
    case dnnl_eltwise_log: return near(1 / x, 2 * kRounding);
    case dnnl_eltwise_logistic_use_dst_for_bwd: return near(x * (1 - x), 4 * kRounding);
    case dnnl_eltwise_tanh_use_dst_for_bwd: return near(1 - (x * x), 4 * kRounding, kRounding);
    case dnnl_eltwise_pow:
      return beta == 0 ? Range{} : near(alpha * beta * std::pow(x, beta - 1), 4e-6, 1e-37);
    case dnnl_eltwise_exp: return near(std::exp(x), 1e-5, 1e-36);
    case dnnl_eltwise_elu: return x > 0 ? Range::point(1) : near(alpha * std::exp(x), 1e-5, 1e-36);
    case dnnl_eltwise_soft_relu: return near(logistic(alpha * x), 1e-5, 3e-7);
    case dnnl_eltwise_logistic: return near(logistic(x) * logistic(-x), 1e-5, 3e-7);
    case dnnl_eltwise_tanh: return near(4 * logistic(2 * x) * logistic(-2 * x), 1e-5, 1e-6);
    case dnnl_eltwise_swish: {
      const double z = alpha * x;
      return near(logistic(z) * (1 + (z * logistic(-z))), 1e-5, 4e-6);
    }
    case dnnl_eltwise_mish: {
      const double t = std::tanh(eltwise(dnnl_eltwise_soft_relu, x, 1, 0));
      return near(t + (x * logistic(x) * (1 - (t * t))), 1e-5, 4e-6);
    }
    case dnnl_eltwise_gelu_erf:
      return near((std::erfc(-x / std::numbers::sqrt2) / 2) + (x * std::exp(-x * x / 2) / std::sqrt(2 * pi)),
                  1e-5, 2e-6);
    case dnnl_eltwise_gelu_tanh: {
      constexpr double kCubic = 0.044715;
      const double slope = 2 * std::sqrt(2 / pi);
      const double z = slope * x * (1 + (kCubic * x * x));
      return near(logistic(z) * (1 + (x * logistic(-z) * slope * (1 + (3 * kCubic * x * x)))), 1e-5, 1e-5);
    }
    default: return Range::unchecked();
  }
}

// These two change formula where alpha * x + beta is 0 or 1, and rounding may put it on either side.
Range hard_derivative(Algorithm algorithm, Range x, Range alpha, Range beta) {
  const Range line = (alpha * x) + beta;
  const bool swish = algorithm == dnnl_eltwise_hardswish;
  const Range below = Range::point(0);
  const Range between = swish ? hull(line + (alpha * x), (Range::point(2) * alpha * x) + beta) : alpha;
  const Range above = Range::point(swish ? 1 : 0);
  const auto piece = [&](float at) { return at <= 0 ? below : at >= 1 ? above : between; };
  return unless_unchecked(line, line, hull(piece(line.low), piece(line.high)));
}

}  // namespace

Range eltwise_derivative(Algorithm algorithm, float data, float alpha, float beta) {
  const Range x = range_of(data);
  if (x.is_unchecked()) return x;
  if (algorithm == dnnl_eltwise_hardsigmoid || algorithm == dnnl_eltwise_hardswish)
    return hard_derivative(algorithm, x, Range::point(alpha), Range::point(beta));
  const Range low = at_point(algorithm, x.low, alpha, beta);
  return x.low == x.high ? low : hull(low, at_point(algorithm, x.high, alpha, beta));
}

}  // namespace diffdnn

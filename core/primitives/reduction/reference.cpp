#include "core/primitives/reduction/reference.hpp"

#include "core/case/encoding.hpp"
#include "core/oracle/bounded_sum.hpp"
#include "core/oracle/broadcast.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/kit/reducing.hpp"

namespace diffdnn {
namespace {

// For max and min, the data lies within kSpread of kMiddle, but for one peak in each output.
constexpr float kMiddle = 65;
constexpr float kSpread = 20;
// For mul, about this many factors of each output are not 1 or -1.
constexpr double kLargeFactors = 3;

bool is_extreme(Algorithm algorithm) {
  return algorithm == dnnl_reduction_max || algorithm == dnnl_reduction_min;
}

// Kernels go wrong at the ends most often, so those get half of the peaks.
void plant_peaks(const Case& c, std::span<float> src, Random& random) {
  struct Peak {
    Dim countdown;
    float value;
    float shift;
  };
  const Dim count = reduced_count(c);
  const float sign = c.algorithm == dnnl_reduction_max ? 1 : -1;
  const bool negatives = info(c.operands[0].type).lowest < 0;
  std::vector<Peak> peaks(element_count(c.shapes[1]));
  for (Peak& peak : peaks) {
    peak = {random.chance(0.5) ? random.pick({Dim{0}, count - 1}) : random.between(0, count - 1),
            kMiddle + (sign * (kSpread + static_cast<float>(random.between(1, 20)))),
            negatives && random.chance(0.5) ? -128.0F : 0.0F};
  }
  const auto outputs = outputs_of(c.shapes[0], c.shapes[1]);
  for (std::size_t i = 0; i < src.size(); ++i) {
    Peak& peak = peaks[outputs[i]];
    src[i] = (peak.countdown-- == 0 ? peak.value : src[i]) + peak.shift;
  }
}

void shift_each_output(const Case& c, std::span<float> src, Random& random) {
  std::vector<float> shifts(element_count(c.shapes[1]));
  for (float& shift : shifts) shift = static_cast<float>(random.between(0, 40));
  const std::vector<float> each = broadcast<float>(shifts, c.shapes[1], c.shapes[0]);
  std::ranges::transform(src, each, src.begin(), std::plus{});
}

Ranges extremes(const Case& c, std::span<const float> src) {
  Ranges ranges(element_count(c.shapes[1]));
  const bool greatest = c.algorithm == dnnl_reduction_max;
  std::ranges::fill(ranges, Range::point(greatest ? -INFINITY : INFINITY));
  const auto outputs = outputs_of(c.shapes[0], c.shapes[1]);
  for (std::size_t i = 0; i < src.size(); ++i) {
    Range& range = ranges[outputs[i]];
    range = greatest ? maximum(range, range_of(src[i])) : minimum(range, range_of(src[i]));
  }
  return ranges;
}

// A product in any order.
struct Product {
  double value = 1;
  // The largest and the least magnitude that a partial product can have, zeros aside.
  double most = 1;
  double least = 1;
  int roundings = 0;
  bool exact = true;

  void multiply(double factor) {
    const double size = std::fabs(factor);
    value *= factor;
    if (size == 1 || size == 0) return;
    (size < 1 ? least : most) *= size;
    exact = exact && static_cast<float>(value) == value;
    ++roundings;
  }

  // Integers may be multiplied in s32, whose overflow is the caller's fault.
  Range range(bool integers) const {
    const bool in_range = most < (integers ? 0x1p31 : 0x1p120) && least > 0x1p-120;
    if (!in_range) return Range::unchecked();
    return around(value, exact ? 0 : std::fabs(value) * roundings * kRounding);
  }
};

Ranges products(const Case& c, std::span<const float> src) {
  std::vector<Product> products(element_count(c.shapes[1]));
  const auto outputs = outputs_of(c.shapes[0], c.shapes[1]);
  for (std::size_t i = 0; i < src.size(); ++i) products[outputs[i]].multiply(src[i]);
  Ranges ranges;
  for (const Product& product : products) ranges.push_back(product.range(is_integer(c.operands[0].type)));
  return ranges;
}

Ranges sums(const Case& c, std::span<const float> terms) {
  return bounded_sum(reducing_loops(c.shapes[0], c.shapes[1]), element_count(c.shapes[1]), {terms});
}

Ranges norms(const Case& c, std::span<const float> src) {
  // What a library's powf may be off by.
  constexpr double kPowerError = 4 * kRounding;
  const double p = c.reals[kNormPower];
  const Range epsilon = Range::point(c.reals[kNormEpsilon]);
  const bool floored =
      c.algorithm == dnnl_reduction_norm_lp_max || c.algorithm == dnnl_reduction_norm_lp_power_p_max;
  const bool rooted = c.algorithm == dnnl_reduction_norm_lp_max || c.algorithm == dnnl_reduction_norm_lp_sum;
  std::vector<float> powers(src.size());
  std::ranges::transform(src, powers.begin(), [=](double x) {
    return static_cast<float>(p == 1 ? std::fabs(x) : p == 2 ? x * x : std::pow(std::fabs(x), p));
  });
  Ranges ranges = sums(c, powers);
  for (Range& range : ranges) {
    range = maximum(widen(range, kPowerError, 0x1p-126), Range::point(0));
    range = floored ? maximum(range, epsilon) : range + epsilon;
    if (!rooted) continue;
    // The exponent 1/p is itself rounded, which costs more the further the base is from 1.
    const double error = kPowerError + (std::fabs(std::log(double{range.high})) * kRounding);
    range = widen(enclose(std::pow(range.low, 1 / p), std::pow(range.high, 1 / p)), error);
  }
  return ranges;
}

}  // namespace

Dim reduced_count(const Case& c) { return element_count(masked(c.shapes[0], ~varying_dims(c.shapes[1]))); }

Values reduction_values(const Case& c, int attempt) {
  if (is_extreme(c.algorithm)) return {.least = kMiddle - kSpread, .most = kMiddle + kSpread};
  if (c.algorithm == dnnl_reduction_mul) return {.least = -4, .most = 4};
  if (c.algorithm == dnnl_reduction_mean || attempt == 0) return {};
  // Fewer and smaller terms, for a dst that saturates.
  const float terms = attempt == 1 ? 40 : attempt == 2 ? 8 : 2;
  return {.least = -3, .most = 3, .density = std::min(terms / static_cast<float>(reduced_count(c)), 0.8F)};
}

void shape_reduction_data(const Case& c, const Data& data) {
  const std::span<float> src = data.input(DNNL_ARG_SRC);
  if (src.empty()) return;
  // Seeded by the data, so that each run differs.
  std::uint64_t seed = 0;
  for (const float value : src.first(std::min<std::size_t>(src.size(), 8)))
    seed = (seed * 31) + std::bit_cast<std::uint32_t>(value);
  Random random(seed);
  if (is_extreme(c.algorithm)) {
    plant_peaks(c, src, random);
  } else if (c.algorithm == dnnl_reduction_mean) {
    shift_each_output(c, src, random);
  } else if (c.algorithm == dnnl_reduction_mul) {
    const double kept = kLargeFactors / static_cast<double>(reduced_count(c));
    for (float& value : src) value = random.chance(kept) ? value : std::copysign(1.0F, value);
  }
  round_to(c.operands[0].type, src);
}

Ranges reduced_ranges(const Case& c, const Data& data) {
  const auto src = data.input(DNNL_ARG_SRC);
  if (is_extreme(c.algorithm)) return extremes(c, src);
  if (is_norm(c.algorithm)) return norms(c, src);
  if (c.algorithm == dnnl_reduction_mul) return products(c, src);
  Ranges ranges = sums(c, src);
  if (c.algorithm == dnnl_reduction_mean) {
    const Range share = Range::point(1) / around(static_cast<double>(reduced_count(c)), 0);
    for (Range& range : ranges) range = range * share;
  }
  return ranges;
}

}  // namespace diffdnn

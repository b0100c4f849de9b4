#include "core/oracle/bounded_sum.hpp"

#include <array>
#include <cfloat>

#include "core/oracle/range.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// The error of a sum of n terms, in roundings of its magnitude. The worst case is n. Rounding errors grow as
// the root of n unless they conspire, and six deviations leave random data no real chance of that. The
// constant is for the products, the scales and the bias.
double roundings(Dim terms) {
  const auto n = static_cast<double>(terms);
  return 4 + std::min(n, 6 * std::sqrt(n));
}

std::vector<float> sizes_of(std::span<const float> values, std::span<const float> radii = {}) {
  std::vector<float> sizes(values.size());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    sizes[i] = std::fabs(values[i]) + (radii.empty() ? 0 : radii[i]);
  return sizes;
}

}  // namespace

DIFFDNN_VECTORIZED Profile profile_of(std::span<const float> values) {
  constexpr std::uint32_t kFraction = 0x007fffff;
  constexpr std::uint32_t kInfinity = 0x7f800000;
  // Positive floats are ordered as their bits are. Subtracting 1 sends zero to the far end.
  std::uint32_t largest = 0;
  std::uint32_t below_least = ~0U;
  std::uint32_t below_grain = kInfinity - 1;
  std::uint32_t fractions = kFraction + 1;
  // Masks, since conditions here keep the loop from vectorizing.
  const auto only_if = [](bool condition, std::uint32_t bits) { return bits & -std::uint32_t{condition}; };
  for (const float value : values) {
    const auto size = std::bit_cast<std::uint32_t>(std::fabs(value));
    const float last_bit =
        std::fabs(value) - std::bit_cast<float>(only_if((size & kFraction) != 0, size & (size - 1)));
    largest = std::max(largest, only_if(size < kInfinity, size));
    below_least = std::min(below_least, size - 1);
    below_grain = std::min(below_grain, std::bit_cast<std::uint32_t>(last_bit) - 1);
    fractions |= size;
  }
  return {std::bit_cast<float>(largest), std::bit_cast<float>(below_grain + 1),
          24 - std::countr_zero(fractions), below_least < kFraction};
}

Ranges bounded_sum(const Loops& loops, Dim outputs, const Factor& a, const Factor& b, SumModel model) {
  const auto sum_of = [&](std::span<const float> x, std::span<const float> y) {
    std::vector<float> sums(outputs);
    contract(loops, x, y, sums);
    return sums;
  };
  if (model.terms == 0) {
    model.terms = 1;
    for (const Loop& loop : loops) model.terms *= loop.out == 0 ? loop.extent : 1;
  }
  const std::vector<float> sums = sum_of(a.values, b.values);
  const Profile x = profile_of(a.values);
  const Profile y = profile_of(b.values);
  const auto terms = static_cast<double>(model.terms);
  const double peak = terms * x.largest * y.largest;
  const double unseen =
      (terms * (x.largest + a.offset) * (y.largest + b.offset)) - peak + model.addend.largest;
  const bool narrowed = std::max(x.precision, y.precision) > model.factor_precision;
  const bool uncertain = !a.radii.empty() || !b.radii.empty();
  const bool flushed = x.has_denormals || y.has_denormals;
  const double exact_up_to =
      narrowed || flushed ? -1
                          : std::ldexp(std::min(x.grain * y.grain, model.addend.grain), model.sum_precision);
  if (peak + unseen < exact_up_to && !uncertain) return ranges_of(sums);

  const std::vector<float> a_sizes = sizes_of(a.values, a.radii);
  const std::vector<float> b_sizes = sizes_of(b.values, b.radii);
  const std::vector<float> magnitudes = sum_of(a_sizes, b_sizes);
  std::vector<float> drifts(uncertain ? outputs : 0);
  if (!a.radii.empty()) contract(loops, a.radii, b_sizes, drifts);
  if (!b.radii.empty()) contract(loops, a_sizes, b.radii, drifts);
  // Both the kernel's sum and ours have rounding errors.
  double relative = roundings(model.terms) * (kRounding + std::ldexp(1, -model.sum_precision));
  double absolute = flushed ? FLT_MIN * terms * (1 + x.largest + y.largest) : 0;
  if (narrowed) relative += std::ldexp(4, -model.factor_precision);
  // f16, the narrowest in range, loses what lies below 2^-24.
  if (narrowed || model.sum_precision < 24) absolute += 0x1p-24 * terms * (1 + x.largest + y.largest);
  Ranges ranges(outputs);
  for (Dim i = 0; i < outputs; ++i) {
    const double magnitude = magnitudes[i] + unseen;
    const double drift = uncertain ? drifts[i] * (1 + relative) : 0;
    const bool exact = magnitude < exact_up_to && drift == 0;
    ranges[i] = around(sums[i], exact ? 0 : (magnitude * relative) + absolute + drift);
  }
  return ranges;
}

Ranges bounded_sum(const Loops& loops, Dim outputs, const Factor& a, const SumModel& model) {
  constexpr std::array kOne{1.0F};
  return bounded_sum(loops, outputs, a, {kOne}, model);
}

}  // namespace diffdnn

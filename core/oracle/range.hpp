// Arithmetic on ranges. Each operator stands for one f32 operation: its result holds the real result of any
// operands in range, and both floats beside it. That covers every rounding, and fused multiply-adds too, yet
// an exact operation on points gives a point.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "core/case/data.hpp"

namespace diffdnn {

// The largest relative error of one f32 rounding.
inline constexpr double kRounding = 0x1p-24;

// The greatest float that is at most `value`.
inline float float_below(double value) {
  const auto nearest = static_cast<float>(value);
  const auto bits = std::bit_cast<std::int32_t>(nearest);
  return std::bit_cast<float>(bits + (nearest > value ? (bits < 0 ? 1 : -1) : 0));
}

// Unchecked if an end is NaN or close to overflow, since oneDNN promises nothing for infinities.
inline Range enclose(double low, double high) {
  constexpr double kHuge = 1e37;
  // All ones make a NaN. A branch here would keep most loops over ranges from vectorizing.
  const std::int32_t spoiled = (int{std::fabs(low) < kHuge} & int{std::fabs(high) < kHuge}) - 1;
  const auto end = [=](float value) {
    return std::bit_cast<float>(std::bit_cast<std::int32_t>(value) | spoiled);
  };
  return {end(float_below(low)), end(-float_below(-high))};
}

inline Range around(double value, double error) { return enclose(value - error, value + error); }
inline double magnitude(Range a) { return std::max(std::fabs(a.low), std::fabs(a.high)); }
inline Range widen(Range a, double relative, double absolute = 0) {
  return enclose(a.low - (std::fabs(a.low) * relative) - absolute,
                 a.high + (std::fabs(a.high) * relative) + absolute);
}

inline Range operator-(Range a) { return {-a.high, -a.low}; }
inline Range operator+(Range a, Range b) { return enclose(double{a.low} + b.low, double{a.high} + b.high); }
inline Range operator-(Range a, Range b) { return a + -b; }

inline Range enclose_all(double a, double b, double c, double d) {
  // NOLINTNEXTLINE(modernize-min-max-use-initializer-list): this form vectorizes.
  return enclose(std::min(std::min(a, b), std::min(c, d)), std::max(std::max(a, b), std::max(c, d)));
}
inline Range operator*(Range a, Range b) {
  return enclose_all(double{a.low} * b.low, double{a.low} * b.high, double{a.high} * b.low,
                     double{a.high} * b.high);
}
inline Range operator/(Range a, Range b) {
  if (b.low <= 0 && b.high >= 0) return Range::unchecked();
  return enclose_all(double{a.low} / b.low, double{a.low} / b.high, double{a.high} / b.low,
                     double{a.high} / b.high);
}

inline Range unless_unchecked(Range a, Range b, Range result) {
  return a.is_unchecked() || b.is_unchecked() ? Range::unchecked() : result;
}
// Either of the two.
inline Range hull(Range a, Range b) {
  return unless_unchecked(a, b, {std::min(a.low, b.low), std::max(a.high, b.high)});
}
inline Range minimum(Range a, Range b) {
  return unless_unchecked(a, b, {std::min(a.low, b.low), std::min(a.high, b.high)});
}
inline Range maximum(Range a, Range b) { return -minimum(-a, -b); }

// A NaN, an infinity or a denormal, which a kernel may read as zero, does not stay a point.
inline Range range_of(float value) {
  const bool tiny = std::fabs(value) < 0x1p-126F;
  return enclose(tiny ? std::min(value, 0.0F) : value, tiny ? std::max(value, 0.0F) : value);
}
Ranges ranges_of(std::span<const float> values);

// What a tensor of this type may hold once values in these ranges are stored in it.
void store_as(DataType type, std::span<Range> ranges);

}  // namespace diffdnn

#include "core/oracle/range.hpp"

#include <limits>

#include "core/case/encoding.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

std::span<float> ends_of(std::span<Range> ranges) {
  return {reinterpret_cast<float*>(ranges.data()), 2 * ranges.size()};
}

}  // namespace

DIFFDNN_VECTORIZED Ranges ranges_of(std::span<const float> values) {
  Ranges ranges(values.size());
  std::ranges::transform(values, ranges.begin(), range_of);
  return ranges;
}

DIFFDNN_VECTORIZED void store_as(DataType type, std::span<Range> ranges) {
  const TypeInfo& limits = info(type);
  const float highest = limits.highest;
  if (is_integer(type)) {
    // Saturation to s32 may stop at the last float below 2^31, or at INT_MAX, which reads back as 2^31.
    round_to(type, ends_of(ranges));
    if (type != DataType::s32) return;
    for (Range& range : ranges) range.high = range.high == highest ? 0x1p31F : range.high;
    return;
  }
  if (limits.bits < 16) {
    // oneDNN converts to these through f16, which rounds twice.
    for (Range& range : ranges) {
      range = hull(range, {round_to(DataType::f16, range.low), round_to(DataType::f16, range.high)});
    }
  }
  round_to(type, ends_of(ranges));
  for (Range& range : ranges) {
    // Denormal results may be flushed to zero.
    range.low = range.low > 0 && range.low < 0x1p-126F ? 0 : range.low;
    range.high = range.high < 0 && range.high > -0x1p-126F ? 0 : range.high;
  }
  if (limits.least_exponent == info(DataType::f32).least_exponent) return;
  for (Range& range : ranges) {
    if (!(magnitude(range) > highest)) continue;
    if (limits.bits == 4) {
      range = {std::clamp(range.low, -highest, highest), std::clamp(range.high, -highest, highest)};
    } else if (type == DataType::f8_e4m3) {
      range = Range::unchecked();  // It has no infinity, and gives NaN or its largest value.
    } else {
      for (float* end : {&range.low, &range.high}) {
        if (std::fabs(*end) > highest) *end = std::copysign(kInfinity, *end);
      }
    }
  }
}

}  // namespace diffdnn

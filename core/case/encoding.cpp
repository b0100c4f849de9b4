#include "core/case/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

constexpr int kFloatFraction = 23;
constexpr std::uint32_t kFloatSign = 0x80000000;
constexpr std::uint32_t kFloatInfinity = 0x7f800000;

std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
float power_of_two(int exponent) { return std::bit_cast<float>((exponent + 127) << kFloatFraction); }

// A float type narrower than f32, seen as f32 bits with a smaller exponent bias and a shorter fraction.
struct Narrow {
  explicit Narrow(const TypeInfo& type)
      : dropped(24 - type.precision),
        sign(1U << (type.bits - 1)),
        rebias(static_cast<std::uint32_t>(type.least_exponent + 126) << kFloatFraction),
        least_normal(power_of_two(type.least_exponent)),
        quantum(std::ldexp(least_normal, 1 - type.precision)),
        highest((bits_of(type.highest) - rebias) >> dropped) {}

  int dropped;
  std::uint32_t sign;
  std::uint32_t rebias;
  float least_normal;
  float quantum;          // The spacing of denormals.
  std::uint32_t highest;  // The code of the largest finite value; the codes above it are infinity and NaN.
};

}  // namespace

DIFFDNN_VECTORIZED void round_to(DataType type, std::span<float> values) {
  const TypeInfo& limits = info(type);
  if (is_integer(type)) {
    const float lowest = limits.lowest;
    const float highest = limits.highest;
    for (float& value : values) value = __builtin_rintf(std::clamp(value, lowest, highest));
    return;
  }
  if (limits.precision == 24) return;
  const int dropped = 24 - limits.precision;
  const std::uint32_t half = (1U << (dropped - 1)) - 1;
  const float least_normal = power_of_two(limits.least_exponent);
  // Adding this pushes the bits below a denormal's last out of the float.
  const float shifter = power_of_two(limits.least_exponent + dropped);
  for (float& value : values) {
    const std::uint32_t bits = bits_of(value);
    const float size = std::fabs(value);
    const auto normal = std::bit_cast<float>((bits + half + ((bits >> dropped) & 1)) >> dropped << dropped);
    const float denormal = std::copysign((size + shifter) - shifter, value);
    value = size >= least_normal ? normal : denormal;
  }
}

float round_to(DataType type, float value) {
  round_to(type, {&value, 1});
  return value;
}

DIFFDNN_VECTORIZED void encode(DataType type, std::span<const float> values, std::span<std::uint32_t> codes) {
  const std::size_t count = values.size();
  if (is_integer(type)) {
    for (std::size_t i = 0; i < count; ++i) codes[i] = static_cast<std::int32_t>(values[i]);
  } else if (type == DataType::f32 || type == DataType::bf16 || type == DataType::e8m0) {
    const int dropped = 24 - info(type).precision;
    for (std::size_t i = 0; i < count; ++i) codes[i] = bits_of(values[i]) >> dropped;
  } else {
    const Narrow narrow(info(type));
    for (std::size_t i = 0; i < count; ++i) {
      const float size = std::fabs(values[i]);
      std::uint32_t code = std::min((bits_of(size) - narrow.rebias) >> narrow.dropped, narrow.highest + 1);
      if (size < narrow.least_normal) code = static_cast<std::int32_t>(size / narrow.quantum);
      if (bits_of(size) > kFloatInfinity) code = narrow.sign - 1;
      codes[i] = code | ((bits_of(values[i]) & kFloatSign) != 0 ? narrow.sign : 0);
    }
  }
}

DIFFDNN_VECTORIZED void decode(DataType type, std::span<const std::uint32_t> codes, std::span<float> values) {
  const std::size_t count = values.size();
  const TypeInfo& limits = info(type);
  if (is_integer(type)) {
    const int unused = 32 - limits.bits;
    const std::int32_t keep = limits.lowest < 0 ? -1 : (1 << limits.bits) - 1;
    for (std::size_t i = 0; i < count; ++i) {
      values[i] = static_cast<float>((static_cast<std::int32_t>(codes[i] << unused) >> unused) & keep);
    }
  } else if (type == DataType::f32 || type == DataType::bf16 || type == DataType::e8m0) {
    const int dropped = 24 - limits.precision;
    for (std::size_t i = 0; i < count; ++i) values[i] = std::bit_cast<float>(codes[i] << dropped);
  } else {
    const Narrow narrow(limits);
    const std::uint32_t infinity = type == DataType::f8_e4m3 ? 0 : narrow.highest + 1;
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t code = codes[i] & (narrow.sign - 1);
      auto size = std::bit_cast<float>((code << narrow.dropped) + narrow.rebias);
      if (((code << narrow.dropped) >> kFloatFraction) == 0) size = static_cast<float>(code) * narrow.quantum;
      if (code > narrow.highest) {
        size = code == infinity ? std::numeric_limits<float>::infinity()
                                : std::numeric_limits<float>::quiet_NaN();
      }
      values[i] = (codes[i] & narrow.sign) != 0 ? -size : size;
    }
  }
}

}  // namespace diffdnn

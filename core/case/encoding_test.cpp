#include "core/case/encoding.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace diffdnn {
namespace {

using enum DataType;

float decoded(DataType type, std::uint32_t code) {
  float value = 0;
  decode(type, {&code, 1}, {&value, 1});
  return value;
}

TEST(Encoding, KnowsPublishedCodes) {
  EXPECT_EQ(decoded(f16, 0x3c00), 1);
  EXPECT_EQ(decoded(f16, 0x0001), 0x1p-24F);
  EXPECT_EQ(decoded(f16, 0xfc00), -INFINITY);
  EXPECT_EQ(decoded(f8_e4m3, 0x7e), 448);
  EXPECT_TRUE(std::isnan(decoded(f8_e4m3, 0x7f)));
  EXPECT_EQ(decoded(f8_e5m2, 0x7b), 57344);
  EXPECT_EQ(decoded(f4_e2m1, 0x1), 0.5);
  EXPECT_EQ(decoded(f4_e2m1, 0xf), -6);
  EXPECT_EQ(decoded(e8m0, 126), 0.5);
  EXPECT_EQ(decoded(s4, 0x8), -8);
  EXPECT_EQ(decoded(u8, 0xff), 255);
}

TEST(Encoding, EveryFiniteCodeSurvivesARoundTrip) {
  for (const DataType type : {bf16, f16, f8_e5m2, f8_e4m3, f4_e2m1, f4_e3m0, s8, u8, s4, u4}) {
    const std::uint32_t count = 1U << info(type).bits;
    for (std::uint32_t code = 0; code < count; ++code) {
      const float value = decoded(type, code);
      if (!std::isfinite(value)) continue;
      std::uint32_t again = 0;
      encode(type, {&value, 1}, {&again, 1});
      ASSERT_EQ(again % count, code) << name_of(type);
      ASSERT_EQ(round_to(type, value), value) << name_of(type);
    }
  }
}

TEST(Encoding, RoundsTiesToEvenAndSaturatesIntegers) {
  EXPECT_EQ(round_to(bf16, 257), 256);
  EXPECT_EQ(round_to(bf16, 259), 260);
  EXPECT_EQ(round_to(f16, 0x1.8p-24F), 0x1p-23F);
  EXPECT_EQ(round_to(s8, 2.5F), 2);
  EXPECT_EQ(round_to(s8, 300), 127);
  EXPECT_EQ(round_to(u8, -3), 0);
}

}  // namespace
}  // namespace diffdnn

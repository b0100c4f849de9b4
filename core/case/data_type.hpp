#pragma once

#include <oneapi/dnnl/dnnl_types.h>

#include <cstdint>
#include <string_view>

namespace diffdnn {

// In order of simplicity, after undef.
enum class DataType : std::uint8_t {
  undef,
  f32,
  bf16,
  s8,
  u8,
  s32,
  f16,
  f8_e5m2,
  f8_e4m3,
  s4,
  u4,
  f4_e2m1,
  f4_e3m0,
  e8m0,
  f64,
};

struct TypeInfo {
  std::string_view name;
  dnnl_data_type_t api;
  int bits;
  // For floats: significant bits, the implicit one included, and the exponent of the least normal value.
  int precision;
  int least_exponent;
  float lowest;
  float highest;
};

const TypeInfo& info(DataType type);
inline std::string_view name_of(DataType type) { return info(type).name; }
DataType parse_data_type(std::string_view text);

constexpr bool is_int8(DataType type) { return type == DataType::s8 || type == DataType::u8; }
constexpr bool is_int4(DataType type) { return type == DataType::s4 || type == DataType::u4; }
constexpr bool is_integer(DataType type) { return is_int8(type) || is_int4(type) || type == DataType::s32; }
constexpr bool is_f8(DataType type) { return type == DataType::f8_e5m2 || type == DataType::f8_e4m3; }

}  // namespace diffdnn

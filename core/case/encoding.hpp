// Every tensor is held as floats outside the library. These convert to and from what a data type stores.
#pragma once

#include <cstdint>
#include <span>

#include "core/case/data_type.hpp"

namespace diffdnn {

// To the nearest value of the type, ties to even. Integers saturate. Floats round as if their exponent had no
// upper limit, so that the caller can tell an overflow.
void round_to(DataType type, std::span<float> values);
float round_to(DataType type, float value);

// Each code holds one element in its low bits. The values must be representable.
void encode(DataType type, std::span<const float> values, std::span<std::uint32_t> codes);
// s32 rounds to the nearest float.
void decode(DataType type, std::span<const std::uint32_t> codes, std::span<float> values);

}  // namespace diffdnn

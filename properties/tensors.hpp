// The values that properties pass from one run to another.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/case/attributes.hpp"

namespace diffdnn {

// Row-major values, by argument.
using Tensors = std::map<Arg, std::vector<float>>;

// `values` has the dims {any, rows, columns, inner}. The result has {any, columns, rows, inner}.
std::vector<float> transposed(std::span<const float> values, Dim rows, Dim columns, Dim inner = 1);

enum class End : std::uint8_t { front, back };

// The block with the dims `part` that lies at one end of every dim of `whole`.
std::vector<float> cropped(std::span<const float> values, const Dims& whole, const Dims& part, End end);

}  // namespace diffdnn

#pragma once

#include "core/case/primitive.hpp"

namespace diffdnn {

// In Case::reals.
inline constexpr std::size_t kNormPower = 0;
inline constexpr std::size_t kNormEpsilon = 1;

constexpr bool is_norm(Algorithm algorithm) { return algorithm >= dnnl_reduction_norm_lp_max; }
// The inputs of one output.
Dim reduced_count(const Case& c);

// Uniform data would give every output of a long reduction the same extreme or mean, or an overflowing
// product. These two choose data that keeps the outputs apart.
Values reduction_values(const Case& c, int attempt);
void shape_reduction_data(const Case& c, const Data& data);

// Each output before post-ops.
Ranges reduced_ranges(const Case& c, const Data& data);

}  // namespace diffdnn

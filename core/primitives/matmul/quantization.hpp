// Matmul's scales, zero points and precomputed reductions, which may vary in groups along K.
#pragma once

#include "core/case/primitive.hpp"

namespace diffdnn {

// Drops what the types rule out, and makes K a whole number of groups.
void repair_matmul_quantization(Case& c);
// Moves drawn masks, groups and types to those that the library takes.
void favour_matmul_quantization(Case& c, Random& random);
Knob reductions_knob();
// Fills the precomputed reductions from src.
void derive_reductions(const Data& data);

}  // namespace diffdnn

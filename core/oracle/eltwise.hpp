#pragma once

#include <span>

#include "core/case/data.hpp"

namespace diffdnn {

// The forward formula in double precision.
double eltwise(Algorithm algorithm, double x, double alpha, double beta);
// The range of the forward formula over `x`, with the error that an approximation of it may have.
Range eltwise(Algorithm algorithm, Range x, float alpha, float beta);
void apply_eltwise(Algorithm algorithm, float alpha, float beta, std::span<Range> ranges);
// The algorithm without its "use dst for backward".
Algorithm forward_algorithm(Algorithm algorithm);

}  // namespace diffdnn

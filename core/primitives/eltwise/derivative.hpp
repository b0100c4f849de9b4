#pragma once

#include "core/case/data.hpp"

namespace diffdnn {

// The range of the factor that the backward pass multiplies diff_dst by. `data` is the forward input, or the
// forward output for an algorithm that uses dst.
Range eltwise_derivative(Algorithm algorithm, float data, float alpha, float beta);

}  // namespace diffdnn

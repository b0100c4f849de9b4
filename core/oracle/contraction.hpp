// The one sum of products behind convolution, deconvolution, inner product and matmul, in every direction.
#pragma once

#include <span>
#include <vector>

#include "core/case/dims.hpp"

namespace diffdnn {

// One loop of a nest, with how far a step of it moves in each tensor. It is summed over if `out` is 0.
struct Loop {
  Dim extent = 1;
  Dim a = 0;
  Dim b = 0;
  Dim out = 0;
};

using Loops = std::vector<Loop>;

// out[...] += a[...] * b[...] over the whole nest, in f32 and in no particular order.
void contract(const Loops& loops, std::span<const float> a, std::span<const float> b, std::span<float> out);

}  // namespace diffdnn

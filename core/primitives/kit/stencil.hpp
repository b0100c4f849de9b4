// Weighted sums of neighbours that factor into one step along each dim: average pooling, resampling and LRN.
#pragma once

#include <span>
#include <vector>

#include "core/case/data.hpp"

namespace diffdnn {

// Output `to` gets `weight` times input `from`. Weights are positive.
struct Tap {
  Dim from = 0;
  Dim to = 0;
  double weight = 1;
};

// What happens along one dim.
struct Stencil {
  Dim inputs = 1;
  Dim outputs = 1;
  std::vector<Tap> taps;
};

// For the last few dims of a tensor, outermost first.
using Stencils = std::vector<Stencil>;

// The stencils that carry gradients back.
Stencils transposed(Stencils stencils);

// The sums for a row-major tensor whose dims end with those of the stencils, and then `inner` elements that
// no stencil mixes. Partial sums may be cut to `precision` significant bits.
Ranges apply_stencils(const Stencils& stencils, std::span<const Range> values, Dim inner = 1,
                      int precision = 24);

}  // namespace diffdnn

// Drawing and mutating cases. Everything here is written over knobs, and knows no primitive.
#pragma once

#include <vector>

#include "core/case/primitive.hpp"

namespace diffdnn {

// The cases that may be generated.
struct Space {
  // Empty: every primitive. A primitive is drawn in proportion to its weight.
  std::vector<const Primitive*> primitives;
  std::vector<Isa> isas{Isa::native};
  std::vector<int> threads{1};
  // Whether inputs may hold NaNs, infinities and denormals.
  bool special_values = false;
  // The share of cases that may be large enough to cross cache-blocking and threading thresholds.
  double large_share = 0.02;
};

// Each gives a valid, checkable case inside the space, whatever it starts from.
Case draw_case(const Space& space, Random& random);
Case mutate(const Case& c, const Space& space, Random& random);
// `c` with some knobs as `other` has them. The two need not share a primitive.
Case crossover(const Case& c, const Case& other, const Space& space, Random& random);

}  // namespace diffdnn

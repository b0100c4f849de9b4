#pragma once

#include <string>
#include <vector>

#include "core/generate/generate.hpp"

namespace diffdnn {

// What a campaign tests.
struct Scope {
  // Names its primitives, even if it has them all.
  Space space;
  // Only implementations whose name holds this text are checked.
  std::string aim;
  // If there are any, cases are mutations of these instead of fresh draws.
  std::vector<Case> around;
  // Otherwise every case is a fresh draw, at fixed odds.
  bool guided = true;
};

}  // namespace diffdnn

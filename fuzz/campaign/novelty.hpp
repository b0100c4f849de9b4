// Feedback from the cases themselves: which implementation has met which fact.
#pragma once

#include <vector>

#include "core/case/primitive.hpp"
#include "core/case/result.hpp"

namespace diffdnn {

class FactFeedback {
 public:
  // Notes each pair of an optimized implementation that ran the case and a fact of the case. Returns how many
  // were new.
  int note(const Case& c, const Facts& facts, const Result& result);

 private:
  // Indexed by hash. A collision only hides a pair.
  std::vector<bool> seen_ = std::vector<bool>(std::size_t{1} << 23);
};

}  // namespace diffdnn

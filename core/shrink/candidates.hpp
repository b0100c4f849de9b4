// The order on cases, and the steps that lead down it. Every step gives a valid case that is strictly
// simpler.
#pragma once

#include <vector>

#include "core/case/knob.hpp"

namespace diffdnn {

// A strict total order with no endless descent, so shrinking ends, and ends at one case.
bool is_simpler(const Case& a, const Case& b);

// Each lists its boldest step first.
// Fewer post-ops, dims or axes; whole groups of knobs at their simplest; a more basic primitive.
std::vector<Case> structure_steps(const Case& c);
std::vector<Case> knob_steps(const Case& c, const Knob& knob);
// Two knobs at once, for when neither can move alone.
std::vector<Case> pair_steps(const Case& c);

// All of the above.
std::vector<Case> simpler_cases(const Case& c);

}  // namespace diffdnn

// The order on cases, and the steps that lead down it.
#pragma once

#include <vector>

#include "core/case/case.hpp"

namespace diffdnn {

// A strict total order with no endless descent, so shrinking ends, and ends at one case.
bool is_simpler(const Case& a, const Case& b);

// Valid cases one step simpler than `c`, boldest first.
std::vector<Case> simpler_cases(const Case& c);

}  // namespace diffdnn

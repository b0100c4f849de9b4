#pragma once

#include <string>

#include "core/findings/sighting.hpp"

namespace diffdnn {

// Markdown, in the order of oneDNN's template for bug reports.
std::string print_bug_report(const Sighting& sighting);
// The indexes that the wrong elements have, a line for each dim: "dim 1, of 19: 16-18".
std::string locate(const Mismatch& mismatch);

}  // namespace diffdnn

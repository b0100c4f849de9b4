// What the oracle makes of a line and chosen inputs, for examples that are worked out in a test.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/case/data.hpp"

namespace diffdnn {

using Floats = std::vector<float>;
using Inputs = std::map<Arg, Floats>;

// Inputs that are not given, such as a common scale, get their usual values.
Expected outputs_for(const std::string& line, const Inputs& inputs);
Ranges ranges_for(const std::string& line, const Inputs& inputs, Arg output = DNNL_ARG_DST);
// NaN for an output that may have more than one value.
Floats values_for(const std::string& line, const Inputs& inputs, Arg output = DNNL_ARG_DST);
// Empty if the line can be checked.
std::string obstacle_of(const std::string& line);

}  // namespace diffdnn

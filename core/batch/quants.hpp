// The text of scales, zero points and precomputed reductions, and of the masks that post-ops share with them.
#pragma once

#include <string_view>
#include <vector>

#include "core/case/option.hpp"

namespace diffdnn {

// Splits at each plus sign, but for that of an exponent: benchdnn prints "1e+06".
std::vector<std::string_view> split_entries(std::string_view text);
// A number, or a policy such as "per_oc", for the scales or zero points of `arg`; or for a post-op, if that
// is 0.
Mask parse_mask(const Case& c, std::string_view text, Arg arg);

Option scales_option();
Option zero_points_option();
Option reductions_option();

}  // namespace diffdnn

#pragma once

#include "core/case/case.hpp"
#include "core/case/data.hpp"

namespace diffdnn {

// Whether some window has all its taps in the padding.
bool has_empty_window(const Axis& axis);

Expected pool_reference(const Case& c, const Data& data);

}  // namespace diffdnn

#pragma once

#include "core/case/primitive.hpp"

namespace diffdnn {

// Everything that is true of the case, sorted: about its sizes and their tails, types, layouts, attributes,
// post-ops and environment. The driver is not among them.
Facts facts_of(const Case& c);

}  // namespace diffdnn

// The knobs of a whole case, and how any setting of them becomes valid.
#pragma once

#include <vector>

#include "core/case/primitive.hpp"

namespace diffdnn {

// The primitive's knobs, then those of attributes, post-ops and the environment. Some may not apply to a
// given case. A knob that only applies once another is set comes after it.
const Knobs& all_knobs(const Primitive& primitive);
// Those that apply to this case.
std::vector<const Knob*> knobs_of(const Case& c);

// Idempotent, and leaves a valid case's meaning alone.
void repair(Case& c);
// The case with one knob set, repaired.
Case with_knob(Case c, const Knob& knob, Dim value);

}  // namespace diffdnn

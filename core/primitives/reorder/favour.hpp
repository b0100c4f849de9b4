#pragma once

#include "core/case/knob.hpp"

namespace diffdnn {

inline bool is_sub_byte(const Operand& operand) { return info(operand.type).bits < 8; }

// Steers a drawn reorder towards the types, layouts and attributes that oneDNN takes together.
void favour_reorder(Case& c, Random& random);

}  // namespace diffdnn

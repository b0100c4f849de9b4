// The layouts that oneDNN's kernels ask for, and so that reorders go to and from.
#pragma once

#include <string>

#include "core/case/knob.hpp"

namespace diffdnn {

// The tag of an operand, from those that the public API has at the case's rank.
Knob reorder_tag_knob(const std::string& name, std::size_t operand);
// A layout of int8 weights that a kernel may ask to have compensation after it; plain if the rank has none.
std::string draw_int8_weights_tag(std::size_t rank, Random& random);
// The dims that the compensation of weights with this tag keeps: the output channels, and any groups or
// batch. 0 if no kernel asks for compensation with it.
Mask compensation_mask_of(const std::string& tag, std::size_t rank);

}  // namespace diffdnn

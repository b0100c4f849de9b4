// A condition compares one trait of an execution: `name=text`, `name~part`, `name>=number`, or `name%number`
// (not a multiple). It is false if the execution lacks the trait.
//
//   kind, prop, impl       as a verbose log spells them
//   post-ops               how many; post-op.KIND counts one kind (eltwise, sum, binary, prelu, convolution)
//   TENSOR.N               the extent of dim N of src, src1, wei, bias, dst, or out (the main output)
//   TENSOR.type, .rank, .blocks, .innermost (the dim with stride 1)
//   threads, cache (its capacity), execution (counts from 1 for each primitive)
//   0 or 1: scales, zero-points, in-place, runtime, user-scratchpad, foreign-thread
//
// src, wei, bias and dst also stand for their gradients.
#pragma once

#include <span>
#include <string>

#include "core/testing/planted/execution.hpp"

namespace planted {

bool all_hold(std::span<const std::string> conditions, const Execution& execution);

}  // namespace planted

// What a planted fault does in place of an execution that meets its conditions.
//
//   none               nothing
//   wrong-element      the first output element is far off
//   one-step           the first non-zero output element is off by one step, or by 1e-4 of itself in f32
//   over-read          reads the byte after the main input
//   over-write         writes the byte after the main output
//   crash, hang, error
//   truncation         an integer dst, or the bf16 dst of a bare 2D matmul, rounds towards zero
//   bf16-accumulation  a bare 2D matmul keeps its partial sums in bf16
//   swapped-post-ops   a chain of two eltwise post-ops runs backwards, whatever the conditions
//   dropped-zero-point the src zero point counts as 0
//   wrong-channel      each channel gets its neighbour's weights scale
//   dirty-padding      the last byte of a padded output is not zero
//   changed-input      flips a bit of the main input afterwards
//   stale-scratchpad   adds the first float of the scratchpad, taking it for zero
//   stale-kernel       runs the previous primitive again if its tensors were the same
//   corruption         does no visible harm, but each later execution that misses the conditions is wrong
#pragma once

#include <string_view>

#include "core/testing/planted/execution.hpp"

namespace planted {

// The execution has a main input and a main output.
using Effect = dnnl_status_t (*)(const Execution&);

// Throws std::out_of_range.
Effect find_effect(std::string_view name);

}  // namespace planted

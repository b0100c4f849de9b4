// Axes along which a kernel slides: convolution and pooling.
#pragma once

#include <vector>

#include "core/primitives/kit/keyed.hpp"

namespace diffdnn {

// The inputs from a window's first tap to its last.
constexpr Dim window_extent(const Axis& axis) { return ((axis.kernel - 1) * (axis.dilation + 1)) + 1; }
// Negative if the last inputs are in no window.
Dim right_padding(const Axis& axis);
// One member of every axis; and every axis's right padding.
Dims each_axis(const std::vector<Axis>& axes, Dim Axis::* member);
Dims right_paddings(const std::vector<Axis>& axes);

// The descriptor's axes, with the outputs or paddings that it leaves out. A deconvolution is `transposed`:
// its axes come back with `in` and `out` exchanged, as those of the convolution that it reverses.
std::vector<Axis> parse_windows(const Keys& keys, bool transposed = false);

// Input, kernel, stride, dilation, left padding, and the outputs that right padding adds, on each axis.
// The knobs of a `transposed` window are named as a deconvolution sees them.
void add_window_knobs(Knobs& knobs, bool transposed = false);
// Leaves at least one output, and no more unused input than the stride explains.
void repair_windows(std::vector<Axis>& axes);
// Moves drawn paddings to the usual ones: none, "same", or less than the window.
void favour_usual_padding(std::vector<Axis>& axes, Random& random);
// "stride > kernel", and the like, true of some axis.
void add_window_facts(const std::vector<Axis>& axes, Facts& facts);

}  // namespace diffdnn

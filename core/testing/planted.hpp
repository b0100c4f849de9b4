// oneDNN with a fault planted in it, for proving that a check can fail.
#pragma once

#include <string>

#include "core/execute/library.hpp"

namespace diffdnn {

// Chooses the fault for the checkers and programs started from now on, and returns the library to give them.
// A fault is an effect (planted/effects.hpp), then the conditions (planted/condition.hpp) that must all hold:
//   Checker checker(plant("over-read kind=matmul src.1>=5 bias.type=f32"));
// The effect "none" is the control. The library runs only AVX2 kernels, so that every host sees the same
// implementations and the same real bugs, unless the fault has the word "uncapped".
LibraryOptions plant(const std::string& fault);

}  // namespace diffdnn

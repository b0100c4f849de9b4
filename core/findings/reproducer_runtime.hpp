#pragma once

#include <string_view>

namespace diffdnn {

// The C++17 source that every reproducer shares. The first part declares what a case is written with, and
// the second runs and judges it as the executor does.
std::string_view reproducer_declarations();
std::string_view reproducer_harness();
// Goes between them, for a case whose weights ask for compensation.
std::string_view reproducer_compensation();

}  // namespace diffdnn

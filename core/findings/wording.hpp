// Findings in words, for the terminal and for reports.
#pragma once

#include <string>

#include "core/findings/sighting.hpp"

namespace diffdnn {

// A few lines, each ending in a newline: status, id, kind and kernel; the failure; the trigger; the line.
std::string print_finding(const Finding& finding);
// "default dispatch reaches it on AVX2, AVX512_CORE", or that only next_impl does.
std::string describe_reach(const Finding& finding);
// Whether its kernel ran on this host's emulated AMX.
bool found_by_emulation(const Finding& finding);
// "fails in benchdnn", or why benchdnn does not show it.
std::string describe_replay(const Sighting& sighting);
// The implementation's name, or words for a failure that came before the library named one.
std::string kernel_name(const Check& check);
// "wrong-result: dst[0,2] is 3, expected 5".
std::string describe_failure(const Check& check);

}  // namespace diffdnn

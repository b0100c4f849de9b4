// Findings in words, for the terminal and for reports.
#pragma once

#include <string>

#include "core/findings/finding.hpp"

namespace diffdnn {

// A few lines, each ending in a newline: status, id, kind and kernel; the failure; the trigger; the line.
std::string print_finding(const Finding& finding);
// "default dispatch reaches it on AVX2, AVX512_CORE", or that only next_impl does.
std::string describe_reach(const Finding& finding);
// Whether its kernel ran on this host's emulated AMX.
bool found_by_emulation(const Finding& finding);

}  // namespace diffdnn

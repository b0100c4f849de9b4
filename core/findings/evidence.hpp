// What a finding says beyond its case: how surely it fails, and who gets there.
#pragma once

#include <span>

#include "core/check/checker.hpp"
#include "core/findings/finding.hpp"

namespace diffdnn {

// The caps under which the library's first choice for the case is of this failure's family, and fails.
std::vector<Isa> dispatching_isas(Checker& checker, Case c, const Check& failure);

// Runs `minimal` in fresh processes, after the culprit if there is one. Sets the check, the confirmations,
// the filter and the implementations that pass.
void confirm(Checker& checker, Finding& finding);

// The one earlier case after which `c` fails in a fresh process.
std::optional<Case> find_culprit(Checker& checker, const Case& c, const Check& failure,
                                 std::span<const Case> earlier);

}  // namespace diffdnn

#pragma once

#include <functional>
#include <vector>

#include "core/case/case.hpp"

namespace diffdnn {

// Steps down from `start` while `fails` holds, until no step does or `should_stop` says so. Returns the whole
// path: `start` first, and the simplest case last.
std::vector<Case> shrink(
    const Case& start, const std::function<bool(const Case&)>& fails,
    const std::function<bool()>& should_stop = [] { return false; });

}  // namespace diffdnn

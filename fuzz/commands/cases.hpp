// The CASES of `run` and `shrink`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/case/case.hpp"

namespace diffdnn {

// Calls `use` on each case as it is read. Bad input is reported on the standard error and passed over, and
// makes the result false.
bool for_each_case(const std::vector<std::string>& arguments, const std::function<void(const Case&)>& use);

// The status of a command that checks cases. A failure outranks bad input, which outranks an empty test.
int exit_status(bool failed, bool input_was_valid, bool tested);

}  // namespace diffdnn

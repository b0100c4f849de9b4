// The oracle as a whole: choose the inputs, bound the outputs, judge what the library gave.
#pragma once

#include <optional>
#include <string>

#include "core/case/result.hpp"

namespace diffdnn {

// Why diffdnn cannot check the case, if it cannot: undefined use, a feature without a reference, its size.
std::optional<std::string> obstacle_to(const Case& c, const Plan& plan);

// At least Environment::runs. A case with few outputs gets more, or luck would decide its verdict.
int run_count(const Case& c, const Plan& plan);

// Fills every input. The values depend on nothing but the case and the two numbers.
void fill_inputs(const Case& c, const Data& data, int run, int attempt = 0);
// The ranges for the inputs that `data` holds, rounded to the type of each output.
Expected expected_outputs(const Case& c, const Data& data);

struct Expectation {
  Expected ranges;
  bool vacuous = false;
};

// Both of the above, trying other inputs while the outputs would be vacuous.
Expectation prepare_run(const Case& c, const Data& data, int run);

// The first output in `data` that leaves its range.
std::optional<Mismatch> compare(const Data& data, const Expected& expected);
// "dst[0,2] is 3, expected 5 (4 of 6 wrong)".
std::string describe(const Mismatch& mismatch);

}  // namespace diffdnn

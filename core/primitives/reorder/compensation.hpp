// benchdnn's --oflag: the sums that a reorder appends to int8 weights, for kernels that shift a signed source
// or subtract its zero point.
#pragma once

#include <optional>
#include <string>

#include "core/case/primitive.hpp"

namespace diffdnn {

inline constexpr std::size_t kReorderSrc = 0;
inline constexpr std::size_t kReorderDst = 1;

// The dims that the sums keep, or 0 if the case has none.
Mask compensation_mask(const Case& c);
// Gives the sums that the case has this mask; 0 removes them.
void set_compensation_mask(Case& c, Mask mask);

Option compensation_option();
// The option's text for a logged dst.
std::string logged_compensation(const LoggedCall::Memory& dst);
// Which sums there are. Their mask follows from the layout of dst.
Knob compensation_knob(double share);
void add_compensation_facts(const Case& c, Facts& facts);
// Removes whatever cannot go with compensation.
void repair_compensation(Case& c);
std::optional<std::string> compensation_obstacle(const Case& c);

// Makes dst ask for the sums, and adds each as an output.
void plan_compensation(const Case& c, Plan& plan);
// Adds the sums of the weights that `expected` allows.
void expect_compensation(const Data& data, Expected& expected);

}  // namespace diffdnn

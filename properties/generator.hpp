// diffdnn's cases as a RapidCheck generator.
#pragma once

#include <rapidcheck/Gen.h>

#include <optional>
#include <ostream>

#include "core/generate/generate.hpp"

namespace diffdnn {

// None if the condition seems never to hold in this space.
std::optional<Case> draw_case_that(const Condition& applies, const Space& space, Random& random);

// Draws as the fuzzer does, and shrinks by the shrinker's steps. If `applies` is set, every value meets it.
rc::Gen<Case> cases(Space space, Condition applies = {});

// Prints the line, which is how RapidCheck and GoogleTest show a case.
std::ostream& operator<<(std::ostream& out, const Case& c);

}  // namespace diffdnn

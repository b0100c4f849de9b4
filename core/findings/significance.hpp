// How much a fact says about which bug a failure is.
#pragma once

#include <string_view>

#include "core/case/primitive.hpp"

namespace diffdnn {

enum class Significance : std::uint8_t {
  // A size, a tag, a mask. One bug shows under many of these.
  detail,
  // Often just one way to a bug that has others: groups, padding, threads.
  minor,
  // A feature with code of its own. Bugs that need different ones need different fixes.
  major,
};

// A major fact that a kernel either provides for or does not, whatever else the case has.
bool is_decisive(std::string_view fact);

Significance significance_of(std::string_view fact);
Facts only(Significance significance, Facts facts);

}  // namespace diffdnn

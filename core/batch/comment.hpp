// The comment that ends a line, and holds what benchdnn cannot express: "data=wide seed=7".
#pragma once

#include <string>
#include <string_view>

#include "core/case/case.hpp"

namespace diffdnn {

// Without the '#'. Prose is ignored. Throws InputError for a bad value, and for an unknown key in a comment
// that holds no prose.
void parse_comment(Case& c, std::string_view comment);
// Empty if every key has its default. Otherwise it starts with " #".
std::string print_comment(const Case& c);

}  // namespace diffdnn

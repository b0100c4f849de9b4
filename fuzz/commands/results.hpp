// The result of one case, as `run` prints it.
#pragma once

#include <string>
#include <string_view>

#include "core/case/result.hpp"

namespace diffdnn {

// Indented lines: each failure, then the implementations that pass, then what could not be checked.
std::string print_details(const Result& result, std::string_view indent);
// One object on one line, without the newline.
std::string print_json(std::string_view line, std::string_view library, const Result& result);

}  // namespace diffdnn

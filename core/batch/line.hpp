// A case as one line of text: a shell command for benchdnn, with a trailing comment for what benchdnn cannot
// express. parse_line(print_line(c)) == c. The parsers throw InputError.
#pragma once

#include <string>
#include <string_view>

#include "core/batch/settings.hpp"
#include "core/case/primitive.hpp"

namespace diffdnn {

// The line must hold exactly one case. `defaults` gives the ISA and the thread count where it has none.
Case parse_line(std::string_view line, const Environment& defaults = {});
std::string print_line(const Case& c);
// Only what follows the driver: the options that differ from their defaults, and the descriptor. Options are
// sticky in a batch file, so put --reset before each case there.
std::string print_arguments(const Case& c);

}  // namespace diffdnn

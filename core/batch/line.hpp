// A case as one line of text: a shell command for benchdnn, with a trailing comment for what benchdnn cannot
// express. parse_line(print_line(c)) == c. The parsers throw InputError.
#pragma once

#include <string>
#include <string_view>

#include "core/case/primitive.hpp"

namespace diffdnn {

// An option missing from `settings` takes its default.
Case build_case(const Primitive& primitive, const Settings& settings, std::string_view descriptor);
// The simplest descriptor, with benchdnn's default for every option.
Case default_case(const Primitive& primitive);

// `defaults` gives the ISA and the thread count where the line has none.
Case parse_line(std::string_view line, const Environment& defaults = {});
std::string print_line(const Case& c);

}  // namespace diffdnn

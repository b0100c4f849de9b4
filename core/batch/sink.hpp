// Where the readers send what they find.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/case/case.hpp"

namespace diffdnn {

// A position in the user's input. Lines and columns count from 1, and 0 means none.
struct Place {
  // Empty for the command line. It lasts only as long as the call that passes it.
  std::string_view file;
  std::size_t line = 0;
  std::size_t column = 0;
};

// "bugs.txt:12: column 8: " and then the cause.
std::string message_at(const Place& place, std::string_view cause);

// Each may throw, which ends the reading.
struct CaseSink {
  std::function<void(Case, const Place&)> on_case;
  // Gets a whole message, place included. Reading goes on with whatever the error does not spoil.
  std::function<void(const std::string&)> on_error;
  // The input is sound, but holds something that diffdnn has no driver for, such as an RNN in a log.
  std::function<void(const std::string&)> on_notice = on_error;
};

}  // namespace diffdnn

#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace diffdnn {

// The user's input is wrong. Programs exit with status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Nothing can be tested here: an unloadable library, a full disk. Programs exit with status 125.
struct SetupError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace diffdnn

#include "fuzz/commands/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "core/batch/reader.hpp"
#include "core/support/error.hpp"
#include "fuzz/options/choices.hpp"

namespace diffdnn {
namespace {

// Enough to see what is wrong; a file of the wrong kind would give one for each word.
constexpr std::uint64_t kMostMessages = 20;

}  // namespace

bool for_each_case(const std::vector<std::string>& arguments, const std::function<void(const Case&)>& use) {
  if (arguments.empty()) {
    refuse("no cases; give benchdnn's arguments, such as `--conv ic3ih5oc4kh3`, or a file, or `-`");
  }
  const std::string& first = arguments.front();
  if (first.starts_with("--") && !first.contains(' ') && std::ranges::none_of(arguments, is_driver_flag)) {
    refuse(
        "'{}' is neither a flag of this command nor a driver; see --help, and `diffdnn info` for the drivers",
        first);
  }
  std::uint64_t errors = 0;
  const auto tell = [](const std::string& message) {
    std::fflush(stdout);
    fmt::println(stderr, "diffdnn: {}", message);
  };
  const auto complain = [&](const std::string& message) {
    if (++errors <= kMostMessages) tell(message);
  };
  read_cases(arguments, inherited_environment(),
             {[&](const Case& c, const Place&) { use(c); }, complain, tell});
  if (errors > kMostMessages) fmt::println(stderr, "diffdnn: and {} more errors", errors - kMostMessages);
  return errors == 0;
}

int exit_status(bool failed, bool input_was_valid, bool tested) {
  if (failed) return kExitFailed;
  if (!input_was_valid) return kExitBadInput;
  return tested ? kExitPassed : kExitUntested;
}

}  // namespace diffdnn

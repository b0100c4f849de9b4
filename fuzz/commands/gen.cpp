#include <fmt/format.h>

#include <unordered_set>

#include "core/batch/line.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "fuzz/commands/commands.hpp"

namespace diffdnn {
namespace {

// This many repeats in a row mean that the space has run dry.
constexpr int kMostRepeats = 100'000;

}  // namespace

int gen_command(const GenOptions& options) {
  const Space space = parse_space(options.space);
  Random random(options.seed);
  std::unordered_set<std::uint64_t> seen;
  for (int repeats = 0; std::cmp_less(seen.size(), options.count);) {
    const std::string line = print_line(draw_case(space, random));
    // benchdnn ignores the comment, so a line must differ before it.
    if (seen.insert(stable_hash(std::string_view(line).substr(0, line.find(" # ")))).second) {
      fmt::println("{}", line);
      repeats = 0;
    } else if (++repeats == kMostRepeats) {
      refuse("--count {}: found only {} distinct cases; allow more drivers", options.count, seen.size());
    }
  }
  return kExitPassed;
}

}  // namespace diffdnn

#include "fuzz/campaign/libfuzzer.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

namespace diffdnn {
namespace {

constexpr std::size_t kLongestLine = 16'384;

// libFuzzer clears and scans every counter for each input, so there are few. It tells eight ranges of a
// counter's value apart, and each is a feature of its own.
constexpr auto kRanges = std::to_array<std::uint8_t>({1, 2, 3, 4, 8, 16, 32, 128});
constexpr std::size_t kCounters = kCorpusCapacity / kRanges.size();
alignas(64)
    [[gnu::used, gnu::section("__libfuzzer_extra_counters")]] std::array<std::uint8_t, kCounters> counters;

// libFuzzer's callbacks take no context.
FuzzTarget* active_target = nullptr;
bool proposed = false;
std::size_t features_used = 0;

std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::size_t deliver(const std::optional<std::string>& line, std::uint8_t* out, std::size_t room) {
  proposed = line && line->size() <= room;
  // An empty input would make libFuzzer ask again with the same parent.
  const std::string_view text = proposed ? std::string_view(*line) : "\n";
  std::ranges::copy(text, out);
  return text.size();
}

// A block's breakpoint fires once, so whatever a line finds is seen with that line alone. Features are
// therefore given out in first-hit order, one to a line: no two collide, as hashed ones would.
int test_one(const std::uint8_t* /*data*/, std::size_t /*size*/) {
  constexpr int kReject = -1;
  if (!std::exchange(proposed, false) || !active_target->test() || features_used == kCorpusCapacity)
    return kReject;
  counters[features_used % kCounters] = kRanges[features_used / kCounters];
  ++features_used;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {

int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const std::uint8_t*, std::size_t));

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned /*seed*/) {
  return deliver(active_target->propose(text_of(data, size), std::nullopt), data, room);
}

std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size, const std::uint8_t* other,
                                      std::size_t other_size, std::uint8_t* out, std::size_t room,
                                      unsigned /*seed*/) {
  return deliver(active_target->propose(text_of(data, size), text_of(other, other_size)), out, room);
}
}
// NOLINTEND(readability-identifier-naming)

void run_libfuzzer(FuzzTarget& target, std::uint32_t seed) {
  active_target = &target;
  std::vector<std::string> flags = {
      "diffdnn", "-seed=" + std::to_string(seed | 1), "-max_len=" + std::to_string(kLongestLine),
      "-len_control=0", "-mutate_depth=1", "-reduce_inputs=0",
      // The entropic schedule weighs features by how often they recur, which these never do. The plain one
      // favours later lines, and so rarer blocks.
      "-entropic=0",
      // Time, memory, signals and files are the supervisor's business.
      "-timeout=0", "-rss_limit_mb=0", "-report_slow_units=1000000", "-verbosity=0", "-detect_leaks=0"};
  for (const std::string signal :
       {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz", "usr1", "usr2"})
    flags.push_back("-handle_" + signal + "=0");

  std::vector<char*> arguments;
  arguments.reserve(flags.size());
  for (std::string& flag : flags) arguments.push_back(flag.data());
  int count = static_cast<int>(arguments.size());
  char** values = arguments.data();
  std::_Exit(LLVMFuzzerRunDriver(&count, &values, test_one));
}

}  // namespace diffdnn

// Reads each input as a file of lines, and as a command followed by its batch file. Every case that comes out
// must survive printing and parsing. No input can make it open a file.
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <sstream>

#include "core/batch/line.hpp"
#include "core/batch/transcript.hpp"

namespace diffdnn {
namespace {

// GCC only calls a hook in each basic block, where libFuzzer wants counters.
constexpr std::size_t kCounterCount = 1 << 17;
[[gnu::section("__libfuzzer_extra_counters"),
  gnu::used]] alignas(64) std::uint8_t counters[kCounterCount];  // NOLINT

struct Enough {};

void require_round_trip(const Case& c) {
  const std::string line = print_line(c);
  try {
    if (parse_line(line) == c) return;
    fmt::print(stderr, "parses to another case: {}\n", line);
  } catch (const InputError& error) {
    fmt::print(stderr, "does not parse: {}\n{}\n", line, error.what());
  }
  std::abort();
}

void read_as_batch(const std::string& input, const CaseSink& sink) {
  std::istringstream text(input);
  std::string first;
  std::getline(text, first);
  ShellCommand command;
  try {
    command = parse_command(shell_words(first), {});
  } catch (const InputError&) {
    return;
  }
  expand_batch_text(command, text, sink);
}

int test_one_input(const std::uint8_t* bytes, std::size_t size) {
  constexpr int kMostCases = 32;
  const std::string input(bytes, bytes + size);
  int cases = 0;
  const auto check = [&](const Case& c, const Place&) {
    require_round_trip(c);
    if (++cases == kMostCases) throw Enough{};
  };
  const CaseSink sink{check, [](const std::string&) {}};
  try {
    std::istringstream text(input);
    SeenProblems seen;
    read_transcript(text, "input", {}, sink, seen, 0);
    read_as_batch(input, sink);
  } catch (const Enough&) {
    return 0;
  }
  return 0;
}

}  // namespace
}  // namespace diffdnn

// NOLINTBEGIN: libFuzzer and the compiler fix these names.
extern "C" {
int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const std::uint8_t*, std::size_t));

[[gnu::no_sanitize_coverage, gnu::no_sanitize("address", "undefined")]] void
__wrap___sanitizer_cov_trace_pc() {
  ++diffdnn::counters[reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) / 4 %
                      diffdnn::kCounterCount];
}
// GCC also traces comparisons of floats, which libFuzzer does not know.
[[gnu::no_sanitize_coverage]] void __sanitizer_cov_trace_cmpf(float, float) {}
[[gnu::no_sanitize_coverage]] void __sanitizer_cov_trace_cmpd(double, double) {}
}
// NOLINTEND

int main(int argc, char** argv) { return LLVMFuzzerRunDriver(&argc, &argv, diffdnn::test_one_input); }

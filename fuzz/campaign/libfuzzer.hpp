// libFuzzer as a worker's loop. It keeps the corpus of lines and picks the parents; it writes no files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace diffdnn {

class FuzzTarget {
 public:
  virtual ~FuzzTarget() = default;

  // The next line to test, given a line of the corpus, and a second one when libFuzzer offers a crossover.
  // None asks for other parents. While the corpus is empty, a parent is some other text.
  virtual std::optional<std::string> propose(std::string_view parent,
                                             std::optional<std::string_view> other) = 0;
  // Tests the line last proposed, and says whether it joins the corpus.
  virtual bool test() = 0;
};

// The corpus can take this many lines. Any more are forgotten.
inline constexpr std::size_t kCorpusCapacity = 65'536;

// Only the target can end this, by ending the process.
[[noreturn]] void run_libfuzzer(FuzzTarget& target, std::uint32_t seed);

}  // namespace diffdnn

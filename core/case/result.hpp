// What checking a case gives.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case/data.hpp"

namespace diffdnn {

enum class Verdict : std::uint8_t { pass, fail, unsupported, skipped };
// Most serious first.
enum class Kind : std::uint8_t { wrong_result, stray_write, crash, hang, error, dirty_padding, stray_read };

inline constexpr auto kVerdictNames =
    std::to_array<std::string_view>({"pass", "fail", "unsupported", "skipped"});
inline constexpr auto kKindNames = std::to_array<std::string_view>(
    {"wrong-result", "stray-write", "crash", "hang", "error", "dirty-padding", "stray-read"});

// Where an output is wrong.
struct Mismatch {
  static constexpr std::size_t kMostListed = 4096;

  std::string tensor;
  Arg arg = 0;
  Dims dims;
  // Which of the case's runs, from 0.
  int run = 0;
  Dim count = 0;
  // The first kMostListed wrong elements, row-major; and the value of the very first.
  Dims elements;
  float got = 0;
  Range expected;
};

// One case on one implementation.
struct Check {
  // Empty if the library failed before naming one.
  std::string impl;
  // Its place in the library's order; 0 is the one that default dispatch takes.
  int position = 0;
  Verdict verdict = Verdict::pass;
  // Why it did not pass: "write 0 bytes past diff_bias".
  std::string reason;
  // These two are only for failures.
  Kind kind = Kind::wrong_result;
  std::optional<Mismatch> mismatch;
};

// One case on every implementation that was asked for. It fails if any check does.
struct Result {
  Verdict verdict = Verdict::unsupported;
  std::string reason;
  std::vector<Check> checks;
  // Over 90% of the outputs are equal, saturated or unchecked.
  bool vacuous = false;
  // The oracle's and the executor's together.
  double cpu_seconds = 0;

  const Check* first_failure() const {
    const auto found = std::ranges::find(checks, Verdict::fail, &Check::verdict);
    return found == checks.end() ? nullptr : &*found;
  }
};

// Whether this is one of oneDNN's own slow reference kernels.
bool is_reference_impl(std::string_view impl);
// The kernel families in a name, without ISAs: "brg_deconv:avx2+brgconv_strided:avx2" has "brg_deconv" and
// "brgconv_strided".
std::vector<std::string> families_of(std::string_view impl);

// In the reason for a crash in the library's own code, this leads the offset of the faulting instruction.
inline constexpr std::string_view kFaultSite = " at libdnnl+";

}  // namespace diffdnn

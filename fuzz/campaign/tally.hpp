#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/case/case.hpp"
#include "core/case/result.hpp"

namespace diffdnn {

using Counts = std::map<std::string, std::uint64_t>;

// What was checked. Tallies add up.
struct Tally {
  std::uint64_t cases = 0;
  // Of the cases: those that had a check, and those whose outputs said little.
  std::uint64_t checked = 0;
  std::uint64_t vacuous = 0;
  std::uint64_t unsupported = 0;

  std::uint64_t checks = 0;
  std::uint64_t optimized_checks = 0;
  std::uint64_t failures = 0;
  // Of the failures: those that did not happen again, and those that triage had no time for.
  std::uint64_t unconfirmed = 0;
  std::uint64_t unexamined = 0;

  // Triage included.
  double cpu_seconds = 0;
  double triage_seconds = 0;

  // Checks, by name. `depthwise_impls` counts only cases with a fused depthwise convolution.
  Counts impls;
  Counts depthwise_impls;
  Counts drivers;
  Counts isas;
  Counts types;
  // Cases, by reason.
  Counts skipped;

  // Leaves the times alone.
  void count(const Case& c, const Result& result);
  void count_skipped(const std::string& reason, std::uint64_t count = 1);
  Tally& operator+=(const Tally& other);
};

// Whether the implementation ran, and was judged.
inline bool was_made(const Check& check) {
  return check.verdict == Verdict::pass || check.verdict == Verdict::fail;
}

}  // namespace diffdnn

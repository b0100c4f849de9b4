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
  std::uint64_t checks = 0;
  std::uint64_t optimized_checks = 0;
  std::uint64_t failures = 0;
  std::uint64_t vacuous = 0;
  std::uint64_t unsupported = 0;
  // Cases that had at least one check.
  std::uint64_t checked = 0;
  double cpu_seconds = 0;
  // Checks, by name.
  Counts impls;
  Counts drivers;
  Counts isas;
  Counts types;
  // Cases, by reason.
  Counts skipped;

  // Leaves cpu_seconds alone.
  void count(const Case& c, const Result& result);
  Tally& operator+=(const Tally& other);
};

}  // namespace diffdnn

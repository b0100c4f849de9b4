// From a failure to findings: confirm it, shrink it, learn its trigger.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "core/check/checker.hpp"
#include "core/findings/finding.hpp"

namespace diffdnn {

struct TriageOptions {
  // Shrinking stops after this long, with the simplest failing case so far.
  std::chrono::duration<double> limit{10};
  // Polled between checks. Once it says so, examine() returns what it has.
  std::function<bool()> should_stop;
};

class Triage {
 public:
  // Use a checker without coverage. Both references outlive this.
  Triage(Checker& checker, Findings& findings, TriageOptions options = {})
      : checker_(&checker), findings_(&findings), options_(std::move(options)) {}

  // Puts the failure down to findings, old or new, counts a hit on each, and returns their indexes. None: it
  // did not fail again. `earlier` holds the cases that ran before it in its process, oldest first, in case
  // one of them is to blame. A failure that an old trigger fully explains costs a few checks; any other is
  // shrunk, which takes some hundreds.
  std::vector<std::size_t> examine(const Case& c, const Check& failure, std::span<const Case> earlier = {});

  // What earlier examinations leave for later ones.
  struct Memory {
    // A family and a minimal line, to its finding.
    std::map<std::string, std::size_t> minima;
    // How many failures were shrunk to each finding.
    std::map<std::size_t, std::uint64_t> shrinks;
  };

 private:
  Memory memory_;
  Checker* checker_;
  Findings* findings_;
  TriageOptions options_;
};

}  // namespace diffdnn

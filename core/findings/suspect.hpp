// One kernel family under examination: runs cases on it, and remembers the verdicts.
#pragma once

#include <string>
#include <unordered_map>

#include "core/check/checker.hpp"
#include "core/findings/trigger.hpp"

namespace diffdnn {

class Suspect {
 public:
  // The checker outlives this. `failure` names the family. With `dispatched`, only the implementation that
  // the library takes first counts.
  Suspect(Checker& checker, const Check& failure, bool dispatched = false);

  // The first failure in the family, if any. Not remembered.
  std::optional<Check> failure_of(const Case& c) const;
  const std::optional<Check>& remembered_failure(const Case& c) { return entry(c).failure; }
  bool fails(const Case& c) { return remembered_failure(c).has_value(); }
  // `passes` only if this very implementation ran: its siblings at other ISAs have other thresholds.
  Outcome outcome(const Case& c, std::string_view impl);

 private:
  struct Entry {
    std::optional<Check> failure;
    std::vector<std::string> passed;
  };
  Entry run(const Case& c) const;
  const Entry& entry(const Case& c);

  Checker* checker_;
  std::string family_;
  bool dispatched_;
  bool hangs_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace diffdnn

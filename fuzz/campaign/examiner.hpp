// A worker's failures: matched to findings where that is possible, and triaged as time allows.
#pragma once

#include <functional>
#include <string_view>

#include "core/findings/triage.hpp"
#include "fuzz/campaign/backlog.hpp"
#include "fuzz/campaign/link.hpp"

namespace diffdnn {

class Examiner {
 public:
  // Findings, hits and counts go into `update`, which outlives it. `heartbeat` is called between the checks
  // of an examination.
  Examiner(const std::filesystem::path& library, Findings findings, std::uint64_t seed, Update& update,
           std::function<void()> heartbeat);

  // The kernel families on which the case would only repeat a well-known fault. Now and then it leaves them
  // out. `facts` are the case's.
  std::vector<std::string> families_to_spare(const Case& c, const Facts& facts);
  // Returns whether no finding explains it.
  bool note(Failure failure);
  // Another worker's findings.
  void adopt(std::vector<Finding> findings);
  // Examines one failure, if one waits and triage is within its share of `cpu_seconds`. `announce` hears of
  // it first. Returns whether it did.
  bool examine_one(double cpu_seconds, const std::function<void(const Case&)>& announce);

  std::vector<std::string> waiting_lines() const;
  double executor_seconds() { return checker_.executor().cpu_seconds(); }

 private:
  void count_hit(std::size_t index);
  void explain_backlog();

  Checker checker_;
  Findings findings_;
  Triage triage_;
  Backlog backlog_;
  Random random_;
  Update* update_;
  double seconds_ = 0;
  // The unexplained line under examination.
  std::optional<std::string> current_;
};

}  // namespace diffdnn

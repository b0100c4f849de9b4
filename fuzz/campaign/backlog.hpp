// The failures that wait for triage.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/findings/finding.hpp"

namespace diffdnn {

struct Failure {
  Case failing;
  Check check;
  // What ran before it in its process, oldest first.
  std::vector<Case> earlier;
  double cpu_seconds = 0;
  // Set if a finding explains it, and it is examined only in case a second bug hides behind that one.
  std::optional<std::size_t> explained_by;
};

// Failures that look alike share a short queue, and the queue that has had the least triage goes first. So a
// common or a flaky bug cannot crowd out a rare one.
class Backlog {
 public:
  // Returns the failure that there was no room for, if any: the costliest of its queue.
  std::optional<Failure> add(Failure failure);
  // The cheapest failure of the queue that goes first.
  std::optional<Failure> take();
  void charge(const Failure& failure, double seconds);
  // Removes the unexplained failures that a finding now explains, and returns that finding for each.
  std::vector<std::size_t> remove_explained(const Findings& findings);

  // Whether some sort of unexplained failure has never been examined.
  bool has_unseen() const;
  // One unexplained line from each queue.
  std::vector<std::string> waiting_lines() const;

 private:
  struct Queue {
    // Cheapest last.
    std::vector<Failure> failures;
    double seconds = 0;
  };

  Queue& queue_of(const Failure& failure);

  std::map<std::string, Queue> queues_;
};

}  // namespace diffdnn

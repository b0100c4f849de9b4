// What a property can do: run cases on data of its choosing, and say what must hold of the results.
#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "core/check/checker.hpp"
#include "properties/tensors.hpp"

namespace diffdnn {

// One execution, on the implementation that the library dispatches.
struct Run {
  Case c;
  Plan plan;
  std::string impl;
  Tensors inputs;
  Tensors outputs;
};

struct Blame {
  Case c;
  std::string impl;
  // How it faulted or left the reference. Empty if it did neither, and only disagrees with another run.
  std::string fault;
};

// These two end a property's check. Its author need not catch them.
struct Inapplicable {
  std::string reason;
};
struct Violation {
  std::string reason;
  std::vector<Blame> blames;
  // The cases that ran to their end, in order, each with its implementation.
  std::vector<std::pair<Case, std::string>> ran;
};

// How far apart two correct results may lie, for each output element: infinity if nothing is promised. This
// costs a run of the reference, but takes from it only the width of each range, not where it lies.
Tensors leeway_of(const Run& run);

// Serves one check of one property. A case that the library refuses is Inapplicable, and a crash, a hang or a
// stray access is a Violation.
class Lab {
 public:
  explicit Lab(Checker& checker) : checker_(&checker) {}

  // Inputs that are not given are filled as `diffdnn run` would. The result lives as long as the lab.
  const Run& run(const Case& c, const Tensors& given = {});
  // The same, but null if the case is refused or faults.
  const Run* try_run(const Case& c, const Tensors& given = {});
  // Executes one primitive Environment::runs times, always on the same inputs.
  std::vector<const Run*> run_repeatedly(const Case& c, const Tensors& given = {});
  // The next run gets a new process, and so an empty primitive cache.
  void restart() { checker_->executor().refresh(); }
  // A lab on the same processes, whose violations name only its own runs.
  Lab another() const { return Lab(*checker_); }

  // Each of `outputs` equals that output of the run. Only if one does not is the run's leeway worked out.
  void expect_same(const Run& run, const Tensors& outputs) const;
  void expect_same_bits(const Run& run, const Tensors& outputs) const;
  // Every implementation of the case agrees with the reference.
  void expect_reference(const Case& c);
  // A Violation that blames the runs which leave the reference, or every run if none does.
  [[noreturn]] void fail(std::string reason) const;

 private:
  [[noreturn]] void stop(const Case& c, const Check& check) const;
  Violation violation(std::string reason, std::vector<Blame> blames) const;

  Checker* checker_;
  std::deque<Run> runs_;
};

}  // namespace diffdnn

// The handle to the processes that run oneDNN. This process never loads the library.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/case/result.hpp"
#include "core/execute/library.hpp"

namespace diffdnn {

// Walks the implementations of one case at a time:
//   for (executor.open(c, plan); executor.impl(); executor.next()) { fill executor.data(); executor.run(); }
// A process that faults is replaced, and the walk goes on with the next implementation.
// Make it before starting threads, since it forks.
class Executor {
 public:
  // Throws SetupError if the library cannot be loaded.
  explicit Executor(const LibraryOptions& options);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  const LibraryInfo& library() const;

  // `plan` is make_plan(c), and outlives the walk. `patience` scales the time limit of each step.
  void open(const Case& c, const Plan& plan, double patience = 1);
  // The implementation that the walk stands on; none at the end.
  const std::optional<std::string>& impl() const;
  void next();
  // Why the walk ended, if not simply for want of implementations: a refusal, or a fault while choosing one.
  const std::optional<Check>& interruption() const;

  // The tensors of one run, shared with the executor. Inputs stay until the next open().
  Data data(int run) const;
  // Creates the primitive, and executes it on the first `runs` sets of data. It passes if memory is as it
  // should be; judging the outputs is up to the caller.
  Check run(int runs);

  // Ends the executor processes, so that the next case starts in a fresh one.
  void refresh();
  // Used by executors so far.
  double cpu_seconds() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace diffdnn

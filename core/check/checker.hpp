// Joins the oracle and the executor: a case goes in, and a verdict on each implementation comes out.
#pragma once

#include <functional>
#include <string_view>

#include "core/execute/executor.hpp"

namespace diffdnn {

struct CheckOptions {
  // Only the first implementation that the case's own filter accepts, as benchdnn does.
  bool first_only = false;
  // If set, an implementation that it refuses is passed over and gets no check.
  std::function<bool(std::string_view impl, int position)> wanted;
  bool stop_at_failure = false;
  // Scales the time after which an implementation counts as hung.
  double patience = 1;
};

class Checker {
 public:
  // Throws SetupError if the library cannot be loaded. Make it before starting threads, since it forks.
  explicit Checker(const LibraryOptions& options = {}) : executor_(options) {}

  Result check(const Case& c, const CheckOptions& options = {});

  const LibraryInfo& library() const { return executor_.library(); }
  Executor& executor() { return executor_; }

 private:
  Executor executor_;
};

}  // namespace diffdnn

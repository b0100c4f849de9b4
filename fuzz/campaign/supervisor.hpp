// Runs the workers of a campaign. It alone writes files, so a worker may die at any moment.
#pragma once

#include <string>
#include <vector>

#include "fuzz/campaign/console.hpp"
#include "fuzz/campaign/folder.hpp"
#include "fuzz/campaign/scope.hpp"

namespace diffdnn {

struct Campaign {
  Scope scope;
  // With a coverage.
  LibraryOptions library;
  int jobs = 1;
  // Limits: for each worker with its executors, and for this command.
  double memory_mb = 0;
  double cpu_seconds = 0;
  // wall_seconds() when the command began.
  double start = 0;
  std::vector<std::string> starting_lines;
  Findings known;
  std::vector<Finding> fixed;
};

// Adds to `run`, which is in `record`, until its time is up or a signal says stop, and saves as it goes.
// Throws SetupError.
void supervise(Campaign campaign, Record& record, Run& run, const OutFolder& folder, Console& console);

}  // namespace diffdnn

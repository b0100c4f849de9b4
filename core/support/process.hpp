#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace diffdnn {

struct ProcessResult {
  // As a shell gives it: 128 + N after signal N, and 127 if the program could not be started.
  int status = 0;
  std::string out;
  std::string err;
};

// Runs a program, found on PATH, to its end. SIGALRM ends it after `limit`. Throws SetupError.
ProcessResult run_process(const std::vector<std::string>& command, std::string_view input = {},
                          std::chrono::seconds limit = std::chrono::minutes(5));

}  // namespace diffdnn

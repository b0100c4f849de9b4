// A worker process: libFuzzer's loop around a checker, with triage between cases.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/execute/cores.hpp"
#include "fuzz/campaign/board.hpp"
#include "fuzz/campaign/link.hpp"
#include "fuzz/campaign/scope.hpp"

namespace diffdnn {

struct Assignment {
  const Scope* scope = nullptr;
  // With the campaign's coverage.
  LibraryOptions library;
  std::uint64_t seed = 0;
  Findings findings;
  // Lines to check before long.
  std::vector<std::string> starting_lines;
  // Seeds that the campaign has already run, latest first. They join the corpus without running again.
  std::vector<Seed> corpus;
  // The cores that it keeps to most of the time.
  Cores home = {};
};

// Ends the process when the board says stop, or when its corpus is full.
[[noreturn]] void work(Assignment assignment, Board& board, Link& link);

}  // namespace diffdnn

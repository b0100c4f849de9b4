#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace diffdnn {

// Memory that the supervisor shares with one worker. It tells what the worker was doing when it died.
struct Board {
  std::atomic<bool> stop = false;
  // How many of its starting lines the worker has taken.
  std::atomic<std::size_t> lines_taken = 0;
  // The line being checked or examined, cut short if need be. Ends in a zero.
  std::array<char, 2048> line = {};
};

}  // namespace diffdnn

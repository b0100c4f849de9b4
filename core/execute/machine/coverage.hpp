// Which basic blocks of the unmodified library have run. Each block starts with a breakpoint that its first
// hit removes, for every process that shares the Coverage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/execute/machine/image.hpp"

namespace diffdnn {

// The block's address in the library's file: the same in every process and on every machine.
using Block = std::uint32_t;

struct BlockCount {
  std::size_t all = 0;
  // Symbols tell which functions are reorders, so in a stripped library this equals `all`.
  std::size_t outside_reorders = 0;
};

// Make it before the Executors that report to it, and before forking workers that are to share it. All must
// load the same library. Killing any of the processes leaves it sound.
class Coverage {
 public:
  // `already_hit` resumes: those blocks count as hit and are never new. Any that the library lacks are
  // dropped.
  explicit Coverage(std::vector<Block> already_hit = {});
  Coverage(const Coverage&) = delete;
  Coverage& operator=(const Coverage&) = delete;
  ~Coverage();

  // A forked worker calls this before it makes its Executor, so that take_new() leaves out the other workers.
  void join();

  // For the process that has loaded the library and called nothing in it. Its forks report too. The first
  // caller finds the blocks; others wait for it. Throws SetupError.
  void arm(const Image& image);

  // These are zero or empty until some process has armed it.
  BlockCount blocks() const;
  BlockCount hit() const;
  // A hash of the library's blocks. Blocks from two sources may be merged if their fingerprints are equal.
  std::uint64_t fingerprint() const;
  // Every block hit by any worker, in first-hit order, without the first `skip`.
  std::vector<Block> hit_blocks(std::size_t skip = 0) const;
  // The blocks that this worker's executors were the first to hit since the last call, in first-hit order.
  std::vector<Block> take_new();
  bool is_in_reorder(Block block) const;

  struct Shared;

 private:
  Shared* shared_;
  std::vector<Block> already_hit_;
  std::uint16_t worker_ = 0;
  // How far take_new() has read the log of hits.
  std::size_t taken_ = 0;
};

}  // namespace diffdnn

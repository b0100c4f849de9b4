// Everything that a campaign has learnt, as a value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/execute/library.hpp"
#include "core/execute/machine/coverage.hpp"
#include "core/findings/finding.hpp"
#include "core/findings/host.hpp"
#include "fuzz/campaign/tally.hpp"

namespace diffdnn {

// Shard `index` of `count`, from 1. A campaign that is not sharded has a count of 0.
struct Shard {
  int index = 0;
  int count = 0;

  auto operator<=>(const Shard&) const = default;
};

// "K/N". Schedulers count from 0 or from 1, so 0/N is another name for N/N. Throws InputError.
Shard parse_shard(std::string_view text);
std::string print_shard(const Shard& shard);

// The totals of a run at one moment.
struct Sample {
  double seconds = 0;
  double cpu_seconds = 0;
  std::uint64_t cases = 0;
  std::uint64_t checks = 0;
  std::uint64_t blocks = 0;
  std::uint64_t findings = 0;
  // The proportional set size of all its processes.
  double memory_mb = 0;
};

// A passing case that was the first to reach these blocks, which are sorted.
struct Seed {
  std::string line;
  std::vector<Block> blocks;
  double cpu_seconds = 0;
};

// The work of `diffdnn fuzz` in one folder, however often it was resumed.
struct Run {
  std::string id;
  Shard shard;
  Host host;
  std::uint64_t seed = 0;
  // The text of --impl.
  std::string aim;
  // Wall time: spent in all, asked for by the last command, and still owed to it.
  double seconds = 0;
  double seconds_asked = 0;
  double seconds_left = 0;
  std::uint64_t worker_restarts = 0;
  Tally tally;
  std::vector<Sample> timeline;
  std::vector<Finding> findings;
  // Failing lines that no finding explains, and that triage has not reached.
  std::vector<std::string> waiting;
};

struct Record {
  LibraryInfo library;
  // Coverage::fingerprint().
  std::uint64_t fingerprint = 0;
  std::uint64_t library_blocks = 0;
  // The run that `diffdnn fuzz` resumes. Empty in a record that only merges others.
  std::string own_run;
  std::vector<Run> runs;
  std::vector<Seed> seeds;
  // Those hit, sorted. The second are among the first.
  std::vector<Block> blocks;
  std::vector<Block> reorder_blocks;
  // The library's JIT generators and implementations that never ran, sorted. A stripped library names none.
  std::vector<std::string> unreached;
};

// Both are sorted, and `blocks` stays so.
void unite(std::vector<Block>& blocks, const std::vector<Block>& more);

// Both must be of one build of the library. A run that is in both counts once, at its later state, so merging
// is idempotent. A seed stays only if it reaches a block that the seeds before it do not.
void merge(Record& record, Record other);

Tally total_tally(const Record& record);
// One for each bug, in the order of ranks_before.
std::vector<Finding> distinct_findings(const Record& record);
std::size_t count_with(const std::vector<Finding>& findings, Status status);
std::vector<Shard> missing_shards(const Record& record);

}  // namespace diffdnn

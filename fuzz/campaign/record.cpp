#include "fuzz/campaign/record.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr int kMostShards = 100'000;

void add_seeds(std::vector<Seed>& seeds, std::vector<Seed> more) {
  std::unordered_set<Block> reached;
  const auto adds_blocks = [&](const Seed& seed) {
    const std::size_t before = reached.size();
    reached.insert(seed.blocks.begin(), seed.blocks.end());
    return reached.size() > before;
  };
  for (const Seed& seed : seeds) adds_blocks(seed);
  for (Seed& seed : more)
    if (adds_blocks(seed)) seeds.push_back(std::move(seed));
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const auto fields = split(text, '/');
  if (fields.size() != 2) refuse("--shard {}: expected K/N, such as 2/4", text);
  const auto count = static_cast<int>(parse_integer(fields[1], "the number of shards", 1, kMostShards));
  const auto index = static_cast<int>(parse_integer(fields[0], "the shard's number", 0, count));
  return {index == 0 ? count : index, count};
}

std::string print_shard(const Shard& shard) { return fmt::format("{}/{}", shard.index, shard.count); }

void unite(std::vector<Block>& blocks, const std::vector<Block>& more) {
  std::vector<Block> both;
  std::ranges::set_union(blocks, more, std::back_inserter(both));
  blocks = std::move(both);
}

void merge(Record& record, Record other) {
  if (record.runs.empty()) {
    record = std::move(other);
    record.own_run.clear();
    return;
  }
  for (Run& run : other.runs) {
    const auto same = std::ranges::find(record.runs, run.id, &Run::id);
    if (same == record.runs.end()) {
      record.runs.push_back(std::move(run));
    } else if (run.seconds >= same->seconds) {
      *same = std::move(run);
    }
  }
  std::ranges::sort(record.runs, {}, [](const Run& run) { return std::tie(run.shard, run.id); });
  add_seeds(record.seeds, std::move(other.seeds));
  unite(record.blocks, other.blocks);
  unite(record.reorder_blocks, other.reorder_blocks);
  std::erase_if(record.unreached, [&](const std::string& kernel) {
    return !std::ranges::binary_search(other.unreached, kernel);
  });
}

Tally total_tally(const Record& record) {
  Tally total;
  for (const Run& run : record.runs) total += run.tally;
  return total;
}

std::vector<Finding> distinct_findings(const Record& record) {
  Findings findings;
  // A bug that fails anywhere is not fixed, and the first entry decides the status.
  for (const Status status : {Status::known, Status::fresh, Status::fixed})
    for (const Run& run : record.runs)
      for (const Finding& finding : run.findings)
        if (finding.status == status) findings.merge(finding);
  std::vector<Finding> ranked = findings.all();
  std::ranges::stable_sort(ranked, ranks_before);
  return ranked;
}

std::size_t count_with(const std::vector<Finding>& findings, Status status) {
  return std::ranges::count(findings, status, &Finding::status);
}

std::vector<Shard> missing_shards(const Record& record) {
  std::set<int> counts;
  for (const Run& run : record.runs) counts.insert(run.shard.count);
  std::set<Shard> missing;
  for (const int count : counts)
    for (int index = 1; index <= count; ++index) missing.insert({index, count});
  for (const Run& run : record.runs) missing.erase(run.shard);
  return {missing.begin(), missing.end()};
}

}  // namespace diffdnn

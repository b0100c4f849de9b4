#include "fuzz/campaign/codec.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

#include "core/batch/line.hpp"
#include "core/findings/benchdnn.hpp"
#include "core/findings/json.hpp"
#include "core/findings/stored.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

// Sorted blocks are stored as the gaps between them, which takes a third of the space.
template <>
struct nlohmann::adl_serializer<std::vector<diffdnn::Block>> {
  static void to_json(json& gaps, const std::vector<diffdnn::Block>& blocks) {
    std::vector<std::int64_t> values(blocks.size());
    std::adjacent_difference(blocks.begin(), blocks.end(), values.begin());
    gaps = values;
  }
  static void from_json(const json& gaps, std::vector<diffdnn::Block>& blocks) {
    const auto values = gaps.get<std::vector<std::int64_t>>();
    blocks.resize(values.size());
    std::partial_sum(values.begin(), values.end(), blocks.begin());
  }
};

namespace diffdnn {

using Json = nlohmann::json;

// NOLINTBEGIN(modernize-type-traits): inside nlohmann's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, cases, checked, vacuous, unsupported, checks, optimized_checks,
                                   failures, unconfirmed, unexamined, cpu_seconds, triage_seconds, impls,
                                   depthwise_impls, drivers, isas, types, skipped)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, seconds, cpu_seconds, cases, checks, blocks, findings, memory_mb)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Seed, line, blocks, cpu_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, id, shard, host, seed, aim, seconds, seconds_asked, seconds_left,
                                   worker_restarts, tally, timeline, findings, waiting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, library, fingerprint, library_blocks, own_run, runs, seeds, blocks,
                                   reorder_blocks, unreached)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Update, tally, seeds, findings, hits, waiting, error)
// NOLINTEND(modernize-type-traits)

namespace {

// Paths and the library's names need not be valid UTF-8.
std::string text_of(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json summarize(const Finding& finding) {
  return {{"id", finding.id},
          {"status", name_in(kStatusNames, finding.status)},
          {"kind", name_in(kKindNames, finding.check.kind)},
          {"impl", finding.check.impl},
          {"line", benchdnn_line(finding)},
          {"hits", finding.hits},
          {"reason", finding.check.reason},
          {"trigger", describe(finding.trigger)}};
}

Json summarize(const Run& run) {
  return {{"shard", run.shard.count == 0 ? "" : print_shard(run.shard)},
          {"cpu", run.host.cpu},
          {"seed", run.seed},
          {"seconds", run.seconds},
          {"seconds_left", run.seconds_left},
          {"checks", run.tally.checks},
          {"worker_restarts", run.worker_restarts},
          {"waiting", run.waiting},
          {"timeline", run.timeline}};
}

}  // namespace

std::string encode(const Record& record) {
  Json json = record;
  json["format"] = kCampaignFormat;
  return text_of(json);
}

Record decode_record(std::string_view text) {
  try {
    const Json json = Json::parse(text);
    require_known_format(json.at("format"), kCampaignFormat);
    return json;
  } catch (const Json::exception& error) {
    refuse("it is damaged ({}); move it away to start afresh", error.what());
  }
}

std::string encode(const Update& update) { return text_of(update); }
Update decode_update(std::string_view text) { return Json::parse(text); }

std::string encode_summary(const Record& record, const std::vector<Finding>& findings) {
  Json json = total_tally(record);
  json.update({{"format", kCampaignFormat},
               {"library", record.library},
               {"blocks", record.blocks.size()},
               {"blocks_outside_reorders", record.blocks.size() - record.reorder_blocks.size()},
               {"library_blocks", record.library_blocks},
               {"seeds", record.seeds.size()},
               {"unreached", record.unreached},
               {"findings", Json::array()},
               {"runs", Json::array()},
               {"missing_shards", Json::array()}});
  for (const Finding& finding : findings) json["findings"].push_back(summarize(finding));
  for (const Run& run : record.runs) json["runs"].push_back(summarize(run));
  for (const Shard& shard : missing_shards(record)) json["missing_shards"].push_back(print_shard(shard));
  return text_of(json, 1) + '\n';
}

}  // namespace diffdnn

#include "fuzz/campaign/page.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <inja/inja.hpp>
#include <ranges>

#include "core/batch/line.hpp"
#include "core/findings/benchdnn.hpp"
#include "core/findings/wording.hpp"
#include "core/support/text.hpp"
#include "fuzz/campaign/console.hpp"
#include "fuzz/campaign/picture.hpp"

namespace diffdnn {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kTemplate =
#include "page.html.inc"
    ;

std::string grouped(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }
std::string percent(double part, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
}

Json picture_data(const Mismatch& mismatch) {
  constexpr Dim kLargestCell = 18;
  constexpr Dim kWidth = 576;
  const Picture picture = picture_of(mismatch);
  const Dim cell = std::min(kLargestCell, kWidth / std::max(picture.columns, 2 * picture.rows));
  return {{"rows", picture.rows},   {"columns", picture.columns}, {"width", cell * picture.columns},
          {"wrong", picture.wrong}, {"caption", picture.caption}, {"height", cell * picture.rows}};
}

Json finding_data(const Finding& finding) {
  // Only triage finds out the reach, and a known bug may have had none.
  const bool examined = finding.attempts > 0;
  return {{"id", finding.id},
          {"status", name_in(kStatusNames, finding.status)},
          {"kind", name_in(kKindNames, finding.check.kind)},
          {"driver", finding.minimal.primitive->name},
          {"impl", kernel_name(finding.check)},
          {"hits", grouped(finding.hits)},
          {"reason", finding.check.reason},
          {"trigger", describe(finding.trigger)},
          {"reach", examined ? describe_reach(finding) : ""},
          {"emulated", found_by_emulation(finding)},
          {"culprit", finding.culprit ? print_line(*finding.culprit) : ""},
          {"line", benchdnn_line(finding)},
          {"picture", finding.check.mismatch ? picture_data(*finding.check.mismatch) : Json()}};
}

Json finding_groups(const std::vector<Finding>& findings) {
  constexpr auto kTitles =
      std::to_array<std::string_view>({"New findings", "New findings that only next_impl reaches",
                                       "Known bugs", "Known bugs that are fixed here"});
  Json groups = Json::array();
  for (const std::string_view title : kTitles)
    groups.push_back({{"title", title}, {"findings", Json::array()}});
  for (const Finding& finding : findings) {
    const std::size_t group = finding.status == Status::fresh ? finding.dispatched_on.empty()
                                                              : 1 + static_cast<std::size_t>(finding.status);
    groups[group]["findings"].push_back(finding_data(finding));
  }
  return groups;
}

Json table_data(std::string_view title, const Counts& counts) {
  std::vector<std::pair<std::string, std::uint64_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& entry) { return entry.second; });
  Json rows = Json::array();
  for (const auto& [name, count] : ranked)
    rows.push_back(
        {{"name", name}, {"count", grouped(count)}, {"share", percent(count, ranked.front().second)}});
  return {{"title", title}, {"rows", rows}};
}

// A curve for each run, in a box of 100 by 100.
Json chart_data(const Record& record) {
  double seconds = 0;
  std::uint64_t blocks = 1;
  for (const Run& run : record.runs) {
    if (run.timeline.empty()) continue;
    seconds = std::max(seconds, run.timeline.back().seconds);
    blocks = std::max(blocks, run.timeline.back().blocks);
  }
  if (seconds == 0) return {};
  Json curves = Json::array();
  for (const Run& run : record.runs) {
    std::string points = "0,100";
    for (const Sample& sample : run.timeline)
      points +=
          fmt::format(" {:.2f},{:.2f}", 100 * sample.seconds / seconds, 100 - 100.0 * sample.blocks / blocks);
    curves.push_back(points);
  }
  return {{"curves", curves}, {"blocks", grouped(blocks)}, {"time", print_duration(seconds)}};
}

Json run_data(const Run& run) {
  return {{"shard", run.shard.count > 0 ? print_shard(run.shard) : "-"},
          {"cpu", run.host.cpu},
          {"seed", run.seed},
          {"aim", run.aim},
          {"time", print_duration(run.seconds)},
          {"left", run.seconds_left > 0 ? print_duration(run.seconds_left) : ""},
          {"checks", grouped(run.tally.checks)},
          {"restarts", run.worker_restarts}};
}

}  // namespace

std::string render_page(const Record& record, const std::vector<Finding>& findings) {
  const Tally tally = total_tally(record);
  Json data = {
      {"version", record.library.version},
      {"library", record.library.path.string()},
      {"threading", record.library.threading},
      {"fresh", count_with(findings, Status::fresh)},
      {"known", count_with(findings, Status::known)},
      {"fixed", count_with(findings, Status::fixed)},
      {"cases", grouped(tally.cases)},
      {"checks", grouped(tally.checks)},
      {"optimized", percent(tally.optimized_checks, tally.checks)},
      {"vacuous", percent(tally.vacuous, tally.checked)},
      {"unsupported", percent(tally.unsupported, tally.cases)},
      {"failures", grouped(tally.failures)},
      {"unconfirmed", grouped(tally.unconfirmed)},
      {"unexamined", grouped(tally.unexamined)},
      {"cpu_time", print_duration(tally.cpu_seconds)},
      {"blocks", grouped(record.blocks.size())},
      {"library_blocks", grouped(record.library_blocks)},
      {"groups", finding_groups(findings)},
      {"chart", chart_data(record)},
      {"tables", Json::array({table_data("Driver", tally.drivers), table_data("ISA cap", tally.isas),
                              table_data("Data type", tally.types)})},
      {"impls", table_data("Implementation", tally.impls)},
      {"skipped", table_data("Reason", tally.skipped)},
      {"unreached", record.unreached},
      {"missing",
       fmt::format("{}", fmt::join(missing_shards(record) | std::views::transform(print_shard), ", "))},
      {"runs", Json::array()},
      {"waiting", Json::array()}};
  // A shard's own report knows nothing of the others.
  if (!record.own_run.empty()) data["missing"] = "";
  for (const Run& run : record.runs) {
    data["runs"].push_back(run_data(run));
    for (const std::string& line : run.waiting) data["waiting"].push_back(line);
  }

  inja::Environment environment;
  environment.set_html_autoescape(true);
  environment.set_trim_blocks(true);
  environment.include_template(
      "counts", environment.parse(
                    "<table class=\"counts\"><thead><tr><th>{{ table.title }}<th colspan=\"2\">Count<tbody>"
                    "{% for row in table.rows %}<tr><td>{{ row.name }}<td>{{ row.count }}"
                    "<td><div style=\"width:{{ row.share }}\"></div>{% endfor %}</table>"));
  return environment.render(kTemplate, data);
}

}  // namespace diffdnn

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "core/batch/line.hpp"
#include "core/findings/benchdnn.hpp"
#include "core/findings/corpus.hpp"
#include "core/findings/folder.hpp"
#include "core/findings/triage.hpp"
#include "core/findings/wording.hpp"
#include "fuzz/campaign/folder.hpp"
#include "fuzz/commands/cases.hpp"
#include "fuzz/commands/commands.hpp"

namespace diffdnn {
namespace {

// Triage starts without the corpus, so that the user's own case is shrunk and confirmed on this machine. The
// corpus then only names the bugs that it knows.
std::vector<Finding> named_by(const Findings& known, const Findings& found) {
  std::vector<Finding> findings;
  for (Finding finding : found.all()) {
    const auto twin =
        std::ranges::find_if(known.all(), [&](const Finding& bug) { return same_bug(bug, finding); });
    if (twin != known.all().end()) {
      finding.id = twin->id;
      finding.status = Status::known;
    }
    if (const auto earlier = std::ranges::find(findings, finding.id, &Finding::id);
        earlier != findings.end()) {
      earlier->hits += finding.hits;
    } else {
      findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(findings, ranks_before);
  return findings;
}

void print_findings(const ShrinkOptions& options, const LibraryInfo& library,
                    std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    fmt::print("{}", print_finding(finding));
    Sighting sighting{.finding = finding, .library = library};
    if (!options.benchdnn.empty()) {
      sighting.benchdnn = replay_in_benchdnn(options.benchdnn, library, finding);
      fmt::println("  {:<9}{}", "replay", describe_replay(sighting));
    }
    if (!options.out.empty()) write_finding(options.out, sighting);
    fmt::println("");
  }
}

}  // namespace

int shrink_command(const ShrinkOptions& options) {
  const std::vector<KnownBug> bugs = load_known_bugs(corpus_folder(options.corpus));
  if (!options.out.empty()) {
    require_own_folder(options.out);
    if (!campaign_folders(options.out).empty())
      refuse("--out {}: it holds a campaign, whose report this would replace; give another folder",
             options.out.string());
  }
  Checker checker({.path = options.library});
  const LibraryInfo& library = checker.library();
  if (!options.benchdnn.empty()) require_benchdnn(options.benchdnn, library);

  Findings found;
  Triage triage(checker, found, {.limit = std::chrono::duration<double>(options.limit_seconds)});
  Tally tally;
  std::uint64_t failed = 0;
  bool tested = false;
  const bool valid = for_each_case(options.cases, [&](const Case& c) {
    const Result result = checker.check(c, {.first_only = options.first_impl});
    tally.count(c, result);
    tested |= result.verdict == Verdict::pass;
    failed += result.verdict == Verdict::fail ? 1 : 0;
    for (const Check& check : result.checks) {
      if (check.verdict != Verdict::fail || !triage.examine(c, check).empty()) continue;
      fmt::println("did not fail again: {}\n  {} failed once, {}\n", print_line(c), kernel_name(check),
                   describe_failure(check));
    }
  });
  tally.cpu_seconds = checker.executor().cpu_seconds() + static_cast<double>(std::clock()) / CLOCKS_PER_SEC;

  const std::vector<Finding> findings = named_by(expected_findings(bugs, library.version), found);
  if (!options.out.empty()) write_results(options.out, library, tally, findings);
  print_findings(options, library, findings);
  fmt::println("oneDNN {}: {} of {} cases fail, {} could not be checked; findings: {}", library.version,
               failed, tally.cases, tally.cases - tally.checked, findings.size());
  if (!options.out.empty()) fmt::println("Report: {}", (options.out / "report.html").string());
  for (const Finding& finding : findings) fmt::println("{}", benchdnn_line(finding));
  return exit_status(failed > 0, valid, tested);
}

}  // namespace diffdnn

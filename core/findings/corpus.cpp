#include "core/findings/corpus.hpp"

#include <algorithm>

#include "core/findings/wording.hpp"
#include "core/support/files.hpp"

namespace diffdnn {
namespace {

// A race need not show at once.
constexpr int kProbeAttempts = 3;

Probe conclude(Presence presence, std::string reason) {
  const Verdict verdict = presence == Presence::fixed ? Verdict::pass : Verdict::skipped;
  return {presence, {.verdict = verdict, .reason = std::move(reason)}};
}

Probe probe_once(Checker& checker, const KnownBug& bug) {
  const Finding& finding = bug.finding;
  const std::string& recorded = finding.check.impl;
  const auto is_kin = [&](std::string_view impl) { return families_of(impl) == families_of(recorded); };
  checker.executor().refresh();
  if (finding.culprit) checker.check(*finding.culprit);
  bool walked = false;
  const auto wanted = [&](std::string_view impl, int) {
    walked = true;
    return is_kin(impl);
  };
  const Result result = checker.check(finding.minimal, {.wanted = wanted});

  for (const Check& check : result.checks) {
    if (check.verdict == Verdict::fail && is_kin(check.impl)) return {Presence::fails, check};
  }
  if (const auto ran = std::ranges::find(result.checks, recorded, &Check::impl); ran != result.checks.end()) {
    if (ran->verdict == Verdict::pass) return conclude(Presence::fixed, recorded + " passes");
    if (ran->verdict == Verdict::skipped) return conclude(Presence::cannot_run, ran->reason);
  }
  if (const Check* other = result.first_failure()) {
    return conclude(Presence::cannot_run, "another failure comes first: " + describe_failure(*other));
  }
  if (result.verdict == Verdict::skipped && !walked) return conclude(Presence::cannot_run, result.reason);
  if (!same_cpu(bug.host, this_host())) {
    return conclude(Presence::cannot_run, "this CPU does not reach " + (recorded.empty() ? "it" : recorded));
  }
  return conclude(Presence::fixed,
                  recorded.empty() ? "creation no longer fails" : recorded + " is not offered");
}

}  // namespace

std::vector<KnownBug> load_known_bugs(const std::filesystem::path& corpus) {
  std::vector<KnownBug> bugs;
  if (corpus.empty() || !std::filesystem::is_directory(corpus / "bugs")) return bugs;
  for (const auto& entry : std::filesystem::directory_iterator(corpus / "bugs")) {
    if (entry.path().extension() == ".txt") bugs.push_back(parse_known_bug(read_file(entry), entry));
  }
  std::ranges::sort(bugs, {}, [](const KnownBug& bug) -> const std::string& { return bug.finding.id; });
  return bugs;
}

std::filesystem::path save_known_bug(const std::filesystem::path& corpus, const KnownBug& bug) {
  auto file = corpus / "bugs" / (bug.finding.id + ".txt");
  write_file(file, print_known_bug(bug));
  return file;
}

Findings expected_findings(const std::vector<KnownBug>& bugs, std::string_view release) {
  Findings findings;
  for (const KnownBug& bug : bugs) {
    if (!is_recorded_fixed(bug, release)) findings.merge(bug.finding);
  }
  return findings;
}

Probe probe(Checker& checker, const KnownBug& bug) {
  Probe outcome = probe_once(checker, bug);
  for (int attempt = 1; attempt < kProbeAttempts && outcome.presence == Presence::fixed; ++attempt) {
    outcome = probe_once(checker, bug);
  }
  return outcome;
}

}  // namespace diffdnn

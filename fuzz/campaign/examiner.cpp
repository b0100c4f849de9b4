#include "fuzz/campaign/examiner.hpp"

#include "core/batch/line.hpp"
#include "core/case/facts.hpp"
#include "fuzz/campaign/usage.hpp"

namespace diffdnn {
namespace {

// Of CPU time. The first failure of its sort is probably a new bug, which is worth more than further cases.
constexpr double kTriageShare = 0.2;
constexpr double kUnseenShare = 0.3;

// Near 1 for the first few hits, then falling so that the number of yeses grows with the logarithm of hits.
double fading(std::uint64_t hits) { return 4 / (4 + static_cast<double>(hits)); }

// A fault costs an executor, and the next one must generate its gemm kernels again. Some still run, since a
// trigger may be wider than its bug.
double odds_of_repeating(const Finding& finding) {
  constexpr double kLeastAfterFault = 0.05;
  switch (finding.check.kind) {
    case Kind::wrong_result: return 1;
    case Kind::hang: return fading(finding.hits) / 100;
    default: return std::max(fading(finding.hits), kLeastAfterFault);
  }
}

}  // namespace

Examiner::Examiner(const std::filesystem::path& library, Findings findings, std::uint64_t seed,
                   Update& update, std::function<void()> heartbeat)
    : checker_({.path = library}),
      findings_(std::move(findings)),
      triage_(checker_, findings_,
              {.should_stop =
                   [beat = std::move(heartbeat)] {
                     beat();
                     return false;
                   }}),
      random_(seed),
      update_(&update) {}

std::vector<std::string> Examiner::families_to_spare(const Case& c, const Facts& facts) {
  const std::optional<Case> basic = c.primitive->basic_form(c);
  const Facts basic_facts = basic ? facts_of(*basic) : Facts{};
  std::vector<std::string> families;
  for (const Finding& finding : findings_.all()) {
    const Trigger& trigger = finding.trigger;
    const bool own = trigger.driver == c.primitive->name;
    if (!own && !(basic && trigger.driver == basic->primitive->name)) continue;
    const auto holds = [&](const std::string& fact) {
      return std::ranges::binary_search(own ? facts : basic_facts, fact);
    };
    if (!random_.chance(odds_of_repeating(finding)) && std::ranges::all_of(trigger.facts, holds))
      families.append_range(trigger.families);
  }
  return families;
}

void Examiner::count_hit(std::size_t index) {
  ++findings_[index].hits;
  ++update_->hits[findings_[index].id];
}

bool Examiner::note(Failure failure) {
  const auto index = findings_.match(failure.failing, failure.check.impl);
  if (index) {
    count_hit(*index);
    if (!random_.chance(fading(findings_[*index].hits))) return false;
    failure.earlier = std::vector<Case>();
  }
  failure.explained_by = index;
  const auto dropped = backlog_.add(std::move(failure));
  update_->tally.unexamined += dropped && !dropped->explained_by;
  return !index;
}

void Examiner::explain_backlog() {
  for (const std::size_t index : backlog_.remove_explained(findings_)) count_hit(index);
}

void Examiner::adopt(std::vector<Finding> findings) {
  for (Finding& finding : findings) findings_.merge(std::move(finding));
  explain_backlog();
}

bool Examiner::examine_one(double cpu_seconds, const std::function<void(const Case&)>& announce) {
  if (seconds_ > cpu_seconds * (backlog_.has_unseen() ? kUnseenShare : kTriageShare)) return false;
  const auto failure = backlog_.take();
  if (!failure) return false;

  announce(failure->failing);
  if (!failure->explained_by) current_ = print_line(failure->failing);
  const auto clock = [this] { return own_cpu_seconds() + executor_seconds(); };
  const double start = clock();
  const auto indexes = triage_.examine(failure->failing, failure->check, failure->earlier);
  current_.reset();

  update_->tally.unconfirmed += indexes.empty() && !failure->explained_by;
  for (const std::size_t index : indexes) {
    update_->findings.push_back(findings_[index]);
    update_->findings.back().hits = index != failure->explained_by;
  }
  if (!indexes.empty() && (indexes.size() > 1 || indexes[0] != failure->explained_by)) explain_backlog();

  const double seconds = clock() - start;
  seconds_ += seconds;
  update_->tally.triage_seconds += seconds;
  backlog_.charge(*failure, seconds);
  return true;
}

std::vector<std::string> Examiner::waiting_lines() const {
  auto lines = backlog_.waiting_lines();
  if (current_) lines.push_back(*current_);
  return lines;
}

}  // namespace diffdnn

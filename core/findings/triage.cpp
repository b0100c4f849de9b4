#include "core/findings/triage.hpp"

#include <fmt/format.h>

#include "core/batch/line.hpp"
#include "core/case/facts.hpp"
#include "core/case/repair.hpp"
#include "core/findings/evidence.hpp"
#include "core/findings/significance.hpp"
#include "core/findings/suspect.hpp"
#include "core/shrink/shrink.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using Clock = std::chrono::steady_clock;

// One failure rarely hides more bugs than this.
constexpr int kMostBugs = 3;
constexpr int kMostEscapes = 6;

std::string id_of(const Finding& finding) {
  std::string family = finding.trigger.families.front();
  std::ranges::replace_if(family, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  // Of what same_bug() compares, so that every campaign gives a bug one id.
  std::uint64_t hash = stable_hash(finding.trigger.driver, stable_hash(family));
  for (const std::string& fact : finding.trigger.facts) {
    if (significance_of(fact) != Significance::detail) hash = stable_hash(fact, hash);
  }
  return fmt::format("{}-{}-{:06x}", finding.trigger.driver,
                     family.empty() ? "creation" : family.substr(0, 40), hash >> 40);
}

// A step that brings in a feature may fail for a reason of its own. The first post-op and algorithm only
// stand for any other.
bool adds_features(const Facts& before, const Case& step) {
  return std::ranges::any_of(only(Significance::major, facts_of(step)), [&](const std::string& fact) {
    const bool stands_in =
        fact != "comparison post-op" && (fact.ends_with(" post-op") || fact.starts_with("algorithm "));
    return !stands_in && !std::ranges::binary_search(before, fact);
  });
}

// Everything that is done about one failure.
class Inquiry {
 public:
  Inquiry(Checker& checker, Findings& findings, Triage::Memory& memory, const TriageOptions& options,
          const Case& original, const Check& failure)
      : checker_(&checker),
        findings_(&findings),
        memory_(&memory),
        options_(&options),
        original_(&original),
        failure_(&failure),
        suspect_(checker, failure),
        deadline_(Clock::now() + std::chrono::duration_cast<Clock::duration>(options.limit)) {}

  std::vector<std::size_t> run(std::span<const Case> earlier) {
    Case c = *original_;
    c.environment.filter = {};
    checker_->executor().refresh();
    if (!suspect_.fails(c) && !fails_now_and_then(c)) return blame_earlier(c, earlier);
    if (auto inner = blame_first_stage(c); !inner.empty()) return inner;
    Case repaired = c;
    repair(repaired);
    std::optional<Case> open = suspect_.fails(repaired) ? repaired : c;
    // Each round explains the failure by one bug, and then looks for a form of it that fails without that
    // one.
    for (int round = 0; open && round < kMostBugs && (round == 0 || !should_stop()); ++round) {
      const auto known = findings_->match(*open, failure_->impl);
      if (known && !is_due(*known) && !needs_more(*open, trigger_for(*known, *open))) {
        blame(*known);
      } else {
        shrink_to_finding(*open);
      }
      open = blamed_.empty() ? std::nullopt : escape(*open);
    }
    if (met_ && !should_stop()) shrink_to_finding(Case(*met_));
    return blamed_;
  }

 private:
  bool should_stop() const {
    return Clock::now() > deadline_ || (options_->should_stop && options_->should_stop());
  }

  bool fails_now_and_then(const Case& c) const {
    constexpr int kRetries = 4;
    for (int retry = 0; retry < kRetries && failure_->kind != Kind::hang; ++retry) {
      if (suspect_.failure_of(c)) return true;
    }
    return false;
  }

  // Of the finding's triggers, the first whose driver, family and features fit the case.
  Trigger& trigger_for(std::size_t index, const Case& c) const {
    const auto triggers = findings_->triggers_of(index);
    const auto found = std::ranges::find_if(triggers, [&](const Trigger* trigger) {
      return std::ranges::contains(trigger->families, kernel_family(failure_->impl)) &&
             has_trigger(c, {trigger->driver, {}, only(Significance::major, trigger->facts)});
    });
    return found == triggers.end() ? *triggers.front() : **found;
  }

  // A trigger may be too wide, so a falling share of its matches is shrunk all the same.
  bool is_due(std::size_t index) {
    const std::uint64_t shrinks = memory_->shrinks[index];
    return blamed_.empty() && (*findings_)[index].hits >= shrinks * shrinks;
  }

  // Whether the failure goes away with a feature that the trigger does not ask for.
  bool needs_more(const Case& c, const Trigger& trigger) {
    const Facts features = only(Significance::major, facts_of(c));
    return std::ranges::any_of(knobs_of(c), [&](const Knob* knob) {
      if (knob->kind == KnobKind::size || knob->get(c) == knob->simplest) return false;
      const Case plainer = with_knob(c, *knob, knob->simplest);
      return !std::ranges::includes(facts_of(plainer), features) && has_trigger(plainer, trigger) &&
             suspect_.outcome(plainer, failure_->impl) == Outcome::passes;
    });
  }

  void blame(std::size_t index) {
    if (std::ranges::contains(blamed_, index)) return;
    blamed_.push_back(index);
    ++(*findings_)[index].hits;
  }

  // Whether the case has the features of a bug that is blamed already.
  bool is_explained(const Case& c) const {
    return std::ranges::any_of(blamed_, [&](std::size_t index) {
      const Trigger& trigger = trigger_for(index, c);
      return trigger.driver != c.primitive->name ||
             has_trigger(c, {trigger.driver, {}, only(Significance::major, trigger.facts)});
    });
  }

  // A neighbour that has none of the blamed triggers, and still fails.
  std::optional<Case> escape(const Case& c) {
    const Facts facts = facts_of(c);
    int tried = 0;
    for (const Knob* knob : knobs_of(c)) {
      if (knob->get(c) == knob->simplest) continue;
      Case neighbour = with_knob(c, *knob, knob->simplest);
      if (is_explained(neighbour) || adds_features(facts, neighbour)) continue;
      if (suspect_.fails(neighbour)) return neighbour;
      if (++tried == kMostEscapes) break;
    }
    return std::nullopt;
  }

  void shrink_to_finding(const Case& c) {
    const Facts facts = facts_of(c);
    const bool abrupt = is_abrupt(suspect_.remembered_failure(c).value_or(*failure_));
    const auto fails = [&](const Case& step) {
      const auto& failure = suspect_.remembered_failure(step);
      if (!failure || (step.primitive == c.primitive && adds_features(facts, step))) return false;
      if (is_abrupt(*failure) == abrupt) return true;
      if (!met_) met_ = step;
      return false;
    };
    std::vector<Case> path = shrink(c, fails, [&] { return should_stop(); });
    const std::string key = kernel_family(failure_->impl) + ' ' + print_line(path.back());
    const auto seen = memory_->minima.find(key);
    const bool wants_dispatch = seen != memory_->minima.end() && failure_->position == 0 &&
                                (*findings_)[seen->second].dispatched_on.empty();
    const auto index = seen == memory_->minima.end() || wants_dispatch ? add_finding(path) : seen->second;
    if (!index) return;
    memory_->minima[key] = *index;
    ++memory_->shrinks[*index];
    blame(*index);
    // Unless the failure has another cause too, it shows which details the bug can do without.
    if (!escape(c)) widen(trigger_for(*index, c), c);
  }

  std::optional<std::size_t> add_finding(std::vector<Case>& path) {
    Finding finding{.check = *failure_, .original = *original_};
    // A step may have failed by luck; then an earlier one stands.
    for (; !path.empty(); path.resize(path.size() / 2)) {
      finding.minimal = path.back();
      confirm(*checker_, finding);
      if (finding.confirmations > 0) break;
    }
    if (path.empty()) return std::nullopt;
    const Lesson lesson = learn_trigger(path, [&](const Case& probe) {
      return should_stop() ? Outcome::gone : suspect_.outcome(probe, finding.check.impl);
    });
    finding.trigger = {
        std::string(finding.minimal.primitive->name), {kernel_family(failure_->impl)}, lesson.facts};
    // Without its probes, a trigger would be so wide as to hide other bugs.
    if (should_stop()) finding.trigger.facts = narrowest_facts(finding.minimal);
    finding.passing_cases = lesson.passing_cases;
    finding.id = id_of(finding);
    prefer_dispatched(finding, path.front());
    return findings_->merge(std::move(finding));
  }

  static Facts narrowest_facts(const Case& c) {
    Facts facts = facts_of(c);
    std::erase_if(facts,
                  [](const std::string& fact) { return significance_of(fact) == Significance::detail; });
    return facts;
  }

  // A line that needs no filter is worth more than a smaller one that does.
  void prefer_dispatched(Finding& finding, const Case& start) {
    const Case canonical = finding.minimal;
    finding.dispatched_on = dispatching_isas(*checker_, canonical, finding.check);
    Suspect dispatched(*checker_, *failure_, true);
    if (finding.dispatched_on.empty() && has_trigger(start, finding.trigger) && dispatched.fails(start)) {
      finding.minimal =
          shrink(
              start,
              [&](const Case& step) { return has_trigger(step, finding.trigger) && dispatched.fails(step); },
              [&] { return should_stop(); })
              .back();
      finding.dispatched_on = dispatching_isas(*checker_, finding.minimal, finding.check);
    }
    Isa& isa = finding.minimal.environment.isa;
    if (!finding.dispatched_on.empty() && !std::ranges::contains(finding.dispatched_on, isa))
      isa = finding.dispatched_on.front();
    if (finding.minimal != canonical) confirm(*checker_, finding);
  }

  // An implementation that runs two kernels in turn is not at fault if the first one fails alone.
  std::vector<std::size_t> blame_first_stage(Case c) {
    auto& post_ops = c.attributes.post_ops;
    const auto second = std::ranges::find(post_ops, PostOpKind::depthwise, &PostOp::kind);
    if (second == post_ops.end()) return {};
    post_ops.erase(second, post_ops.end());
    repair(c);
    const auto is_inner = [&](std::string_view impl, int) {
      return impl != failure_->impl && failure_->impl.contains(impl);
    };
    const Result result = checker_->check(c, {.wanted = is_inner, .stop_at_failure = true});
    const Check* failure = result.first_failure();
    if (failure == nullptr) return {};
    return Inquiry(*checker_, *findings_, *memory_, *options_, c, *failure).run({});
  }

  std::vector<std::size_t> blame_earlier(const Case& c, std::span<const Case> earlier) {
    Finding finding{.minimal = c, .check = *failure_, .original = *original_};
    finding.culprit = find_culprit(*checker_, c, *failure_, earlier);
    if (!finding.culprit) return {};
    // A culprit that fails by itself has a finding of its own, which the victim adds nothing to.
    checker_->executor().refresh();
    const Result own = checker_->check(*finding.culprit);
    if (const Check* failure = own.first_failure())
      return Inquiry(*checker_, *findings_, *memory_, *options_, *finding.culprit, *failure).run({});
    confirm(*checker_, finding);
    finding.trigger = {std::string(finding.culprit->primitive->name),
                       {kernel_family(failure_->impl)},
                       narrowest_facts(*finding.culprit)};
    finding.id = id_of(finding);
    blame(findings_->merge(std::move(finding)));
    return blamed_;
  }

  Checker* checker_;
  Findings* findings_;
  Triage::Memory* memory_;
  const TriageOptions* options_;
  const Case* original_;
  const Check* failure_;
  Suspect suspect_;
  Clock::time_point deadline_;
  std::vector<std::size_t> blamed_;
  // A step that failed in another way, and so may show another bug.
  std::optional<Case> met_;
};

}  // namespace

std::vector<std::size_t> Triage::examine(const Case& c, const Check& failure, std::span<const Case> earlier) {
  return Inquiry(*checker_, *findings_, memory_, options_, c, failure).run(earlier);
}

}  // namespace diffdnn

#include "core/findings/finding.hpp"

#include <fmt/ranges.h>
#include <set>

#include "core/case/facts.hpp"
#include "core/findings/significance.hpp"
#include "core/shrink/candidates.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// A case's facts, as each driver that it can stand for.
class Views {
 public:
  explicit Views(const Case& c) : c_(&c) {}

  bool has(const Trigger& trigger) {
    if (trigger.driver == c_->primitive->name) {
      if (!own_) own_ = facts_of(*c_);
      return includes(*own_, trigger);
    }
    const std::optional<Case> basic = c_->primitive->basic_form(*c_);
    return basic && trigger.driver == basic->primitive->name && includes(facts_of(*basic), trigger);
  }

 private:
  static bool includes(const Facts& facts, const Trigger& trigger) {
    return std::ranges::all_of(
        trigger.facts, [&](const std::string& fact) { return std::ranges::binary_search(facts, fact); });
  }

  const Case* c_;
  std::optional<Facts> own_;
};

// Equal but for what picks the kernel: the types, the layouts and the environment.
bool same_problem(Case a, const Case& b) {
  a.operands = b.operands;
  a.environment = b.environment;
  return a == b;
}

// Two implementations that do their work through other kernels, in the same way.
bool same_wrapper(std::string_view a, std::string_view b) {
  return a.contains('+') && b.contains('+') && families_of(a).front() == families_of(b).front();
}

// Whether the finding's case has every major fact of the trigger. Where src and dst have one shape between
// them, a kernel treats the two together, and a fact about either stands for both. If both need two layouts
// to differ, it does not matter which of them is the odd one.
bool has_features(const Finding& finding, const Trigger& trigger) {
  const Case& c = finding.minimal;
  const bool mixed = std::ranges::any_of(trigger.facts, [&](const std::string& fact) {
    return fact.ends_with(" differ in layout") && std::ranges::contains(finding.trigger.facts, fact);
  });
  const auto features = [&](const Facts& facts) {
    std::set<std::string> result;
    for (std::string& fact : only(Significance::major, facts)) {
      if (mixed && fact.ends_with(" is not plain")) continue;
      if (c.shapes.size() <= 1 && fact == "dst is not plain") fact = "src is not plain";
      if (c.shapes.size() <= 1 && fact == "non-f32 dst") fact = "non-f32 src";
      result.insert(std::move(fact));
    }
    return result;
  };
  return std::ranges::includes(features(facts_of(c)), features(trigger.facts));
}

// oneDNN's brg* implementations are drivers around one generated kernel, which applies their post-ops.
bool same_microkernel(std::string_view a, std::string_view b) {
  return kernel_family(a).starts_with("brg") && kernel_family(b).starts_with("brg") &&
         split(a, ':').back() == split(b, ':').back();
}

// The major facts, but for the types, which mostly pick the family.
Facts untyped_features(const Trigger& trigger) {
  Facts facts = only(Significance::major, trigger.facts);
  std::erase_if(facts, [](const std::string& fact) { return fact.starts_with("non-f32 "); });
  return facts;
}

// Many bugs show on a single element, so that problem tells none apart.
bool has_extent(const Case& c) { return element_count(c.primitive->dims(c, 0)) > 1; }

}  // namespace

std::string kernel_family(std::string_view impl) { return families_of(impl).back(); }

std::string describe(const Trigger& trigger) {
  return trigger.facts.empty() ? "any case" : fmt::format("{}", fmt::join(trigger.facts, ", "));
}

bool has_trigger(const Case& c, const Trigger& trigger) { return Views(c).has(trigger); }

void widen(Trigger& trigger, const Case& failing) {
  if (failing.primitive->name != trigger.driver) return;
  const Facts facts = facts_of(failing);
  std::erase_if(trigger.facts, [&](const std::string& fact) {
    return significance_of(fact) != Significance::major && !std::ranges::binary_search(facts, fact);
  });
}

bool is_abrupt(const Check& failure) {
  return failure.kind == Kind::hang || failure.kind == Kind::error || failure.reason.contains("null pointer");
}

bool same_bug(const Finding& a, const Finding& b) {
  if (a.id == b.id) return true;
  const bool same_driver = a.trigger.driver == b.trigger.driver;
  const bool same_family =
      same_driver &&
      (std::ranges::find_first_of(a.trigger.families, b.trigger.families) != a.trigger.families.end() ||
       same_wrapper(a.check.impl, b.check.impl));
  if (same_family && a.check.reason.contains(kFaultSite) && a.check.reason == b.check.reason) return true;
  if (same_family && has_trigger(a.minimal, b.trigger) && has_trigger(b.minimal, a.trigger)) return true;
  if (same_family && a.check.kind == b.check.kind && same_problem(a.minimal, b.minimal) &&
      has_extent(a.minimal))
    return true;
  if (same_family) {
    if (!has_features(a, b.trigger) || !has_features(b, a.trigger)) return false;
    const Facts first = only(Significance::minor, a.trigger.facts);
    const Facts second = only(Significance::minor, b.trigger.facts);
    return std::ranges::includes(first, second) || std::ranges::includes(second, first);
  }
  if (is_abrupt(a.check) != is_abrupt(b.check)) return false;
  // The families of one driver share the code that leads to them, and all share their post-op code.
  if (same_driver && same_problem(a.minimal, b.minimal))
    return untyped_features(a.trigger) == untyped_features(b.trigger);
  const Facts features = only(Significance::major, a.trigger.facts);
  return features == only(Significance::major, b.trigger.facts) &&
         std::ranges::any_of(features, [](const std::string& fact) { return fact.contains("post-op"); }) &&
         (features.size() > 1 || (same_driver && features.front() == "select post-op") ||
          same_microkernel(a.check.impl, b.check.impl));
}

bool ranks_before(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& finding) {
    return std::tuple<Status, bool, Kind, const std::string&>(finding.status, finding.dispatched_on.empty(),
                                                              finding.check.kind, finding.id);
  };
  return rank(a) < rank(b);
}

std::size_t Findings::merge(Finding finding) {
  const auto old =
      std::ranges::find_if(findings_, [&](const Finding& other) { return same_bug(other, finding); });
  if (old == findings_.end()) {
    findings_.push_back(std::move(finding));
    return findings_.size() - 1;
  }
  const std::size_t index = old - findings_.begin();
  const std::array originals{std::pair(old->minimal, old->trigger),
                             std::pair(finding.minimal, finding.trigger)};
  Trigger trigger = old->trigger;
  if (trigger.driver == finding.trigger.driver) {
    widen(trigger, finding.minimal);
    for (const std::string& family : finding.trigger.families) {
      if (!std::ranges::contains(trigger.families, family)) trigger.families.push_back(family);
    }
  }
  finding.hits += old->hits;
  old->hits = finding.hits;
  const bool gains_dispatch = old->dispatched_on.empty() != finding.dispatched_on.empty();
  const bool is_better =
      gains_dispatch ? old->dispatched_on.empty() : is_simpler(finding.minimal, old->minimal);
  if (finding.attempts > 0 && trigger.driver == finding.trigger.driver && (is_better || old->attempts == 0)) {
    if (!has_trigger(finding.minimal, trigger)) trigger.facts = finding.trigger.facts;
    finding.id = old->id;
    finding.status = old->status;
    *old = std::move(finding);
  }
  old->trigger = std::move(trigger);
  for (const auto& [minimal, original] : originals) {
    const auto covers = [&](const Trigger* other) {
      return other->driver == original.driver && has_trigger(minimal, *other) &&
             std::ranges::contains(other->families, original.families.front());
    };
    if (!original.families.empty() && std::ranges::none_of(triggers_of(index), covers))
      aliases_.emplace(index, original);
  }
  return index;
}

std::vector<Trigger*> Findings::triggers_of(std::size_t index) {
  std::vector<Trigger*> triggers{&findings_[index].trigger};
  for (auto [alias, end] = aliases_.equal_range(index); alias != end; ++alias)
    triggers.push_back(&alias->second);
  return triggers;
}

std::optional<std::size_t> Findings::match(const Case& c, std::string_view impl) const {
  const std::string family = kernel_family(impl);
  Views views(c);
  std::optional<std::size_t> best;
  std::size_t most_facts = 0;
  const auto consider = [&](std::size_t index, const Trigger& trigger) {
    if (!std::ranges::contains(trigger.families, family) || !views.has(trigger)) return;
    if (best && trigger.facts.size() <= most_facts) return;
    best = index;
    most_facts = trigger.facts.size();
  };
  for (std::size_t index = 0; index < findings_.size(); ++index) consider(index, findings_[index].trigger);
  for (const auto& [index, alias] : aliases_) consider(index, alias);
  return best;
}

}  // namespace diffdnn

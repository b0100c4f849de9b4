#include "core/findings/trigger.hpp"

#include "core/case/facts.hpp"
#include "core/case/repair.hpp"
#include "core/findings/significance.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

struct Sample {
  Case c;
  Facts facts;

  bool has(const std::string& fact) const { return std::ranges::binary_search(facts, fact); }
};

std::vector<Dim> probe_values(const Case& c, const Knob& knob) {
  constexpr std::size_t kMostChoices = 12;
  const Dim value = knob.get(c);
  if (knob.kind == KnobKind::size) {
    if (knob.simplest == 0 || knob.name == "threads") return {knob.simplest, value - 1, value + 1, value + 3};
    return {knob.simplest, (value / 2) + 1,        value - 1,  value + 1,
            value + 2,     (value + 15) / 16 * 16, value + 16, (value + 63) / 64 * 64};
  }
  std::vector<Dim> values = knob.values(c);
  if (values.size() > kMostChoices) values.resize(kMostChoices);
  return values;
}

const Sample* first_without(const std::vector<Sample>& samples, const std::string& fact) {
  const auto found = std::ranges::find_if(samples, [&](const Sample& sample) { return !sample.has(fact); });
  return found == samples.end() ? nullptr : &*found;
}

// The major and minor facts that some passing probe lacks. Those that only lead to the kernel have no such
// probe, except for the direction: kernels for different directions may share a name and nothing else.
Lesson needed_features(const Case& minimal, const Facts& candidates, const std::vector<Sample>& passing) {
  Lesson lesson;
  for (const std::string& fact : candidates) {
    if (significance_of(fact) == Significance::detail) continue;
    const Sample* witness = first_without(passing, fact);
    if (witness != nullptr || fact == name_in(kDirectionNames, minimal.direction))
      lesson.facts.push_back(fact);
    if (witness != nullptr && !std::ranges::contains(lesson.passing_cases, witness->c))
      lesson.passing_cases.push_back(witness->c);
  }
  // The kernel may take no case without the feature that it gets wrong. A trigger with no feature at all
  // would hide the family's other bugs.
  for (const Significance significance : {Significance::major, Significance::minor}) {
    if (!only(Significance::major, lesson.facts).empty()) break;
    for (std::string& fact : only(significance, candidates)) {
      if (!fact.starts_with("algorithm ")) lesson.facts.push_back(std::move(fact));
    }
  }
  std::ranges::sort(lesson.facts);
  lesson.facts.erase(std::ranges::unique(lesson.facts).begin(), lesson.facts.end());
  // The narrower fact of each pair says it all.
  using Pair = std::pair<std::string_view, std::string_view>;
  for (const auto& [wider, narrower] : {Pair{"post-ops", " post-op"},
                                        {"binary post-op", "varying post-op operand"},
                                        {"binary post-op", "comparison post-op"},
                                        {"binary post-op", "select post-op"},
                                        {"varying post-op operand", "select post-op"},
                                        {"non-f32 wei", "non-f32 src"},
                                        {"non-f32 src", "compensated src"}}) {
    if (std::ranges::any_of(lesson.facts, [&](const std::string& fact) { return fact.contains(narrower); }))
      std::erase(lesson.facts, wider);
  }
  return lesson;
}

}  // namespace

std::vector<Case> neighbours_of(const Case& c) {
  constexpr auto kLuck =
      std::to_array<std::string_view>({"guard", "seed", "prefer ymm", "deterministic", "user scratchpad"});
  std::vector<Case> neighbours;
  for (const Knob* knob : knobs_of(c)) {
    const bool is_lucky = std::ranges::contains(kLuck, knob->name) || knob->name.ends_with(" value");
    const bool only_down =
        knob->name == "isa" || knob->name == "data" || knob->name == "runs" || knob->name == "accumulation";
    if (is_lucky) continue;
    for (const Dim value : probe_values(c, *knob)) {
      if (value < knob->simplest || value == knob->get(c) || (only_down && value != knob->simplest)) continue;
      Case neighbour = with_knob(c, *knob, value);
      if (neighbour != c && !std::ranges::contains(neighbours, neighbour))
        neighbours.push_back(std::move(neighbour));
    }
  }
  return neighbours;
}

Lesson learn_trigger(std::span<const Case> path, const Prober& probe) {
  const Case& minimal = path.back();
  Facts candidates = facts_of(minimal);
  std::vector<Sample> passing;
  for (Case& neighbour : neighbours_of(minimal)) {
    const Outcome outcome = probe(neighbour);
    if (outcome == Outcome::gone) continue;
    Sample sample{.facts = facts_of(neighbour)};
    sample.c = std::move(neighbour);
    if (outcome == Outcome::passes) {
      passing.push_back(std::move(sample));
    } else {
      std::erase_if(candidates, [&](const std::string& fact) { return !sample.has(fact); });
    }
  }
  std::vector<Sample> ancestors;
  for (const Case& c : path) {
    if (c.primitive == minimal.primitive) ancestors.push_back({.facts = facts_of(c)});
  }

  Lesson lesson = needed_features(minimal, candidates, passing);
  if (const auto decisive = std::ranges::find_if(lesson.facts, is_decisive); decisive != lesson.facts.end()) {
    const Sample* witness = first_without(passing, *decisive);
    return {{*decisive}, witness == nullptr ? std::vector<Case>() : std::vector{witness->c}};
  }
  for (const std::string& fact : lesson.facts)
    std::erase_if(passing, [&](const Sample& sample) { return !sample.has(fact); });
  while (true) {
    const auto merit = [&](const std::string& fact) {
      const auto explained =
          std::ranges::count_if(passing, [&](const Sample& sample) { return !sample.has(fact); });
      const bool lasting =
          std::ranges::all_of(ancestors, [&](const Sample& sample) { return sample.has(fact); });
      return std::tuple(explained > 0, lasting, explained, -std::ssize(fact));
    };
    const auto best = std::ranges::max_element(candidates, {}, merit);
    if (best == candidates.end() || !std::get<0>(merit(*best))) break;
    lesson.facts.push_back(*best);
    lesson.passing_cases.push_back(first_without(passing, *best)->c);
    std::erase_if(passing, [&](const Sample& sample) { return !sample.has(*best); });
  }
  std::ranges::sort(lesson.facts);
  return lesson;
}

}  // namespace diffdnn

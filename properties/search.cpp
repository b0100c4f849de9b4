#include "properties/search.hpp"

#include <rapidcheck.h>

#include <cstdlib>
#include <functional>

#include "core/batch/line.hpp"
#include "core/findings/triage.hpp"
#include "core/support/error.hpp"
#include "properties/generator.hpp"

namespace diffdnn {
namespace {

// Leaves the property's drivers that the space has too. False if that is none.
bool narrow(Space& space, const Property& property) {
  if (property.drivers.empty()) return true;
  std::vector<const Primitive*> shared;
  for (const std::string& driver : property.drivers) {
    const Primitive* primitive = &find_primitive(driver);
    if (space.primitives.empty() || std::ranges::contains(space.primitives, primitive))
      shared.push_back(primitive);
  }
  space.primitives = shared;
  return !shared.empty();
}

bool blames_the_same(const Counterexample& counterexample, const Blame& first) {
  return std::ranges::any_of(counterexample.violation.blames, [&](const Blame& blame) {
    return blame.c.primitive == first.c.primitive && kernel_family(blame.impl) == kernel_family(first.impl);
  });
}

// Gives the id of the known bug that a faulty run shows, if any.
using Explainer = std::function<std::optional<std::string>(const Blame&)>;

class KnownBugs {
 public:
  KnownBugs(Checker& checker, const Findings& known)
      : count_(known.all().size()), findings_(known), triage_(checker, findings_) {}

  std::optional<std::string> match(const Blame& blame) const {
    const auto index = findings_.match(blame.c, blame.impl);
    return index && *index < count_ ? std::optional(findings_.all()[*index].id) : std::nullopt;
  }
  // Also knows a bug that is reached in a way that its trigger does not describe, at the cost of a shrink.
  std::optional<std::string> examine(const Blame& blame) {
    if (auto id = match(blame); id || count_ == 0) return id;
    const auto indexes = triage_.examine(blame.c, {.impl = blame.impl, .verdict = Verdict::fail});
    if (indexes.empty() || std::ranges::max(indexes) >= count_) return std::nullopt;
    return findings_.all()[indexes.front()].id;
  }

 private:
  // Later findings are new ones.
  std::size_t count_;
  Findings findings_;
  Triage triage_;
};

Search attempt(const Property& property, const Case& c, Checker& checker, const Explainer& explain) {
  const bool covered = property.drivers.empty() || std::ranges::contains(property.drivers, c.primitive->name);
  if (!covered || (property.applies && !property.applies(c))) return {.inapplicable = 1};
  Lab lab(checker);
  try {
    property.check(lab, c);
    return {.held = 1};
  } catch (const Inapplicable&) {
    return {.inapplicable = 1};
  } catch (Violation& violation) {
    Search result;
    if (violation.blames.empty()) violation.blames.push_back({.c = c});
    std::erase_if(violation.blames, [&](const Blame& blame) {
      const auto bug = blame.fault.empty() ? std::nullopt : explain(blame);
      if (bug) result.known[*bug] = 1;
      return bug.has_value();
    });
    if (violation.blames.empty()) return result;
    result.counterexample = {.c = c, .violation = violation};
    return result;
  }
}

// Answers RapidCheck. It takes any failure as progress while shrinking, so this hides those of other bugs.
class Searcher {
 public:
  Searcher(const Property& property, Checker& checker, const Findings& known)
      : property_(&property), checker_(&checker), known_(checker, known) {}

  rc::detail::CaseResult::Type try_case(const Case& c) {
    using enum rc::detail::CaseResult::Type;
    if (total_.counterexample) return still_fails(c) ? Failure : Success;
    const Search one =
        attempt(*property_, c, *checker_, [&](const Blame& blame) { return known_.examine(blame); });
    total_.held += one.held;
    total_.inapplicable += one.inapplicable;
    for (const auto& [id, count] : one.known) total_.known[id] += count;
    if (!one.counterexample) return one.held > 0 ? Success : Discard;
    total_.counterexample = one.counterexample;
    first_ = one.counterexample->violation.blames.front();
    verdicts_[print_line(c)] = true;
    return Failure;
  }

  const Search& total() const { return total_; }

 private:
  bool still_fails(const Case& c) {
    const auto [verdict, is_new] = verdicts_.try_emplace(print_line(c), false);
    if (!is_new) return verdict->second;
    auto counterexample = attempt(*property_, c, *checker_, [&](const Blame& blame) {
                            return known_.match(blame);
                          }).counterexample;
    if (!counterexample || !blames_the_same(*counterexample, first_)) return false;
    total_.counterexample = std::move(counterexample);
    return verdict->second = true;
  }

  const Property* property_;
  Checker* checker_;
  KnownBugs known_;
  Search total_;
  Blame first_;
  // Whether each line that shrinking has tried still fails.
  std::map<std::string, bool> verdicts_;
};

}  // namespace

void require_valid_rc_params() {
  // RapidCheck itself would end the process with the status of a failed property.
  const char* text = std::getenv("RC_PARAMS");
  try {
    if (text != nullptr) rc::detail::configFromString(text);
  } catch (const rc::detail::ConfigurationException& error) {
    refuse("RC_PARAMS: {}", error.what());
  }
}

Search replay(const Property& property, const Case& c, Checker& checker, const Findings& known) {
  KnownBugs bugs(checker, known);
  return attempt(property, c, checker, [&](const Blame& blame) { return bugs.examine(blame); });
}

Search search(const Property& property, Space space, Checker& checker, const Findings& known,
              const std::optional<Budget>& budget) {
  Random probe(0);
  if (!narrow(space, property) || !draw_case_that(property.applies, space, probe)) return {};
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  if (budget) parameters = {.seed = budget->seed, .maxSuccess = budget->cases};

  Searcher searcher(property, checker, known);
  const rc::Gen<Case> generator = cases(std::move(space), property.applies);
  // RapidCheck would take an exception for a counterexample, though it is no fault of the library.
  std::exception_ptr error;
  const auto body = [&] {
    const Case c = *generator;
    try {
      if (!error) return rc::detail::CaseResult(searcher.try_case(c));
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    return rc::detail::CaseResult(rc::detail::CaseResult::Type::Success);
  };
  rc::detail::checkTestable(body, rc::detail::TestMetadata{.id = property.name}, parameters);
  if (error) std::rethrow_exception(error);
  return searcher.total();
}

}  // namespace diffdnn

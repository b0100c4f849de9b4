#include "core/findings/evidence.hpp"

#include "core/findings/suspect.hpp"

namespace diffdnn {
namespace {

// benchdnn takes the first implementation whose name contains a part, so a name inside an earlier one is
// reached by skipping those before it.
ImplFilter filter_for(const Result& result, const Check& failure) {
  if (failure.position == 0 || failure.impl.empty()) return {};
  ImplFilter skipped{.skip = true};
  bool is_shadowed = false;
  for (const Check& check : result.checks) {
    if (check.position >= failure.position) break;
    is_shadowed = is_shadowed || check.impl.contains(failure.impl);
    if (!failure.impl.contains(check.impl)) skipped.parts.push_back(check.impl);
  }
  return is_shadowed && !skipped.parts.empty() ? skipped : ImplFilter{{failure.impl}};
}

}  // namespace

std::vector<Isa> dispatching_isas(Checker& checker, Case c, const Check& failure) {
  const Suspect suspect(checker, failure, true);
  std::vector<Isa> isas = testable_isas();
  if (!std::ranges::contains(isas, c.environment.isa)) isas.push_back(c.environment.isa);
  std::erase_if(isas, [&](Isa isa) {
    c.environment.isa = isa;
    return !suspect.failure_of(c);
  });
  return isas;
}

void confirm(Checker& checker, Finding& finding) {
  const std::string family = kernel_family(finding.check.impl);
  const auto in_family = [&](std::string_view impl, int) { return kernel_family(impl) == family; };
  finding.attempts = finding.check.kind == Kind::hang ? 1 : 5;
  finding.confirmations = 0;
  for (int attempt = 0; attempt < finding.attempts; ++attempt) {
    checker.executor().refresh();
    if (finding.culprit) checker.check(*finding.culprit);
    const Result result = checker.check(finding.minimal, {.wanted = in_family, .stop_at_failure = true});
    const Check* failure = result.first_failure();
    if (failure != nullptr && finding.confirmations++ == 0) finding.check = *failure;
  }
  const Result others = checker.check(
      finding.minimal, {.wanted = [&](std::string_view impl, int) { return impl != finding.check.impl; }});
  finding.filter = filter_for(others, finding.check);
  finding.passing_impls.clear();
  for (const Check& check : others.checks) {
    if (check.verdict == Verdict::pass) finding.passing_impls.push_back(check.impl);
  }
}

std::optional<Case> find_culprit(Checker& checker, const Case& c, const Check& failure,
                                 std::span<const Case> earlier) {
  const Suspect suspect(checker, failure);
  const auto fails_after = [&](std::span<const Case> cases) {
    checker.executor().refresh();
    for (const Case& before : cases) checker.check(before);
    return suspect.failure_of(c).has_value();
  };
  if (earlier.empty() || !fails_after(earlier)) return std::nullopt;
  while (earlier.size() > 1) {
    const auto later = earlier.subspan(earlier.size() / 2);
    earlier = fails_after(later) ? later : earlier.first(earlier.size() / 2);
  }
  return fails_after(earlier) ? std::optional(earlier.front()) : std::nullopt;
}

}  // namespace diffdnn

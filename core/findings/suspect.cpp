#include "core/findings/suspect.hpp"

#include "core/batch/line.hpp"
#include "core/findings/finding.hpp"

namespace diffdnn {

Suspect::Suspect(Checker& checker, const Check& failure, bool dispatched)
    : checker_(&checker),
      family_(kernel_family(failure.impl)),
      dispatched_(dispatched),
      hangs_(failure.kind == Kind::hang) {}

Suspect::Entry Suspect::run(const Case& c) const {
  // A hang is confirmed at full patience afterwards.
  constexpr double kBriefly = 0.03;
  const Result result = checker_->check(
      c, {.first_only = dispatched_,
          .wanted = [&](std::string_view impl, int) { return kernel_family(impl) == family_; },
          .stop_at_failure = true,
          .patience = hangs_ ? kBriefly : 1});
  Entry entry;
  for (const Check& check : result.checks) {
    if (kernel_family(check.impl) != family_) continue;
    if (check.verdict == Verdict::fail && !entry.failure) entry.failure = check;
    if (check.verdict == Verdict::pass && !result.vacuous) entry.passed.push_back(check.impl);
  }
  return entry;
}

std::optional<Check> Suspect::failure_of(const Case& c) const { return run(c).failure; }

const Suspect::Entry& Suspect::entry(const Case& c) {
  const auto [found, fresh] = entries_.try_emplace(print_line(c));
  if (fresh) found->second = run(c);
  return found->second;
}

Outcome Suspect::outcome(const Case& c, std::string_view impl) {
  const Entry& found = entry(c);
  if (found.failure) return Outcome::fails;
  return std::ranges::contains(found.passed, impl) ? Outcome::passes : Outcome::gone;
}

}  // namespace diffdnn

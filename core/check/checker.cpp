#include "core/check/checker.hpp"

#include <ctime>

#include "core/oracle/oracle.hpp"

namespace diffdnn {
namespace {

// Beyond this many multiply-adds, a reference kernel that nobody would be given takes over ten seconds.
constexpr double kMostWorkForSpareReference = 2e8;

double own_cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// The most telling check speaks for the case.
void summarize(Result& result, const std::optional<Check>& interruption) {
  if (interruption && interruption->verdict == Verdict::fail) result.checks.push_back(*interruption);
  for (const Verdict verdict : {Verdict::fail, Verdict::pass, Verdict::skipped, Verdict::unsupported}) {
    const auto check = std::ranges::find(result.checks, verdict, &Check::verdict);
    if (check == result.checks.end()) continue;
    result.verdict = verdict;
    result.reason = check->reason;
    return;
  }
  result.verdict = interruption ? interruption->verdict : Verdict::skipped;
  result.reason = interruption ? interruption->reason : "no implementation passes the filter";
}

}  // namespace

Result Checker::check(const Case& c, const CheckOptions& options) {
  const double start = own_cpu_seconds() + executor_.cpu_seconds();
  const Plan plan = make_plan(c);
  if (auto obstacle = obstacle_to(c, plan))
    return {.verdict = Verdict::skipped, .reason = std::move(*obstacle)};

  Result result;
  const int runs = run_count(c, plan);
  // Made only once some implementation wants the case.
  std::vector<Expectation> expectations;
  const auto check_current = [&] {
    for (int run = static_cast<int>(expectations.size()); run < runs; ++run) {
      expectations.push_back(prepare_run(c, executor_.data(run), run));
    }
    Check check = executor_.run(runs);
    for (int run = 0; run < runs && check.verdict == Verdict::pass; ++run) {
      check.mismatch = compare(executor_.data(run), expectations[run].ranges);
      if (!check.mismatch) continue;
      check.mismatch->run = run;
      check.verdict = Verdict::fail;
      check.kind = Kind::wrong_result;
      check.reason = describe(*check.mismatch);
    }
    return check;
  };

  executor_.open(c, plan, options.patience);
  for (int position = 0; executor_.impl(); ++position, executor_.next()) {
    const std::string& impl = *executor_.impl();
    if (!c.environment.filter.accepts(impl)) continue;
    if (!options.wanted || options.wanted(impl, position)) {
      if (runs > 0 && !result.checks.empty() && plan.work > kMostWorkForSpareReference &&
          is_reference_impl(impl)) {
        result.checks.push_back(
            {impl, position, Verdict::skipped, "too large for a reference kernel; name it with --impl"});
      } else {
        result.checks.push_back(check_current());
      }
    }
    if (options.first_only || (options.stop_at_failure && result.first_failure() != nullptr)) break;
  }
  summarize(result, executor_.interruption());
  result.vacuous = !expectations.empty() && std::ranges::all_of(expectations, &Expectation::vacuous);
  result.cpu_seconds = own_cpu_seconds() + executor_.cpu_seconds() - start;
  return result;
}

}  // namespace diffdnn

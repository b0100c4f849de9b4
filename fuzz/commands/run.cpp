#include <fmt/ranges.h>

#include <array>
#include <cstdio>
#include <utility>

#include "core/batch/line.hpp"
#include "core/findings/change.hpp"
#include "core/support/text.hpp"
#include "fuzz/commands/cases.hpp"
#include "fuzz/commands/commands.hpp"
#include "fuzz/commands/junit.hpp"
#include "fuzz/commands/results.hpp"
#include "fuzz/commands/subjects.hpp"

namespace diffdnn {
namespace {

// "2 pass, 1 fail".
std::string print_counts(std::span<const std::uint64_t> counts, Names names) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) parts.push_back(fmt::format("{} {}", counts[i], names[i]));
  }
  return parts.empty() ? "no cases" : fmt::to_string(fmt::join(parts, ", "));
}

struct Totals {
  std::array<std::uint64_t, kVerdictNames.size()> verdicts{};
  std::uint64_t checks = 0;
  std::uint64_t vacuous = 0;

  std::uint64_t of(Verdict verdict) const { return verdicts[std::to_underlying(verdict)]; }
  void add(const Result& result) {
    ++verdicts[std::to_underlying(result.verdict)];
    checks += result.checks.size();
    vacuous += result.vacuous ? 1 : 0;
  }
};

// Checks each case on every library, and prints as it goes.
class Run {
 public:
  explicit Run(const RunOptions& options)
      : options_(&options),
        subjects_(load_subjects(options.libraries, options.coverage)),
        junit_(options.junit, "diffdnn run"),
        totals_(subjects_.size()) {}

  void check(const Case& c) {
    std::vector<Result> results;
    for (Subject& subject : subjects_) {
      results.push_back(subject.checker.check(c, {.first_only = options_->first_impl}));
      totals_[results.size() - 1].add(results.back());
    }
    // With one library, every failure counts as new.
    const Change change =
        change_between(compares() ? results.front() : Result{.verdict = Verdict::skipped}, results.back());
    ++changes_[std::to_underlying(change)];

    const std::string line = print_line(c);
    if (options_->json) {
      for (std::size_t i = 0; i < results.size(); ++i) {
        fmt::println("{}", print_json(line, subjects_[i].path, results[i]));
      }
    } else if (compares()) {
      if (change != Change::none) print_comparison(line, change, results);
    } else if (change != Change::none || !options_->quiet) {
      fmt::print("{}: {}\n{}", name_in(kVerdictNames, results[0].verdict), line,
                 print_details(results[0], "  "));
    }
    std::fflush(stdout);
    if (!options_->junit.empty()) add_test(c, line, change, results.back());
  }

  int finish(bool input_was_valid) {
    junit_.finish();
    std::FILE* stream = options_->json ? stderr : stdout;
    for (std::size_t i = 0; i < subjects_.size(); ++i) {
      fmt::println(stream, "oneDNN {}: {}; checks: {}, vacuous cases: {}", subjects_[i].label,
                   print_counts(totals_[i].verdicts, kVerdictNames), totals_[i].checks, totals_[i].vacuous);
      if (const auto& coverage = subjects_[i].coverage) {
        fmt::println(stream, "coverage: {} of {} blocks; {} of {} outside reorders", coverage->hit().all,
                     coverage->blocks().all, coverage->hit().outside_reorders,
                     coverage->blocks().outside_reorders);
      }
    }
    if (compares()) {
      fmt::println(stream, "From {} to {}: {}", subjects_.front().label, subjects_.back().label,
                   print_counts(changes_, kChangeNames));
    }
    return exit_status(changes_[std::to_underlying(Change::newly_fails)] > 0, input_was_valid,
                       totals_.back().of(Verdict::pass) + totals_.back().of(Verdict::fail) > 0);
  }

 private:
  bool compares() const { return subjects_.size() > 1; }

  void print_comparison(std::string_view line, Change change, std::span<const Result> results) const {
    fmt::println("{}: {}", name_in(kChangeNames, change), line);
    for (std::size_t i = 0; i < results.size(); ++i) {
      fmt::print("  {}: {}\n{}", subjects_[i].label, name_in(kVerdictNames, results[i].verdict),
                 print_details(results[i], "    "));
    }
  }

  // A test fails exactly where the exit status says so.
  void add_test(const Case& c, std::string_view line, Change change, const Result& result) {
    using enum JUnit::Outcome;
    const auto outcome = change == Change::newly_fails     ? failed
                         : result.verdict == Verdict::pass ? passed
                                                           : skipped;
    const auto heading = change == Change::still_fails ? name_in(kChangeNames, change)
                                                       : name_in(kVerdictNames, result.verdict);
    junit_.add(c.primitive->name, line, outcome, fmt::format("{}\n{}", heading, print_details(result, "")));
  }

  const RunOptions* options_;
  std::deque<Subject> subjects_;
  JUnit junit_;
  // One for each subject.
  std::vector<Totals> totals_;
  std::array<std::uint64_t, kChangeNames.size()> changes_{};
};

}  // namespace

int run_command(const RunOptions& options) {
  if (options.list) {
    bool listed = false;
    const bool valid = for_each_case(options.cases, [&](const Case& c) {
      listed = true;
      fmt::println("{}", print_line(c));
    });
    if (valid && !listed) fmt::println(stderr, "diffdnn: the input holds no cases");
    return exit_status(false, valid, listed);
  }
  Run run(options);
  return run.finish(for_each_case(options.cases, [&](const Case& c) { run.check(c); }));
}

}  // namespace diffdnn

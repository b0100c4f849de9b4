#include "fuzz/campaign/worker.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <ranges>

#include "core/batch/line.hpp"
#include "core/case/facts.hpp"
#include "fuzz/campaign/examiner.hpp"
#include "fuzz/campaign/libfuzzer.hpp"
#include "fuzz/campaign/novelty.hpp"
#include "fuzz/campaign/scheduler.hpp"
#include "fuzz/campaign/usage.hpp"

namespace diffdnn {
namespace {

constexpr double kUpdateSeconds = 0.5;
// oneDNN's reference kernels are slow, and few users run them.
constexpr double kReferenceShare = 0.17;
constexpr double kReferenceWork = 1000;
// Lines that bring new facts and no new block, as a share of the corpus. More would dilute the others.
constexpr double kFactShare = 0.2;
// Creation on extreme dims is never called a hang, so waiting for it gains nothing.
constexpr double kCreationPatience = 0.02;
// Threads that share one core cost less, but hide races. So a worker leaves its own for one second in this
// many.
constexpr double kRoamingPeriod = 6;
constexpr std::size_t kRemembered = 16;

// Gains, where a case that reaches one new block gains 1.
constexpr double kFactGain = 0.1;
constexpr double kAimGain = 0.5;
constexpr double kFailureGain = 0.5;
// Once new blocks are rare, this outweighs them, and keeps a campaign from chasing a few lucky, slow cases.
constexpr double kCheckGain = 0.006;

class Worker final : public FuzzTarget {
 public:
  Worker(Assignment assignment, Board& board, Link& link)
      : scope_(assignment.scope),
        coverage_(assignment.library.coverage),
        board_(&board),
        link_(&link),
        home_(assignment.home),
        random_(assignment.seed),
        starting_lines_(std::move(assignment.starting_lines)),
        unrestored_(std::move(assignment.corpus)),
        checker_(assignment.library),
        examiner_(assignment.library.path, std::move(assignment.findings), random_.next(), update_,
                  [this] { report_if_due(); }),
        scheduler_(*scope_, random_.next()) {}

  std::optional<std::string> propose(std::string_view parent,
                                     std::optional<std::string_view> other) override {
    if (!unrestored_.empty()) return unrestored_.back().line;
    scheduled_ = board_->lines_taken >= starting_lines_.size() || random_.chance(0.3);
    auto c = scheduled_ ? scheduler_.next(parent, other) : parse_line(starting_lines_[board_->lines_taken++]);
    if (!c) return std::nullopt;
    case_ = *std::move(c);
    line_ = print_line(case_);
    return line_;
  }

  bool test() override {
    if (!unrestored_.empty()) return restore();
    show(line_);
    keep_to(std::fmod(wall_seconds(), kRoamingPeriod) < 1 ? all_cores_ : home_);
    const Result result = check();
    const bool keep = learn(result);
    recent_.push_back(std::move(case_));
    if (recent_.size() > kRemembered) recent_.pop_front();

    report_if_due();
    attend_to_failures();
    if (scheduler_.corpus_size() >= kCorpusCapacity) leave();
    return keep;
  }

 private:
  bool restore() {
    scheduler_.admit(unrestored_.back().line, "", 0, 1, unrestored_.back().cpu_seconds);
    unrestored_.pop_back();
    return true;
  }

  void keep_to(const Cores& cores) {
    if (std::exchange(cores_, cores) != cores) confine(0, cores);
  }

  void show(std::string_view line) {
    *std::ranges::copy(line.substr(0, board_->line.size() - 1), board_->line.begin()).out = '\0';
  }

  // A reference kernel takes time in proportion to the work, so small cases get the share. One that is
  // dispatched is what users run, and has the better claim.
  double odds_of_reference(int position) const {
    const bool has_room = reference_checks_ <= kReferenceShare * (reference_checks_ + optimized_checks_);
    const double thrift = std::min(1.0, kReferenceWork / make_plan(case_).cost());
    return (has_room ? 1 : 0.01) * (position == 0 ? std::sqrt(thrift) : thrift);
  }

  bool wants(std::string_view impl, int position) {
    if (!impl.contains(scope_->aim)) return false;
    if (scope_->aim.empty() && is_reference_impl(impl) && !random_.chance(odds_of_reference(position)))
      return false;
    // Only now, since a third of the cases get no check.
    if (case_facts_.empty()) {
      case_facts_ = facts_of(case_);
      spared_ = examiner_.families_to_spare(case_, case_facts_);
    }
    return spared_.empty() || !std::ranges::contains(spared_, kernel_family(impl));
  }

  Result check() {
    case_facts_.clear();
    bool passed_over = false;
    Result result =
        checker_.check(case_, {.wanted =
                                   [&](std::string_view impl, int position) {
                                     const bool wanted = wants(impl, position);
                                     passed_over |= !wanted;
                                     return wanted;
                                   },
                               .patience = case_.environment.create_only ? kCreationPatience : 1});
    if (passed_over && result.checks.empty())
      result.reason = scope_->aim.empty() ? "only reference kernels or known crashes, which are sampled"
                                          : "no implementation matches --impl";
    update_.tally.count(case_, result);
    return result;
  }

  // Returns whether the case joins the corpus.
  bool learn(const Result& result) {
    std::vector<Block> blocks = coverage_->take_new();
    const int facts = scope_->guided ? facts_.note(case_, case_facts_, result) : 0;
    const std::string rarest = count_checks(result);
    const bool on_target = scope_->aim.empty() || !rarest.empty();

    double gain = std::sqrt(static_cast<double>(blocks.size())) + (facts > 0 ? kFactGain : 0);
    if (!scope_->aim.empty()) gain = on_target ? gain + kAimGain : 0;
    if (note_failures(result)) gain += kFailureGain;
    // Time spent outside the checker, on making the case, counts too.
    const double now = cpu_seconds();
    const double seconds = now - std::exchange(case_start_, now);
    const auto checks = static_cast<double>(std::ranges::count_if(result.checks, was_made));
    if (scheduled_) scheduler_.learn(case_, gain + (kCheckGain * checks), checks, seconds);

    // The children of a failing case would mostly repeat its bug, and a fault costs a new executor.
    if (result.verdict == Verdict::fail || !on_target) return false;
    const bool new_blocks = !blocks.empty();
    if (new_blocks) {
      std::ranges::sort(blocks);
      update_.seeds.push_back({line_, std::move(blocks), seconds});
    }
    const bool is_novel = new_blocks || (facts > 0 && has_room_for_facts());
    if (!scope_->guided || !is_novel) return false;
    fact_lines_ += !new_blocks;
    scheduler_.admit(line_, rarest, gain, checks, seconds);
    return true;
  }

  bool has_room_for_facts() const {
    constexpr double kAlways = 100;
    return fact_lines_ < kAlways + kFactShare * static_cast<double>(scheduler_.corpus_size());
  }

  // Returns the least checked implementation that ran the case, if any did.
  std::string count_checks(const Result& result) {
    const Counts::value_type* rarest = nullptr;
    for (const Check& made : result.checks | std::views::filter(was_made)) {
      ++(is_reference_impl(made.impl) ? reference_checks_ : optimized_checks_);
      auto& entry = *impl_checks_.try_emplace(made.impl).first;
      ++entry.second;
      if (!rarest || entry.second < rarest->second) rarest = &entry;
    }
    return rarest ? rarest->first : "";
  }

  // Returns whether any was unexplained.
  bool note_failures(const Result& result) {
    const auto same_process = [this](const Case& c) { return c.environment.isa == case_.environment.isa; };
    bool unexplained = false;
    for (const Check& failure : result.checks) {
      if (failure.verdict != Verdict::fail) continue;
      auto earlier = recent_ | std::views::filter(same_process) | std::ranges::to<std::vector>();
      unexplained |= examiner_.note({case_, failure, std::move(earlier), result.cpu_seconds});
    }
    return unexplained;
  }

  void attend_to_failures() {
    if (wall_seconds() >= next_listen_) {
      next_listen_ = wall_seconds() + kUpdateSeconds / 5;
      for (Update& update : link_->receive()) examiner_.adopt(std::move(update.findings));
    }
    const auto begin = [this](const Case& c) {
      show(print_line(c));
      if (c.environment.threads > 1) keep_to(all_cores_);
    };
    if (!examiner_.examine_one(case_start_, begin)) return;
    if (!update_.findings.empty()) report();
    case_start_ = cpu_seconds();
  }

  double cpu_seconds() {
    return own_cpu_seconds() + checker_.executor().cpu_seconds() + examiner_.executor_seconds();
  }

  void report() {
    const double now = cpu_seconds();
    update_.tally.cpu_seconds = now - std::exchange(reported_seconds_, now);
    update_.waiting = examiner_.waiting_lines();
    link_->send(std::exchange(update_, {}));
    link_->drain();
    next_report_ = wall_seconds() + kUpdateSeconds;
  }

  // An examination cut short would give a half-shrunk duplicate, so its line is left among those waiting.
  void report_if_due() {
    if (board_->stop) leave();
    if (wall_seconds() >= next_report_) report();
  }

  [[noreturn]] void leave() {
    report();
    std::_Exit(0);
  }

  const Scope* scope_;
  Coverage* coverage_;
  Board* board_;
  Link* link_;
  Cores home_;
  Cores all_cores_ = own_cores();
  Cores cores_ = all_cores_;
  Random random_;
  std::vector<std::string> starting_lines_;
  std::vector<Seed> unrestored_;
  Update update_;
  Checker checker_;
  Examiner examiner_;
  Scheduler scheduler_;
  FactFeedback facts_;

  // The case in hand, and whether the scheduler made it.
  Case case_;
  std::string line_;
  Facts case_facts_;
  std::vector<std::string> spared_;
  bool scheduled_ = false;
  std::deque<Case> recent_;

  Counts impl_checks_;
  double optimized_checks_ = 0;
  double reference_checks_ = 0;
  double fact_lines_ = 0;
  // CPU time.
  double case_start_ = 0;
  double reported_seconds_ = 0;
  // Wall time.
  double next_report_ = 0;
  double next_listen_ = 0;
};

}  // namespace

void work(Assignment assignment, Board& board, Link& link) {
  assignment.library.coverage->join();
  const auto seed = static_cast<std::uint32_t>(assignment.seed);
  Worker worker(std::move(assignment), board, link);
  run_libfuzzer(worker, seed);
}

}  // namespace diffdnn

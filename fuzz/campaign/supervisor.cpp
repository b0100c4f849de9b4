#include "fuzz/campaign/supervisor.hpp"

#include <algorithm>
#include <chrono>
#include <memory>
#include <ranges>
#include <thread>

#include "core/batch/line.hpp"
#include "core/execute/machine/kernels.hpp"
#include "core/findings/wording.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "fuzz/campaign/ledger.hpp"
#include "fuzz/campaign/libfuzzer.hpp"
#include "fuzz/campaign/process.hpp"
#include "fuzz/campaign/usage.hpp"
#include "fuzz/campaign/worker.hpp"

namespace diffdnn {
namespace {

constexpr std::chrono::milliseconds kTick{50};
// For workers to finish the case in hand. With the last save, a stop takes well under 5 s.
constexpr double kGraceSeconds = 1;
// Far longer than the executor lets any implementation hang.
constexpr double kSilenceSeconds = 300;
constexpr int kMostFalseStarts = 8;

// Something to do every so often, yet so seldom that it takes at most 0.5% of the time, up to once a minute.
class Chore {
 public:
  explicit Chore(double seconds) : seconds_(seconds) {}

  template <class Action>
  void if_due(Action action) {
    if (wall_seconds() < due_) return;
    const double start = own_cpu_seconds();
    action();
    due_ = wall_seconds() + std::clamp(200 * (own_cpu_seconds() - start), seconds_, std::max(seconds_, 60.0));
  }

 private:
  double seconds_;
  double due_ = 0;
};

// One core for each worker, if the campaign has every core anyway. Otherwise it may be sharing them.
Cores home_of(std::size_t worker, std::size_t workers) {
  const Cores all = own_cores();
  if (workers != all.count()) return all;
  auto numbers =
      std::views::iota(0UZ, all.size()) | std::views::filter([&](std::size_t core) { return all[core]; });
  return Cores(1) << *std::ranges::next(numbers.begin(), static_cast<std::ptrdiff_t>(worker));
}

struct Job {
  std::unique_ptr<WorkerProcess> process;
  std::vector<std::string> starting_lines;
  std::vector<std::string> waiting;
  double last_heard = 0;
  // Why its worker must go.
  std::string complaint;
  // Workers in a row that ended before they reported a case.
  int false_starts = 0;
};

class Supervisor {
 public:
  Supervisor(Campaign campaign, Record& record, Run& run, const OutFolder& folder, Console& console)
      : campaign_(std::move(campaign)),
        record_(&record),
        run_(&run),
        folder_(&folder),
        console_(&console),
        ledger_(std::move(campaign_.known), run.findings),
        jobs_(campaign_.jobs),
        // A resumed run must not repeat its cases.
        random_(stable_hash(fmt::format("{} {} {}", run.seed, run.shard.index, run.tally.cases))),
        clock_(campaign_.start),
        cpu_limit_(run.tally.cpu_seconds + campaign_.cpu_seconds) {
    campaign_.starting_lines.insert_range(campaign_.starting_lines.begin(), run.waiting);
    for (auto&& [index, line] : std::views::enumerate(campaign_.starting_lines))
      jobs_[index % jobs_.size()].starting_lines.push_back(std::move(line));
  }

  void run() {
    Chore measuring(4);
    Chore saving(1);
    Chore reporting(60);
    while (!stop_was_signalled() && run_->seconds_left > 0) {
      saving.if_due([this] { folder_->save_record(updated_record()); });
      for (std::size_t index = 0; index < jobs_.size(); ++index) tend(index);
      measuring.if_due([this] { measure_memory(); });
      reporting.if_due([this] { folder_->save_report(record_for_report()); });
      std::this_thread::sleep_for(kTick);
      keep_time();
      console_->show_status(sample(), run_->seconds_left, new_findings());
    }
    stop_workers();
    keep_time();
    if (run_->timeline.empty() || run_->timeline.back().seconds < run_->seconds)
      run_->timeline.push_back(sample());
    folder_->save_all(record_for_report());
  }

 private:
  Coverage& coverage() const { return *campaign_.library.coverage; }

  // This runs in the worker. The seeds are dealt out, as each block is new to only one worker anyway.
  Assignment assignment(std::size_t index, std::uint64_t seed) const {
    Assignment result{&campaign_.scope, campaign_.library, seed, ledger_.all(), jobs_[index].starting_lines};
    result.home = home_of(index, jobs_.size());
    if (!campaign_.scope.guided || !campaign_.scope.around.empty()) return result;
    for (const Seed& old : record_->seeds | std::views::reverse | std::views::drop(index) |
                               std::views::stride(jobs_.size()) | std::views::take(kCorpusCapacity / 2))
      if (std::ranges::contains(campaign_.scope.space.primitives, parse_line(old.line).primitive))
        result.corpus.push_back({old.line, {}, old.cpu_seconds});
    return result;
  }

  void start(std::size_t index) {
    Job& job = jobs_[index];
    if (job.false_starts++ == kMostFalseStarts)
      throw SetupError(fmt::format("workers keep ending before their first case: {}", job.complaint));
    const std::uint64_t seed = random_.next();
    job.process = std::make_unique<WorkerProcess>(
        [&](Board& board, Link& link) { work(assignment(index, seed), board, link); });
    job.last_heard = wall_seconds();
    job.complaint.clear();
  }

  void tend(std::size_t index) {
    Job& job = jobs_[index];
    if (!job.process) return start(index);
    const auto ending = job.process->ending();
    listen(job);
    if (job.complaint.empty() && ending) job.complaint = *ending;
    if (wall_seconds() - job.last_heard > kSilenceSeconds) job.complaint = "it stopped answering";
    if ((!ending && job.complaint.empty()) || stop_was_signalled()) return;

    const Board& board = job.process->board();
    const std::string line = board.line.data();
    if (!job.complaint.empty()) {
      ++run_->worker_restarts;
      console_->say(fmt::format("Replacing a worker: {}. Its last case:\n  {}\n", job.complaint, line));
    }
    job.starting_lines.erase(job.starting_lines.begin(), job.starting_lines.begin() + board.lines_taken);
    std::erase(job.waiting, line);
    job.starting_lines.insert_range(job.starting_lines.begin(), std::exchange(job.waiting, {}));
    job.process.reset();
  }

  void listen(Job& job) {
    for (Update& update : job.process->link().receive()) {
      job.last_heard = wall_seconds();
      if (!update.error.empty()) {
        job.complaint = update.error;
        continue;
      }
      if (update.tally.cases > 0) job.false_starts = 0;
      run_->tally += update.tally;
      record_->seeds.append_range(update.seeds | std::views::as_rvalue);
      for (Finding& finding : update.findings) enter(std::move(finding));
      ledger_.add_hits(update.hits);
      job.waiting = std::move(update.waiting);
    }
  }

  // A finding is on disk before it is announced.
  void enter(Finding finding) {
    const auto [entry, change] = ledger_.enter(std::move(finding));
    if (change == Ledger::Change::none) return;
    folder_->save_finding(*record_, entry);
    if (change == Ledger::Change::first_seen && entry.status == Status::fresh)
      console_->say(print_finding(entry) + '\n');
    Update news{.findings = {entry}};
    news.findings.front().hits = 0;
    for (Job& job : jobs_)
      if (job.process) job.process->link().send(news);
  }

  void stop_workers() {
    auto running = jobs_ | std::views::filter([](const Job& job) { return job.process != nullptr; });
    for (Job& job : running) job.process->board().stop = true;
    const double deadline = wall_seconds() + kGraceSeconds;
    for (bool ended = false; !ended && wall_seconds() < deadline; std::this_thread::sleep_for(kTick / 5)) {
      ended = std::ranges::all_of(running, [](const Job& job) { return job.process->ending().has_value(); });
      for (Job& job : running) listen(job);
    }
    for (Job& job : jobs_) job.process.reset();
  }

  void measure_memory() {
    std::set<pid_t> groups;
    for (const Job& job : jobs_)
      if (job.process) groups.insert(job.process->id());
    auto memory = memory_mb_of_groups(groups);
    memory_mb_ = own_memory_mb();
    for (Job& job : jobs_) {
      if (!job.process) continue;
      const double used = memory[job.process->id()];
      memory_mb_ += used;
      if (used > campaign_.memory_mb)
        job.complaint = fmt::format("it took {:.0f} MB, which is over --memory", used);
    }
  }

  void keep_time() {
    blocks_ += coverage().hit_blocks(blocks_).size();
    const double now = wall_seconds();
    const double seconds = now - std::exchange(clock_, now);
    run_->seconds += seconds;
    run_->seconds_left = std::max(0.0, run_->seconds_left - seconds);
    // Its children so far are the executors that armed the coverage and probed the known bugs.
    const double cpu = own_cpu_seconds() + setup_seconds_;
    run_->tally.cpu_seconds += cpu - std::exchange(own_seconds_, cpu);
    if (run_->tally.cpu_seconds >= cpu_limit_) run_->seconds_left = 0;

    // Samples spread out as time passes, so that a week needs about a thousand.
    const double gap = run_->seconds - (run_->timeline.empty() ? 0 : run_->timeline.back().seconds);
    if (gap >= std::max(1.0, run_->seconds / 120)) run_->timeline.push_back(sample());
  }

  std::size_t new_findings() const { return count_with(ledger_.all().all(), Status::fresh); }

  Sample sample() const {
    const auto seen =
        std::ranges::count_if(ledger_.all().all(), [](const Finding& entry) { return entry.hits > 0; });
    const Tally& tally = run_->tally;
    return {run_->seconds, tally.cpu_seconds, tally.cases,
            tally.checks,  blocks_,           static_cast<std::uint64_t>(seen),
            memory_mb_};
  }

  const Record& updated_record() {
    run_->findings = ledger_.seen();
    run_->findings.append_range(campaign_.fixed);
    run_->waiting.clear();
    for (const Job& job : jobs_) run_->waiting.append_range(job.waiting);
    std::vector<Block> more = coverage().hit_blocks(record_->blocks.size());
    std::ranges::sort(more);
    unite(record_->blocks, more);
    std::erase_if(more, [this](Block block) { return !coverage().is_in_reorder(block); });
    unite(record_->reorder_blocks, more);
    return *record_;
  }

  const Record& record_for_report() {
    updated_record();
    record_->unreached.clear();
    for (const JitKernel& kernel : jit_kernels(record_->library.path, record_->blocks))
      if (!kernel.reached) record_->unreached.push_back(kernel.name);
    return *record_;
  }

  Campaign campaign_;
  Record* record_;
  Run* run_;
  const OutFolder* folder_;
  Console* console_;
  Ledger ledger_;
  std::vector<Job> jobs_;
  Random random_;
  double clock_;
  double cpu_limit_;
  double setup_seconds_ = children_cpu_seconds();
  double own_seconds_ = 0;
  double memory_mb_ = 0;
  std::size_t blocks_ = 0;
};

}  // namespace

void supervise(Campaign campaign, Record& record, Run& run, const OutFolder& folder, Console& console) {
  Supervisor(std::move(campaign), record, run, folder, console).run();
}

}  // namespace diffdnn

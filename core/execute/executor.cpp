#include "core/execute/executor.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <ctime>
#include <fstream>
#include <map>

#include "core/batch/line.hpp"
#include "core/execute/cores.hpp"
#include "core/execute/zygote.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

// Time limits are in CPU time, so that a busy machine causes no false hang. Creating the largest kernels
// takes some tenths of a second, and the slowest reference kernels take about 200 ns for a multiply-add.
constexpr double kBaseSeconds = 3;
constexpr double kSecondsPerWork = 2e-6;
constexpr double kEmulationSlowdown = 5;
constexpr timeval kPollInterval{.tv_sec = 0, .tv_usec = 20'000};
constexpr double kPollSeconds = 1e-6 * kPollInterval.tv_usec;
constexpr std::size_t kMostResidentBytes = std::size_t{6} << 30;

double cpu_seconds_of(pid_t id) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(id, &clock) == 0) clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + (1e-9 * static_cast<double>(time.tv_nsec));
}

struct Vitals {
  bool asleep = false;
  std::size_t resident_bytes = 0;
};

Vitals vitals_of(pid_t id) {
  std::string skipped;
  char state = 0;
  std::size_t pages = 0;
  std::ifstream stat(fmt::format("/proc/{}/stat", id));
  std::getline(stat, skipped, ')') >> state;
  std::ifstream(fmt::format("/proc/{}/statm", id)) >> skipped >> pages;
  return {state == 'S', pages * getpagesize()};
}

Check outcome(Verdict verdict, Kind kind, std::string reason) {
  return {.verdict = verdict, .reason = std::move(reason), .kind = kind};
}

}  // namespace

struct Executor::State {
  struct Process {
    Zygote::Child child;
    double cpu_seconds = 0;
    Confinement confinement = {};
  };

  Channel channel;
  Zygote zygote;
  std::map<Flavour, Process> processes;
  double ended_cpu_seconds = 0;

  // The walk.
  Flavour flavour;
  const Plan* plan = nullptr;
  bool create_only = false;
  bool parallel = false;
  bool large = false;
  double base_limit = 0;
  double run_limit = 0;
  int position = 0;
  std::optional<std::string> impl;
  std::optional<Check> interruption;

  explicit State(const LibraryOptions& options) : zygote(options, channel) {}

  // Returns its wait status.
  int end_process(Flavour which) {
    const Zygote::Death death = zygote.reap(processes.extract(which).mapped().child.id);
    ended_cpu_seconds += death.cpu_seconds;
    return death.wait_status;
  }

  Process& process() {
    const auto found = processes.find(flavour);
    if (found != processes.end()) return found->second;
    Process& fresh = processes.emplace(flavour, Process{zygote.spawn(flavour)}).first->second;
    setsockopt(fresh.child.socket.get(), SOL_SOCKET, SO_RCVTIMEO, &kPollInterval, sizeof(kPollInterval));
    return fresh;
  }

  // Waits for the reply; gives the reason if there will be none.
  std::optional<Check> await(const Process& executor, double limit) {
    double last = executor.cpu_seconds;
    double idle = 0;
    for (char turn = 0;;) {
      const ssize_t received = recv(executor.child.socket.get(), &turn, 1, 0);
      if (received == 1) return std::nullopt;
      if (received == 0 || (errno != EAGAIN && errno != EINTR)) break;
      const double now = cpu_seconds_of(executor.child.id);
      const Vitals vitals = vitals_of(executor.child.id);
      idle = now == std::exchange(last, now) && vitals.asleep ? idle + kPollSeconds : 0;
      const bool bloated = vitals.resident_bytes > kMostResidentBytes;
      if (!bloated && now - executor.cpu_seconds < limit && idle < base_limit) continue;
      end_process(flavour);
      if (bloated)
        return outcome(Verdict::skipped, {},
                       fmt::format("too large: over {} GB of memory", kMostResidentBytes >> 30));
      if (create_only) return outcome(Verdict::skipped, {}, "too large: creation takes too long");
      return outcome(Verdict::fail, Kind::hang, idle > 0 ? "every thread is blocked" : "does not finish");
    }
    const int status = end_process(flavour);
    if (WIFEXITED(status))
      return outcome(Verdict::fail, Kind::crash, fmt::format("exits with status {}", WEXITSTATUS(status)));
    if (WTERMSIG(status) == SIGKILL)
      return outcome(Verdict::skipped, {}, "the executor was killed, perhaps for want of memory");
    return outcome(Verdict::fail, Kind::crash, fmt::format("SIG{}", sigabbrev_np(WTERMSIG(status))));
  }

  Check ask(Request request, int count, double limit) {
    Message& message = channel.message();
    message.request = request;
    message.count = count;
    Process& executor = process();
    const SameCore same_core(executor.child.id, executor.confinement, parallel && request == Request::run);
    send(executor.child.socket.get(), "", 1, MSG_NOSIGNAL);
    if (auto silence = await(executor, limit)) return std::move(*silence);
    executor.cpu_seconds = message.cpu_seconds;
    if (message.ended) end_process(flavour);
    return outcome(message.verdict, message.kind, std::string(message.reason.get()));
  }

  void move_to(int target) {
    const bool resumes = target > 0 && processes.contains(flavour);
    position = target;
    impl.reset();
    Check check = ask(resumes ? Request::next : Request::open, target, base_limit);
    check.position = position;
    if (check.verdict != Verdict::pass) {
      interruption = std::move(check);
    } else if (const std::string_view name = channel.message().impl.get(); !name.empty()) {
      impl = name;
    }
  }
};

Executor::Executor(const LibraryOptions& options) : state_(std::make_unique<State>(options)) {
  // The oracle's large arrays stay with this process, instead of being faulted in again for each case.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

Executor::~Executor() {
  try {
    refresh();
  } catch (const SetupError&) {  // NOLINT(bugprone-empty-catch)
    // The zygote is gone, and its children with it.
  }
}

const LibraryInfo& Executor::library() const { return state_->zygote.library(); }
const std::optional<std::string>& Executor::impl() const { return state_->impl; }
const std::optional<Check>& Executor::interruption() const { return state_->interruption; }
Data Executor::data(int run) const { return state_->channel.data(*state_->plan, run); }

void Executor::open(const Case& c, const Plan& plan, double patience) {
  State& state = *state_;
  const Environment& environment = c.environment;
  state.flavour = {environment.isa, environment.prefer_ymm};
  state.plan = &plan;
  state.create_only = environment.create_only;
  state.parallel = environment.threads > 1 || environment.concurrent;
  const double bytes = state.create_only ? 0 : plan.elements() * environment.runs * sizeof(float);
  if (std::exchange(state.large, bytes > Channel::kKept) && !state.large) state.channel.trim();
  state.base_limit = patience * kBaseSeconds;
  state.run_limit = plan.cost() * kSecondsPerWork * (is_emulated(environment.isa) ? kEmulationSlowdown : 1);
  state.interruption.reset();
  if (!can_run(environment.isa)) {
    state.impl.reset();
    state.interruption =
        outcome(Verdict::skipped, {}, fmt::format("this CPU cannot run {}", name_of(environment.isa)));
    return;
  }
  state.channel.message().line.set(print_line(c));
  state.move_to(0);
}

void Executor::next() { state_->move_to(state_->position + 1); }

Check Executor::run(int runs) {
  State& state = *state_;
  const std::string impl = *state.impl;
  // After a fault, the same implementation may be asked for again.
  if (!state.processes.contains(state.flavour)) state.move_to(state.position);
  Check check = state.impl ? state.ask(Request::run, runs, state.base_limit + (runs * state.run_limit))
                           : outcome(Verdict::skipped, {}, "the implementation is gone");
  check.impl = impl;
  check.position = state.position;
  return check;
}

void Executor::refresh() {
  while (!state_->processes.empty()) state_->end_process(state_->processes.begin()->first);
}

double Executor::cpu_seconds() const {
  double total = state_->ended_cpu_seconds;
  for (const auto& [flavour, process] : state_->processes) total += process.cpu_seconds;
  return total;
}

}  // namespace diffdnn

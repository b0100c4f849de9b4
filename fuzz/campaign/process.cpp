#include "fuzz/campaign/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <exception>

#include "core/support/error.hpp"

namespace diffdnn {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t signalled = 0;

[[noreturn]] void be_worker(pid_t parent, const WorkerProcess::Body& body, Board& board, Link& link) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) std::_Exit(1);
  for (const int signal : kStopSignals) std::signal(signal, SIG_DFL);
  // libFuzzer talks even at verbosity 0.
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  try {
    body(board, link);
    std::_Exit(0);
  } catch (const std::exception& error) {
    link.send({.error = error.what()});
    link.drain();
    std::_Exit(1);
  }
}

}  // namespace

WorkerProcess::WorkerProcess(const Body& body, std::pair<Link, Link> ends)
    : link_(std::move(ends.first)), shared_(sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED) {
  new (shared_.data()) Board;
  adopt_orphans();
  std::fflush(nullptr);
  const pid_t parent = getpid();
  id_ = fork();
  require_system(id_ >= 0, "start a worker");
  if (id_ == 0) be_worker(parent, body, board(), ends.second);
  setpgid(id_, id_);
}

WorkerProcess::~WorkerProcess() {
  kill(-id_, SIGKILL);
  while (waitpid(-id_, nullptr, 0) > 0 || errno == EINTR) {
  }
}

std::optional<std::string> WorkerProcess::ending() const {
  // It stays a zombie until the destructor has used its id.
  siginfo_t end{};
  if (waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid == 0) return std::nullopt;
  if (end.si_code != CLD_EXITED) return strsignal(end.si_status);
  return end.si_status == 0 ? "" : fmt::format("exit status {}", end.si_status);
}

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

void catch_stop_signals() {
  for (const int signal : kStopSignals) {
    // Under nohup, a hang-up stays ignored.
    if (std::signal(signal, [](int) { signalled = 1; }) == SIG_IGN && signal == SIGHUP)
      std::signal(signal, SIG_IGN);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool stop_was_signalled() { return signalled != 0; }

}  // namespace diffdnn

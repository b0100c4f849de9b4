#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "fuzz/campaign/board.hpp"
#include "fuzz/campaign/link.hpp"

namespace diffdnn {

// A forked worker. It leads a process group that holds its executors, so that a Ctrl-C reaches only the
// supervisor, and one signal ends them all. It dies with its parent.
class WorkerProcess {
 public:
  using Body = std::function<void(Board&, Link&)>;

  // An exception that leaves `body` becomes the error of a last update. Throws SetupError.
  explicit WorkerProcess(const Body& body) : WorkerProcess(body, Link::make_pair()) {}
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  pid_t id() const { return id_; }
  Board& board() { return *reinterpret_cast<Board*>(shared_.data()); }
  Link& link() { return link_; }

  // How it ended, if it has: empty for a clean exit.
  std::optional<std::string> ending() const;

 private:
  WorkerProcess(const Body& body, std::pair<Link, Link> ends);

  Link link_;
  Mapping shared_;
  pid_t id_ = 0;
};

// The descendants of a dead child become this process's children, so that it can wait for their end.
void adopt_orphans();

// From now on SIGINT, SIGTERM and SIGHUP only set the flag, and a closed pipe ends nothing.
void catch_stop_signals();
bool stop_was_signalled();

}  // namespace diffdnn

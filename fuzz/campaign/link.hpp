// What the supervisor and a worker tell each other.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/support/posix.hpp"
#include "fuzz/campaign/record.hpp"

namespace diffdnn {

// From a worker: what it has done since its last update. To a worker: only findings.
struct Update {
  Tally tally;
  std::vector<Seed> seeds;
  // Each holds just the hits that it adds.
  std::vector<Finding> findings;
  // Further hits, by the worker's id for the finding.
  Counts hits;
  // As in Run.
  std::vector<std::string> waiting;
  // Set if the worker cannot go on.
  std::string error;
};

// One end of a socket that carries updates. It never blocks: what cannot be sent yet is kept.
class Link {
 public:
  // Throws SetupError.
  static std::pair<Link, Link> make_pair();

  void send(const Update& update);
  // Blocks until all is sent, or the other end is gone.
  void drain();
  // The whole updates that have arrived. It also sends what was kept.
  std::vector<Update> receive();

 private:
  explicit Link(int socket) : socket_(socket) {}
  void push(int flags);

  FileDescriptor socket_;
  std::string inbox_;
  std::string outbox_;
};

}  // namespace diffdnn

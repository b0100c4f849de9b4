// Keeps a client and its executor on one core while they take turns. Left alone, Linux wakes each on an idle
// core, which costs an interrupt and cold caches at every turn: over a third of a small case's time.
#pragma once

#include <sys/types.h>

#include <bitset>
#include <cstddef>

namespace diffdnn {

using Cores = std::bitset<1024>;

// Those that the calling thread may use.
Cores own_cores();
// Thread 0 is the caller. A refusal is ignored, since it costs only speed.
void confine(pid_t thread, const Cores& cores);

// Where an executor's first thread, and its others, were last put.
struct Confinement {
  Cores first;
  Cores others;
};

// Holds both for one turn. Between turns the client is free to move, and the executor follows it.
class SameCore {
 public:
  // An executor that is to run several threads gets all of the client's cores, or its races would not show.
  SameCore(pid_t executor, Confinement& confinement, bool parallel);
  SameCore(const SameCore&) = delete;
  SameCore& operator=(const SameCore&) = delete;
  ~SameCore();

 private:
  Cores allowed_ = own_cores();
};

}  // namespace diffdnn

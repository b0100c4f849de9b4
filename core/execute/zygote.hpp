// The process that has loaded the library and called nothing in it. Executors are its forks: the ISA can be
// capped only before the first call, and forking after OpenMP has run deadlocks.
#pragma once

#include <sys/types.h>

#include "core/execute/library.hpp"
#include "core/execute/server.hpp"

namespace diffdnn {

class Zygote {
 public:
  // The channel outlives this. Throws SetupError, as does everything here.
  Zygote(const LibraryOptions& options, const Channel& channel);
  Zygote(const Zygote&) = delete;
  Zygote& operator=(const Zygote&) = delete;
  ~Zygote();

  const LibraryInfo& library() const { return library_; }

  struct Child {
    pid_t id = 0;
    FileDescriptor socket;
  };
  Child spawn(Flavour flavour);

  struct Death {
    int wait_status = 0;
    double cpu_seconds = 0;
  };
  // Kills the child if it still lives.
  Death reap(pid_t id);

 private:
  pid_t id_ = 0;
  FileDescriptor socket_;
  LibraryInfo library_;
};

}  // namespace diffdnn

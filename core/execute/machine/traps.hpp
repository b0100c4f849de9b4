// Lets parts of the executor handle the traps that they plant or expect.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace diffdnn {

// Runs in a signal handler, on any thread. Returns whether the trap was its own, in which case the thread
// resumes with `context`.
using TrapHandler = bool (*)(int signal, const siginfo_t& info, ucontext_t& context);

// Handlers are asked in the order added, for SIGILL, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE and SIGABRT.
void add_trap_handler(TrapHandler handler);
// Asked after all the others, and should end the process.
void set_last_trap_handler(TrapHandler handler);

}  // namespace diffdnn

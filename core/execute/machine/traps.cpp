#include "core/execute/machine/traps.hpp"

#include <array>
#include <cerrno>
#include <vector>

namespace diffdnn {
namespace {

// Never destroyed: the library's own destructors may still trap.
auto& handlers = *new std::vector<TrapHandler>;
TrapHandler last_handler = nullptr;

void dispatch(int signal, siginfo_t* info, void* raw_context) {
  const int saved_errno = errno;
  auto& context = *static_cast<ucontext_t*>(raw_context);
  for (const TrapHandler handler : handlers) {
    if (handler(signal, *info, context)) {
      errno = saved_errno;
      return;
    }
  }
  if (last_handler != nullptr && last_handler(signal, *info, context)) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void install() {
  // With a stack of its own, the main thread can report a stack overflow.
  static std::array<char, std::size_t{1} << 17> stack;
  const stack_t alternate{.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_sigaction = dispatch;
  // An emulated instruction can fault in its turn.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  for (const int signal : {SIGILL, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE, SIGABRT})
    sigaction(signal, &action, nullptr);
}

}  // namespace

void add_trap_handler(TrapHandler handler) {
  handlers.push_back(handler);
  install();
}

void set_last_trap_handler(TrapHandler handler) {
  last_handler = handler;
  install();
}

}  // namespace diffdnn

#include "core/execute/cores.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <bit>
#include <filesystem>
#include <string>
#include <utility>

namespace diffdnn {

Cores own_cores() {
  cpu_set_t set{};
  sched_getaffinity(0, sizeof(set), &set);
  return std::bit_cast<Cores>(set);
}

void confine(pid_t thread, const Cores& cores) {
  const auto set = std::bit_cast<cpu_set_t>(cores);
  sched_setaffinity(thread, sizeof(set), &set);
}

SameCore::SameCore(pid_t executor, Confinement& confinement, bool parallel) {
  const Cores here = Cores(1) << sched_getcpu();
  if (parallel && std::exchange(confinement.others, allowed_) != allowed_) {
    std::error_code gone;
    for (const auto& thread :
         std::filesystem::directory_iterator(fmt::format("/proc/{}/task", executor), gone))
      confine(std::stoi(thread.path().filename()), allowed_);
    confinement.first = allowed_;
  }
  const Cores& wanted = parallel ? allowed_ : here;
  if (std::exchange(confinement.first, wanted) != wanted) confine(executor, wanted);
  if (allowed_.count() > 1) confine(0, here);
}

SameCore::~SameCore() {
  if (allowed_.count() > 1) confine(0, allowed_);
}

}  // namespace diffdnn

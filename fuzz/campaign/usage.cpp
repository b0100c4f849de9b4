#include "fuzz/campaign/usage.hpp"

#include <sys/times.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>

namespace diffdnn {
namespace {

// 0 if the process is gone.
double memory_mb(const std::filesystem::path& process) {
  std::ifstream file(process / "smaps_rollup");
  double kilobytes = 0;
  for (std::string word; file >> word;)
    if (word == "Pss:" && file >> kilobytes) break;
  return kilobytes / 1024;
}

}  // namespace

double wall_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double own_cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double children_cpu_seconds() {
  tms used{};
  times(&used);
  return static_cast<double>(used.tms_cutime + used.tms_cstime) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

double own_memory_mb() { return memory_mb("/proc/self"); }

std::map<pid_t, double> memory_mb_of_groups(const std::set<pid_t>& groups) {
  std::map<pid_t, double> memory;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (process == 0) continue;
    if (const pid_t group = getpgid(process); groups.contains(group))
      memory[group] += memory_mb(entry.path());
  }
  return memory;
}

}  // namespace diffdnn

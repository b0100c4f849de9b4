#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/case/environment.hpp"
#include "core/support/locations.hpp"

namespace diffdnn {

class Coverage;

struct LibraryOptions {
  // The shared library, or a folder that holds it directly or under lib, lib64 or src.
  std::filesystem::path path = default_library();
  // If set, the executors report the library's basic blocks to it. It outlives them.
  Coverage* coverage = nullptr;
};

struct LibraryInfo {
  std::filesystem::path path;
  // "3.13.4".
  std::string version;
  std::string commit;
  // "OpenMP", "threadpool", "TBB" or "sequential".
  std::string threading;
};

// The ISA caps that this host can run, `native` first, each reaching kernels that the others do not.
std::vector<Isa> testable_isas();
// Whether this host can run the cap, in hardware or by emulation.
bool can_run(Isa isa);
bool is_emulated(Isa isa);

}  // namespace diffdnn

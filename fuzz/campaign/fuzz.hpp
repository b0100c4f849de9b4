// The `fuzz` command.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/support/locations.hpp"
#include "fuzz/options/choices.hpp"

namespace diffdnn {

struct FuzzOptions {
  std::string time = "60s";
  std::string cpu_time;
  // 0: one for each core.
  int jobs = 0;
  int memory_mb = 4096;
  std::optional<std::uint64_t> seed;
  std::filesystem::path out = "diffdnn-out";
  std::string shard;
  SpaceFlags space{.isas = "all", .threads = "1,2,3,8"};
  std::string aim;
  std::filesystem::path around;
  std::string corpus;
  std::vector<std::filesystem::path> seeds;
  bool unguided = false;
  std::filesystem::path library = default_library();
};

int fuzz_command(const FuzzOptions& options);

}  // namespace diffdnn

// The commands that read campaigns and run nothing: `report` and `corpus export`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace diffdnn {

struct MergeOptions {
  std::vector<std::filesystem::path> campaigns;
  std::filesystem::path out;
  // The most seeds to export.
  std::size_t count = SIZE_MAX;
};

int report_command(const MergeOptions& options);
int export_command(const MergeOptions& options);

}  // namespace diffdnn

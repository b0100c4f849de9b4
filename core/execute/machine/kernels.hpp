// The library's JIT generators and implementations by name, and which of them a campaign reached.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/execute/machine/coverage.hpp"

namespace diffdnn {

struct JitKernel {
  // The class, without namespaces and template arguments: "jit_avx2_conv_fwd_kernel_f32_t".
  std::string name;
  // Whether it generated code or executed, for any template arguments.
  bool reached = false;

  bool operator==(const JitKernel&) const = default;
};

// Sorted by name; empty for a stripped library. Reads the file and does not load it. Throws SetupError.
std::vector<JitKernel> jit_kernels(const std::filesystem::path& library, std::span<const Block> hit);

}  // namespace diffdnn

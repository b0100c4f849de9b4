// What the shared flags mean, and the exit statuses.
#pragma once

#include <filesystem>
#include <string>

#include "core/generate/generate.hpp"

namespace diffdnn {

inline constexpr int kExitPassed = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
// `git bisect run` skips a commit on this status.
inline constexpr int kExitUntested = 125;

// --driver, --isa and --threads, as typed. A command sets its own defaults.
struct SpaceFlags {
  std::string drivers;
  std::string isas = "native";
  std::string threads = "1";
};

// Throws InputError. `all` stands for the ISAs that this host can test.
Space parse_space(const SpaceFlags& flags);
// Drops, with a warning, the ISAs that this host cannot run. Throws SetupError if none is left.
void keep_runnable_isas(Space& space);

// The folder that --corpus names: the shipped corpus for "", and an empty path for "none". Throws InputError.
std::filesystem::path corpus_folder(const std::string& flag);

}  // namespace diffdnn

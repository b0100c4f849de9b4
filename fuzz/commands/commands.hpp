// The commands outside campaigns. Each returns its exit status, or throws InputError or SetupError.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "core/support/locations.hpp"
#include "fuzz/options/choices.hpp"

namespace diffdnn {

struct RunOptions {
  // Empty: the default library.
  std::vector<std::string> libraries;
  bool first_impl = false;
  bool list = false;
  bool coverage = false;
  bool json = false;
  bool quiet = false;
  std::filesystem::path junit;
  std::vector<std::string> cases;
};
int run_command(const RunOptions& options);

struct ShrinkOptions {
  std::filesystem::path library = default_library();
  bool first_impl = false;
  std::filesystem::path out;
  std::string corpus;
  std::filesystem::path benchdnn;
  double limit_seconds = 10;
  std::vector<std::string> cases;
};
int shrink_command(const ShrinkOptions& options);

struct ReplayOptions {
  std::vector<std::string> libraries;
  std::filesystem::path junit;
  bool record = false;
  std::string corpus;
};
int replay_command(const ReplayOptions& options);

struct CorpusAddOptions {
  std::string corpus;
  std::string note;
  std::string upstream;
  std::vector<std::string> findings;
};
int corpus_add_command(const CorpusAddOptions& options);

// Keeping the lines distinct takes about 40 bytes for each.
inline constexpr std::int64_t kMostGenerated = 100'000'000;

struct GenOptions {
  std::int64_t count = 100;
  std::uint64_t seed = 0;
  SpaceFlags space;
};
int gen_command(const GenOptions& options);

struct InfoOptions {
  std::filesystem::path library = default_library();
};
int info_command(const InfoOptions& options);

}  // namespace diffdnn

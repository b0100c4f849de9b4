#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace diffdnn {

// Writes JUnit XML as the tests come, in constant memory. With an empty path it does nothing.
class JUnit {
 public:
  enum class Outcome : std::uint8_t { passed, failed, skipped };

  // Throws InputError if the file cannot be made.
  JUnit(std::filesystem::path file, std::string suite);

  void add(std::string_view group, std::string_view name, Outcome outcome, std::string_view message);
  // Throws SetupError if the file could not be written.
  void finish();

 private:
  void write_head();

  std::filesystem::path path_;
  std::string suite_;
  std::ofstream file_;
  std::uint64_t tests_ = 0;
  std::uint64_t failures_ = 0;
  std::uint64_t skipped_ = 0;
};

}  // namespace diffdnn

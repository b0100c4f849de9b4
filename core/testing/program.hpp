// Runs the built programs as a user would.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/process.hpp"

namespace diffdnn {

// `variables` are NAME=VALUE. The ISA cap and the thread count are never inherited from the test's process.
ProcessResult run_diffdnn(const std::vector<std::string>& arguments, std::string_view input = {},
                          const std::vector<std::string>& variables = {});

// Matches a result by its status, its standard output and its standard error.
testing::Matcher<ProcessResult> exits(int status, const testing::Matcher<std::string>& out,
                                      const testing::Matcher<std::string>& err = testing::_);
std::ostream& operator<<(std::ostream& stream, const ProcessResult& result);

// Without the final newline's empty line.
std::vector<std::string> lines_of(std::string_view text);

// A new, empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace diffdnn

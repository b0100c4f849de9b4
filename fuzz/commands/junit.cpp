#include "fuzz/commands/junit.hpp"

#include <cerrno>
#include <cstring>

#include "core/support/error.hpp"

namespace diffdnn {
namespace {

// Lines and kernel names are ASCII. Any other byte might not be valid in XML, so it becomes a '?'.
std::string escaped(std::string_view text) {
  std::string result;
  for (const unsigned char letter : text) {
    if (std::string_view("<>&\"\n").contains(static_cast<char>(letter))) {
      result += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      result += letter < ' ' || letter > '~' ? '?' : static_cast<char>(letter);
    }
  }
  return result;
}

}  // namespace

JUnit::JUnit(std::filesystem::path file, std::string suite)
    : path_(std::move(file)), suite_(std::move(suite)) {
  if (path_.empty()) return;
  std::error_code reported_by_open;
  std::filesystem::create_directories(path_.parent_path(), reported_by_open);
  file_.open(path_);
  if (!file_.seekp(0))
    refuse("--junit {}: {}; give a file that can be written", path_.string(), std::strerror(errno));
  write_head();
  file_.flush();
}

// Padded to a fixed width, so that finish() can write the counts over it.
void JUnit::write_head() {
  file_ << fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"{}\" {:<99}>\n",
      escaped(suite_),
      fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}")", tests_, failures_, skipped_));
}

void JUnit::add(std::string_view group, std::string_view name, Outcome outcome, std::string_view message) {
  if (path_.empty()) return;
  ++tests_;
  file_ << fmt::format(R"(<testcase classname="{}" name="{}">)", escaped(group), escaped(name));
  if (outcome != Outcome::passed) {
    const bool failed = outcome == Outcome::failed;
    ++(failed ? failures_ : skipped_);
    file_ << fmt::format(R"(<{} message="{}"/>)", failed ? "failure" : "skipped", escaped(message));
  }
  file_ << "</testcase>\n";
}

void JUnit::finish() {
  if (path_.empty()) return;
  file_ << "</testsuite>\n</testsuites>\n";
  file_.seekp(0);
  write_head();
  file_.close();
  if (!file_) throw SetupError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
}

}  // namespace diffdnn

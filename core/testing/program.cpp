#include "core/testing/program.hpp"

#include <cstdlib>

#include "core/support/error.hpp"
#include "core/support/locations.hpp"
#include "core/support/text.hpp"

namespace diffdnn {

ProcessResult run_diffdnn(const std::vector<std::string>& arguments, std::string_view input,
                          const std::vector<std::string>& variables) {
  std::vector<std::string> command{"env", "-u", "ONEDNN_MAX_CPU_ISA", "-u", "OMP_NUM_THREADS"};
  command.insert(command.end(), variables.begin(), variables.end());
  command.push_back(program_folder() / "diffdnn");
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_process(command, input);
}

testing::Matcher<ProcessResult> exits(int status, const testing::Matcher<std::string>& out,
                                      const testing::Matcher<std::string>& err) {
  return testing::FieldsAre(status, out, err);
}

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result) {
  return stream << fmt::format("status {}, output:\n{}errors:\n{}", result.status, result.out, result.err);
}

std::vector<std::string> lines_of(std::string_view text) {
  auto lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  return {lines.begin(), lines.end()};
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "diffdnn-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw SetupError("cannot make " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace diffdnn

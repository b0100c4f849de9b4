#include "core/findings/folder.hpp"

#include "core/findings/benchdnn.hpp"
#include "core/findings/bug_report.hpp"
#include "core/findings/json.hpp"
#include "core/findings/reproducer.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"

namespace diffdnn {

std::filesystem::path write_finding(const std::filesystem::path& out, const Sighting& sighting) {
  auto folder = out / "findings" / sighting.finding.id;
  write_file(folder / "line.sh", benchdnn_script(sighting));
  write_file(folder / "line.batch", benchdnn_batch(sighting));
  write_file(folder / "reproducer.cpp", print_reproducer(sighting));
  write_file(folder / "report.md", print_bug_report(sighting));
  // Last, so that a folder that has it is complete.
  write_file(folder / "finding.json", print_sighting(sighting));
  return folder;
}

Sighting read_finding(const std::filesystem::path& path) {
  const auto file = std::filesystem::is_directory(path) ? path / "finding.json" : path;
  if (!std::filesystem::exists(file)) {
    refuse("{}: no finding here; give a folder such as diffdnn-out/findings/ID", path.string());
  }
  const std::string text = read_file(file);
  try {
    return parse_sighting(text);
  } catch (const InputError& error) {
    refuse("{}: {}", file.string(), error.what());
  }
}

}  // namespace diffdnn

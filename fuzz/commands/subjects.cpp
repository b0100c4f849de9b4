#include "fuzz/commands/subjects.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace diffdnn {

std::deque<Subject> load_subjects(const std::vector<std::string>& paths, bool with_coverage) {
  std::deque<Subject> subjects;
  for (const std::string& path : paths) subjects.emplace_back(path, with_coverage);
  if (subjects.empty()) subjects.emplace_back(default_library(), with_coverage);
  const auto version_of = [](const Subject& subject) { return subject.checker.library().version; };
  for (Subject& subject : subjects) {
    if (std::ranges::count(subjects, version_of(subject), version_of) > 1) {
      subject.label += fmt::format(" ({})", subject.path);
    }
  }
  return subjects;
}

}  // namespace diffdnn

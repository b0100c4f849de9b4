#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "core/check/checker.hpp"
#include "core/execute/machine/coverage.hpp"

namespace diffdnn {

// One library under test.
struct Subject {
  // Throws SetupError.
  Subject(const std::string& given_path, bool with_coverage)
      : path(given_path),
        coverage(with_coverage ? std::make_unique<Coverage>() : nullptr),
        checker({.path = given_path, .coverage = coverage.get()}),
        label(checker.library().version) {}

  // As the user gave it.
  std::string path;
  std::unique_ptr<Coverage> coverage;
  Checker checker;
  // Its version, and its path if that is needed to tell it from another.
  std::string label;
};

// One for each --lib, or else the default library.
std::deque<Subject> load_subjects(const std::vector<std::string>& paths, bool with_coverage = false);

}  // namespace diffdnn

// All that a program of properties needs: state each as a Property, and call run_properties from main.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/case/primitive.hpp"
#include "properties/lab.hpp"

namespace diffdnn {

// A statement about one case. Any other case that it runs follows from that one, so one line replays it.
struct Property {
  // Its name in GoogleTest: "Suite.name".
  std::string name;
  // Empty: every driver.
  std::vector<std::string> drivers;
  // The cases that it speaks of; if unset, all. Only these are drawn, and shrinking stays among them.
  Condition applies;
  std::function<void(Lab&, const Case&)> check;
};

using Properties = std::vector<Property>;

// Runs each as a GoogleTest test, and returns the exit status. Takes GoogleTest's flags, and those that
// --help lists.
int run_properties(int argc, char** argv, const Properties& properties);

}  // namespace diffdnn

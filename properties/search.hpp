// Looking for a case that breaks a property, and shrinking it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/findings/finding.hpp"
#include "core/generate/generate.hpp"
#include "properties/property.hpp"

namespace diffdnn {

struct Counterexample {
  Case c;
  // No known bug explains any of the runs that it blames.
  Violation violation;
};

struct Search {
  int held = 0;
  int inapplicable = 0;
  // How many cases were stepped over, by the id of the known bug that they hit.
  std::map<std::string, int> known;
  std::optional<Counterexample> counterexample;
};

// Overrides RC_PARAMS.
struct Budget {
  std::uint64_t seed = 0;
  int cases = 100;
};

// Throws InputError if RC_PARAMS is malformed.
void require_valid_rc_params();

// Draws cases from the space with RapidCheck. Shrinking keeps to the kernel family that failed first.
Search search(const Property& property, Space space, Checker& checker, const Findings& known,
              const std::optional<Budget>& budget = std::nullopt);
// Tries one case, and does not shrink it.
Search replay(const Property& property, const Case& c, Checker& checker, const Findings& known);

}  // namespace diffdnn

// The known bugs: one text file for each, in the `bugs` folder of a corpus.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "core/check/checker.hpp"
#include "core/findings/known_bug.hpp"

namespace diffdnn {

// In order of id. An empty path, or a corpus without `bugs`, has none. Throws InputError.
std::vector<KnownBug> load_known_bugs(const std::filesystem::path& corpus);
// Writes `corpus`/bugs/ID.txt, and returns that path.
std::filesystem::path save_known_bug(const std::filesystem::path& corpus, const KnownBug& bug);

// The bugs to expect in this release, for triage to match. One recorded as fixed is left out, so that it is
// NEW if it comes back.
Findings expected_findings(const std::vector<KnownBug>& bugs, std::string_view release);

enum class Presence : std::uint8_t { fails, fixed, cannot_run };

struct Probe {
  Presence presence = Presence::cannot_run;
  // The failure, or else what the verdict rests on, in `reason`.
  Check check;
};

// Runs the bug's line in a fresh process. `fixed` only if the recorded kernel ran and passed, or the same CPU
// no longer offers it.
Probe probe(Checker& checker, const KnownBug& bug);

}  // namespace diffdnn

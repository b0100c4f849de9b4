// The known bugs: one text file for each, in the `bugs` folder of a corpus.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/check/checker.hpp"
#include "core/findings/finding.hpp"
#include "core/findings/host.hpp"

namespace diffdnn {

struct KnownBug {
  // Has id, minimal, original (the same case), check.impl, check.kind, check.reason and trigger. Its status
  // is `known`, and it has no hits.
  Finding finding;
  // A sentence about the cause, and a link to the upstream report. Either may be empty.
  std::string note;
  std::string upstream;
  // Releases, such as "3.13.4".
  std::vector<std::string> fails_on;
  std::vector<std::string> fixed_on;
  // Where it was seen to fail.
  Host host;
};

// In order of id. An empty path, or a corpus without `bugs`, has none. Throws InputError.
std::vector<KnownBug> load_known_bugs(const std::filesystem::path& corpus);
// Writes `corpus`/bugs/ID.txt, and returns that path.
std::filesystem::path save_known_bug(const std::filesystem::path& corpus, const KnownBug& bug);

// Whether the record says that this release is free of the bug: it is listed as fixed, or is newer than every
// recorded release and the newest of those is fixed.
bool is_recorded_fixed(const KnownBug& bug, std::string_view release);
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

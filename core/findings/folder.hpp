// A finding's folder: finding.json, line.sh, line.batch, reproducer.cpp and report.md.
#pragma once

#include <cstdint>
#include <filesystem>

#include "core/execute/library.hpp"
#include "core/findings/finding.hpp"
#include "core/findings/host.hpp"

namespace diffdnn {

// What real benchdnn made of a finding's line.
enum class Replayed : std::uint8_t { untried, fails, fails_on_dirty_heap, not_shown };

// A finding, and where it was made.
struct Sighting {
  Finding finding;
  LibraryInfo library;
  Host host = this_host();
  // From replay_in_benchdnn().
  Replayed benchdnn = Replayed::untried;
};

// Writes `out`/findings/ID, each file atomically, and returns that folder. It runs the oracle once and the
// library never. Throws SetupError.
std::filesystem::path write_finding(const std::filesystem::path& out, const Sighting& sighting);
// From a finding's folder or its finding.json. Throws InputError.
Sighting read_finding(const std::filesystem::path& path);

}  // namespace diffdnn

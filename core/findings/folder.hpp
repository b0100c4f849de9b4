// A finding's folder: finding.json, line.sh, line.batch, reproducer.cpp and report.md.
#pragma once

#include <filesystem>

#include "core/findings/sighting.hpp"

namespace diffdnn {

// Writes `out`/findings/ID, each file atomically, and returns that folder. It runs the oracle once and the
// library never. Throws SetupError.
std::filesystem::path write_finding(const std::filesystem::path& out, const Sighting& sighting);
// From a finding's folder or its finding.json. Throws InputError.
Sighting read_finding(const std::filesystem::path& path);

}  // namespace diffdnn

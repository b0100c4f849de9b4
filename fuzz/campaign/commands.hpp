// What the rest of the program needs from campaigns.
#pragma once

#include <filesystem>
#include <span>

#include "core/execute/library.hpp"
#include "core/findings/finding.hpp"
#include "fuzz/campaign/tally.hpp"

namespace CLI {
class App;
}

namespace diffdnn {

// Adds `fuzz` and `report` to `program`, and `export` to `corpus`. The one that runs sets `exit_status`.
void add_campaign_commands(CLI::App& program, CLI::App& corpus, int& exit_status);

// Throws InputError unless `out` is missing, empty, or a folder that diffdnn wrote.
void require_own_folder(const std::filesystem::path& out);

// Writes summary.json, report.html and findings/ for findings that no campaign made.
void write_results(const std::filesystem::path& out, const LibraryInfo& library, const Tally& tally,
                   std::span<const Finding> findings);

}  // namespace diffdnn

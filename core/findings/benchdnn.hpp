// A finding as benchdnn replays it.
#pragma once

#include <filesystem>
#include <string>

#include "core/findings/sighting.hpp"

namespace diffdnn {

// The shrunk line, with the implementation filter that it needs and benchdnn's trustworthy reference.
std::string benchdnn_line(const Finding& finding);
// The same after the variables that it needed when it was replayed, as a shell script and as a batch file.
std::string benchdnn_command(const Sighting& sighting);
std::string benchdnn_script(const Sighting& sighting);
std::string benchdnn_batch(const Sighting& sighting);

// Throws InputError unless `program` is a benchdnn that works with `library`.
void require_benchdnn(const std::filesystem::path& program, const LibraryInfo& library);
// Runs the line in the benchdnn at `program`, on `library`.
Replayed replay_in_benchdnn(const std::filesystem::path& program, const LibraryInfo& library,
                            const Finding& finding);

}  // namespace diffdnn

// A finding as benchdnn replays it.
#pragma once

#include <filesystem>
#include <string>

#include "core/findings/folder.hpp"

namespace diffdnn {

// The shrunk line, with the implementation filter that it needs and benchdnn's trustworthy reference.
std::string benchdnn_line(const Finding& finding);

// Runs the line in the benchdnn at `program`, on `library`. Throws InputError if it cannot be started.
Replayed replay_in_benchdnn(const std::filesystem::path& program, const LibraryInfo& library,
                            const Finding& finding);

}  // namespace diffdnn

// Runs a command's arguments through the batch language, following each --batch into its file.
#pragma once

#include <istream>

#include "core/batch/command.hpp"

namespace diffdnn {

inline constexpr std::size_t kMaxBatchDepth = 32;
// For one command, counting a file each time that it is included.
inline constexpr std::size_t kMaxBatchFiles = 10'000;

// A command whose files form a cycle, or pass a limit, is refused before any of its cases. `place` is the
// command's.
void expand_command(const ShellCommand& command, const Place& place, const CaseSink& sink,
                    std::size_t most_files = kMaxBatchFiles);

// As if the command ended with a --batch of this text, which may itself include no file.
void expand_batch_text(const ShellCommand& command, std::istream& text, const CaseSink& sink);

}  // namespace diffdnn

// A file of whole commands, of benchdnn's output, or of a verbose log; or any mix of them, as in a terminal.
#pragma once

#include <cstdint>
#include <istream>
#include <string_view>
#include <unordered_set>

#include "core/batch/batch_file.hpp"

namespace diffdnn {

// Hashes of the logged problems so far. The files of one command share them, so that each problem comes once.
using SeenProblems = std::unordered_set<std::uint64_t>;

void read_transcript(std::istream& stream, std::string_view name, const Environment& defaults,
                     const CaseSink& sink, SeenProblems& seen, std::size_t most_batch_files = kMaxBatchFiles);

}  // namespace diffdnn

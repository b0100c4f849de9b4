// Reads cases in every form that users bring: lines, batch files, benchdnn's output and verbose logs. Cases
// are streamed, so the size of the input does not matter. All bad input goes to the sink; none is thrown.
#pragma once

#include <istream>
#include <span>
#include <string>
#include <string_view>

#include "core/batch/sink.hpp"

namespace diffdnn {

// ONEDNN_MAX_CPU_ISA and OMP_NUM_THREADS from this process's environment. Throws InputError.
Environment inherited_environment();

// Whether this is "--conv" or the like. A command's own options end at the first one.
bool is_driver_flag(std::string_view argument);

// `arguments` are either benchdnn's own, from the driver flag on; or files, folders, "-" for standard input,
// and whole lines in quotes. `defaults` gives the ISA and the thread count where the input has none.
void read_cases(std::span<const std::string> arguments, const Environment& defaults, const CaseSink& sink);
// The contents of one file. `name` is for messages.
void read_cases(std::istream& stream, std::string_view name, const Environment& defaults,
                const CaseSink& sink);

}  // namespace diffdnn

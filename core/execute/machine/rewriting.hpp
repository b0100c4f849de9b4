// Makes tile and f16 instructions run on a CPU that lacks them. The first one that a kernel meets raises
// SIGILL, and the handler rewrites it and those after it into calls of the emulator, which cost far less than
// a signal.
#pragma once

namespace diffdnn {

enum class Rewriting : bool { off, on };

// For this process and all its threads. A tile instruction that is not rewritten, for whatever reason, runs
// in the signal handler. An f16 instruction then stays illegal.
void emulate_instructions(Rewriting rewriting = Rewriting::on);

}  // namespace diffdnn

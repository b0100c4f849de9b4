// Makes tile instructions run on a CPU that lacks them. The first one that a kernel meets raises SIGILL, and
// the handler rewrites it and those after it into calls of the emulator, which cost far less than a signal.
#pragma once

namespace diffdnn {

enum class TileRewriting : bool { off, on };

// For this process and all its threads. An instruction that is not rewritten, for whatever reason, runs in
// the signal handler.
void emulate_tile_instructions(TileRewriting rewriting = TileRewriting::on);

}  // namespace diffdnn

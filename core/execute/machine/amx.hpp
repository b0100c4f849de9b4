// Runs the library's AMX kernels on a CPU that has AVX-512 with VNNI and BF16, and no AMX.
#pragma once

#include <ucontext.h>

#include <string_view>

#include "core/execute/machine/image.hpp"

namespace diffdnn {

// Finds where the library asks what the CPU can do, and changes nothing. Forks inherit the result, and calls
// after the first are free. Throws SetupError.
void prepare_amx(const Image& image);

// From here on, in this process alone, the library sees a CPU with AMX and its instructions work. Call it
// before the library's first call. Throws SetupError.
void emulate_amx(const Image& image);

// The two below are for the handler of a fatal signal, on the thread that got it.

// Whether the signal came from an instruction that every CPU with AMX has, but this host and the emulator
// lack. That says nothing about the library, so the check is skipped.
bool is_not_emulated(int signal, const ucontext_t& context);

// If the emulator raised the signal, as the hardware would have: why, such as "the tile is not configured".
// Otherwise empty.
std::string_view tile_fault();

}  // namespace diffdnn

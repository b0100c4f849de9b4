// Finds places in compiled code where a patch is safe: always the first byte of an instruction.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/execute/machine/library_file.hpp"

namespace diffdnn {

// The sorted addresses of the basic blocks. A block starts a function, is the target of a jump, or follows
// one; calls do not end a block. A function that does not decode cleanly may hold data, such as a jump
// table, and counts as a single block.
std::vector<std::uint32_t> find_blocks(const Code& code);

// The sorted addresses of the instructions that start with these bytes.
std::vector<std::uint32_t> find_instructions(const Code& code, std::span<const std::uint8_t> bytes);

}  // namespace diffdnn

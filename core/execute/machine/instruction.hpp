// The length and control flow of x86-64 instructions. That is all that coverage and patching need, and a full
// disassembler takes seconds over a library of this size.
#pragma once

#include <cstdint>

namespace diffdnn {

inline constexpr int kLongestInstruction = 15;

enum class Flow : std::uint8_t {
  next,
  // A no-op, as compilers put between blocks.
  padding,
  call,
  // To `target` or to the next instruction.
  branch,
  // To `target`.
  jump,
  // Never to the next instruction, and nobody can say where: a return, an indirect jump, a trap.
  leave,
  // Not an instruction that is known here. Its size means nothing.
  unknown,
};

struct Instruction {
  int size = 0;
  Flow flow = Flow::unknown;
  // In bytes from the start of this instruction.
  std::int64_t target = 0;
};

// Reads no further than the instruction's end.
Instruction decode_instruction(const std::uint8_t* code);

}  // namespace diffdnn

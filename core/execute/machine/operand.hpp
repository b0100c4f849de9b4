// The operands of an emulated instruction.
#pragma once

#include <array>
#include <cstdint>

namespace diffdnn {

// In the order of their encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15.
using Registers = std::array<std::uint64_t, 16>;

// An instruction's head is the four bytes after its first, and its tail is the rest.
inline constexpr int kHeadEnd = 5;

struct MemoryOperand {
  // Without the index.
  std::uint8_t* address = nullptr;
  // The index, times its scale.
  std::int64_t offset = 0;
  // Of the SIB byte and the displacement.
  int size = 0;
};

struct AddressForm {
  // The first byte of the head, whose X and B bits extend the index and the base.
  std::uint8_t extensions = 0;
  std::uint8_t modrm = 0;
  // EVEX counts a one-byte displacement in units of the operand's size.
  int unit = 1;
  int immediate_size = 0;
};

// `next` is the address that follows ModRM.
MemoryOperand decode_memory(AddressForm form, const std::uint8_t* next, const Registers& registers);

}  // namespace diffdnn

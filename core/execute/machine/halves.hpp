// The instructions of AVX512-FP16 that oneDNN uses, after Intel's instruction reference: VCVTPH2PSX,
// VCVTPS2PHX, VCVTSH2SS, VADDPH, VFPCLASSPH and VMOVW. Every CPU with AMX has them, so a library that sees
// AMX uses them for f16 and f8 data.
#pragma once

#include <array>
#include <cstdint>

#include "core/execute/machine/operand.hpp"

namespace diffdnn {

inline constexpr std::uint8_t kEvexLead = 0x62;

struct Vectors {
  alignas(64) std::array<std::array<std::uint8_t, 64>, 32> zmm;
  std::array<std::uint64_t, 8> masks;
};

// Whether `head`, after kEvexLead, starts one of them.
bool is_half_instruction(std::uint32_t head);

// Runs one, and returns the size of its tail. Touches exactly the memory that the hardware does. Needs
// AVX-512.
int run_half_instruction(std::uint32_t head, const std::uint8_t* tail, Registers& registers,
                         Vectors& vectors);

}  // namespace diffdnn

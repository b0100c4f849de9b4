// Decodes the twelve instructions of AMX-TILE, AMX-INT8 and AMX-BF16.
#pragma once

#include <cstdint>
#include <optional>

#include "core/execute/machine/operand.hpp"

namespace diffdnn {

enum class TileOp : std::uint8_t {
  ldtilecfg,
  sttilecfg,
  tilerelease,
  tilezero,
  // TILELOADDT1 differs only in a hint to the cache.
  tileloadd,
  tilestored,
  tdpbf16ps,
  tdpbssd,
  tdpbsud,
  tdpbusd,
  tdpbuud,
};

struct TileInstruction {
  TileOp op = TileOp::tilerelease;
  // The tile that is loaded, stored, zeroed or added to.
  int tile = 0;
  // The factors of a product.
  int left = 0;
  int right = 0;
  std::uint8_t* memory = nullptr;
  // Bytes from one row in memory to the next.
  std::int64_t stride = 0;
  int size = 0;
};

// A tile instruction starts with this byte. Its head is two bytes of VEX, the opcode and ModRM.
inline constexpr std::uint8_t kVexLead = 0xc4;

// `tail` is the address that follows the head. Gives nothing for other instructions, and for encodings that
// the hardware refuses.
std::optional<TileInstruction> decode_tile_instruction(std::uint32_t head, const std::uint8_t* tail,
                                                       const Registers& registers);

}  // namespace diffdnn

// One thread's tile registers, and what each instruction does to them, after Intel's instruction reference.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/execute/machine/tile_instruction.hpp"

namespace diffdnn {

// Palette 1, the only one there is.
inline constexpr int kTileCount = 8;
inline constexpr int kTileRows = 16;
inline constexpr int kTileRowBytes = 64;

// As LDTILECFG reads it.
struct TileConfig {
  std::uint8_t palette = 0;
  std::uint8_t start_row = 0;
  std::array<std::uint8_t, 14> reserved{};
  std::array<std::uint16_t, 16> row_bytes{};
  std::array<std::uint8_t, 16> rows{};

  bool operator==(const TileConfig&) const = default;
};

using Tile = std::array<std::array<std::uint8_t, kTileRowBytes>, kTileRows>;

struct Tiles {
  TileConfig config;
  // Zero outside each tile's configured shape.
  alignas(64) std::array<Tile, kTileCount> data{};
};

struct TileFault {
  // What Linux sends: SIGILL for #UD, SIGSEGV for #GP.
  int signal = 0;
  std::string_view reason;
};

// Touches exactly the memory that the hardware does, so a bad address faults here too. Needs AVX-512 with
// VNNI.
std::optional<TileFault> execute(const TileInstruction& instruction, Tiles& tiles);

}  // namespace diffdnn

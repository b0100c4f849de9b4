#include "core/execute/machine/tiles.hpp"

#include <immintrin.h>

#include <csignal>

#include "core/execute/machine/bytes.hpp"
#include "core/execute/machine/tile_products.hpp"

namespace diffdnn {
namespace {

std::optional<TileFault> configure(const TileConfig& config, Tiles& tiles) {
  const auto refuse = [](std::string_view reason) { return TileFault{SIGSEGV, reason}; };
  if (config.palette > 1) return refuse("the tile configuration has an unknown palette");
  if (config.palette == 1) {
    if (config.reserved != TileConfig{}.reserved) return refuse("the tile configuration sets reserved bytes");
    for (std::size_t tile = 0; tile < config.rows.size(); ++tile) {
      const int rows = config.rows[tile], row_bytes = config.row_bytes[tile];
      if (rows > kTileRows || row_bytes > kTileRowBytes) return refuse("a tile is configured too large");
      if ((rows == 0) != (row_bytes == 0))
        return refuse("a tile is configured with only rows or only columns");
      if (tile >= kTileCount && rows != 0) return refuse("the tile configuration has more than eight tiles");
    }
  }
  tiles.config = config.palette == 1 ? config : TileConfig{};
  tiles.data = {};
  return {};
}

// The checks of exception classes AMX-E3 to AMX-E5. Empty if the instruction may run.
std::string_view objection(const TileInstruction& instruction, const TileConfig& config) {
  const auto& [op, tile, left, right, memory, stride, size] = instruction;
  const auto& rows = config.rows;
  const auto& row_bytes = config.row_bytes;
  const bool is_product = op >= TileOp::tdpbf16ps;
  for (const int used : {tile, is_product ? left : tile, is_product ? right : tile}) {
    if (rows[used] == 0) return "the tile is not configured";
    if (op != TileOp::tilezero && row_bytes[used] % 4 != 0)
      return "the tile's rows are not a multiple of 4 bytes";
  }
  if (op == TileOp::tilezero) return {};
  if (!is_product) return config.start_row < rows[tile] ? "" : "the start row is outside the tile";
  if (tile == left || tile == right || left == right) return "a tile product uses one tile twice";
  if (rows[tile] != rows[left] || row_bytes[tile] != row_bytes[right] || row_bytes[left] != 4 * rows[right]) {
    return "the shapes in a tile product do not match";
  }
  return {};
}

[[gnu::target("avx512bw")]] void move_rows(const TileInstruction& instruction, Tiles& tiles) {
  Tile& tile = tiles.data[instruction.tile];
  const int rows = tiles.config.rows[instruction.tile];
  const auto columns = static_cast<__mmask16>((1U << tiles.config.row_bytes[instruction.tile] / 4) - 1);
  const std::int64_t stride = instruction.stride;
  const bool is_load = instruction.op == TileOp::tileloadd;
  std::uint8_t* memory = instruction.memory + tiles.config.start_row * stride;
  for (int row = tiles.config.start_row; row < rows; ++row, memory += stride) {
    if (is_load) {
      _mm512_store_si512(&tile[row], _mm512_maskz_loadu_epi32(columns, memory));
    } else {
      _mm512_mask_storeu_epi32(memory, columns, _mm512_load_si512(&tile[row]));
    }
  }
}

}  // namespace

std::optional<TileFault> execute(const TileInstruction& instruction, Tiles& tiles) {
  TileConfig& config = tiles.config;
  if (instruction.op == TileOp::ldtilecfg)
    return configure(read_bytes<TileConfig>(instruction.memory), tiles);
  if (instruction.op == TileOp::tilerelease) return configure({}, tiles);
  if (instruction.op == TileOp::sttilecfg) {
    write_bytes(instruction.memory, config);
    return {};
  }
  if (const auto reason = objection(instruction, config); !reason.empty()) return TileFault{SIGILL, reason};
  if (instruction.op == TileOp::tilezero) {
    tiles.data[instruction.tile] = {};
  } else if (instruction.op == TileOp::tileloadd || instruction.op == TileOp::tilestored) {
    move_rows(instruction, tiles);
  } else {
    add_product(instruction.op, {.sum = tiles.data[instruction.tile],
                                 .left = tiles.data[instruction.left],
                                 .right = tiles.data[instruction.right],
                                 .rows = config.rows[instruction.tile],
                                 .columns = config.row_bytes[instruction.tile] / 4,
                                 .depth = config.rows[instruction.right]});
  }
  config.start_row = 0;
  return {};
}

}  // namespace diffdnn

// The arithmetic of the five dot-product instructions.
#pragma once

#include "core/execute/machine/tiles.hpp"

namespace diffdnn {

// The tiles are aligned to 64 bytes. Sizes count 4-byte elements, each of four int8 or two bf16 values.
struct TileProduct {
  Tile& sum;
  const Tile& left;
  const Tile& right;
  int rows;
  int columns;
  int depth;
};

void add_product(TileOp op, const TileProduct& product);

}  // namespace diffdnn

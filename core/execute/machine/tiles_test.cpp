// The expected values are worked out from the pseudo-code in Intel's instruction reference.
#include "core/execute/machine/tiles.hpp"

#include <gmock/gmock.h>
#include <xmmintrin.h>

#include <bit>
#include <csignal>
#include <numeric>

#include "core/execute/library.hpp"
#include "core/execute/machine/bytes.hpp"

namespace diffdnn {
namespace {

using enum TileOp;
using testing::Each;

// Tile 0 is the sum, and tiles 1 and 2 are the factors.
TileConfig shapes(int rows, int columns, int depth) {
  TileConfig config{.palette = 1};
  config.rows[0] = config.rows[1] = rows;
  config.row_bytes[0] = config.row_bytes[2] = 4 * columns;
  config.row_bytes[1] = 4 * depth;
  config.rows[2] = depth;
  return config;
}

class TileRegisters : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_run(Isa::avx512_core_vnni)) GTEST_SKIP() << "the emulator needs AVX-512 with VNNI";
  }

  // These return the signal that the instruction raises, or 0.
  int run(const TileInstruction& instruction) {
    return execute(instruction, tiles).value_or(TileFault{}).signal;
  }
  int run(TileOp op, int tile, void* memory = nullptr, std::int64_t stride = 0) {
    return run({.op = op, .tile = tile, .memory = static_cast<std::uint8_t*>(memory), .stride = stride});
  }
  int configure(TileConfig config) { return run(ldtilecfg, 0, &config); }
  int multiply(TileOp op) { return run({.op = op, .tile = 0, .left = 1, .right = 2}); }

  // A product with one row and one column.
  std::uint32_t dot(TileOp op, std::uint32_t sum, std::vector<std::uint32_t> left,
                    std::vector<std::uint32_t> right) {
    EXPECT_EQ(configure(shapes(1, 1, static_cast<int>(left.size()))), 0);
    run(tileloadd, 0, &sum);
    run(tileloadd, 1, left.data());
    run(tileloadd, 2, right.data(), 4);
    EXPECT_EQ(multiply(op), 0);
    run(tilestored, 0, &sum);
    return sum;
  }

  Tiles tiles;
};

TEST_F(TileRegisters, TheConfigurationReadsBackAndLoadingItZeroesTheTiles) {
  TileConfig stored;
  tiles.data[0][0][0] = 1;
  EXPECT_EQ(configure(shapes(3, 2, 5)), 0);
  EXPECT_EQ(tiles.data[0], Tile{});
  run(sttilecfg, 0, &stored);
  EXPECT_EQ(stored, shapes(3, 2, 5));

  run(tilerelease, 0);
  run(sttilecfg, 0, &stored);
  EXPECT_EQ(stored, TileConfig{});

  configure(shapes(3, 2, 5));
  EXPECT_EQ(configure({.palette = 0, .start_row = 9, .rows = {99}}), 0);
  run(sttilecfg, 0, &stored);
  EXPECT_EQ(stored, TileConfig{});
}

TEST_F(TileRegisters, ABadConfigurationIsAProtectionFault) {
  EXPECT_EQ(configure({.palette = 2}), SIGSEGV);
  EXPECT_EQ(configure({.palette = 1, .reserved = {1}}), SIGSEGV);
  EXPECT_EQ(configure(shapes(17, 1, 1)), SIGSEGV);
  EXPECT_EQ(configure(shapes(1, 17, 1)), SIGSEGV);
  EXPECT_EQ(configure(shapes(0, 1, 1)), SIGSEGV);
  EXPECT_EQ(configure(shapes(1, 0, 1)), SIGSEGV);
  TileConfig ninth_tile{.palette = 1};
  ninth_tile.rows[8] = ninth_tile.row_bytes[8] = 4;
  EXPECT_EQ(configure(ninth_tile), SIGSEGV);
}

TEST_F(TileRegisters, APartialTileMovesOnlyItsOwnBytes) {
  std::array<std::uint32_t, 9> source{}, copy{};
  std::ranges::iota(source, 1);
  configure(shapes(2, 2, 1));
  run(tileloadd, 0, &source[3], -12);
  run(tilestored, 0, copy.data(), 16);
  EXPECT_THAT(copy, testing::ElementsAre(4, 5, 0, 0, 1, 2, 0, 0, 0));
  EXPECT_THAT(std::span(tiles.data[0][0]).subspan(8), Each(0));
  EXPECT_THAT(tiles.data[0][2], Each(0));
  run(tilezero, 0);
  EXPECT_EQ(tiles.data[0], Tile{});
}

TEST_F(TileRegisters, ALoadBeginsAtTheStartRowAndResetsIt) {
  std::array<std::uint32_t, 2> source{7, 8}, copy{9, 9};
  TileConfig config = shapes(2, 1, 1);
  config.start_row = 1;
  configure(config);
  run(tileloadd, 0, source.data(), 4);
  run(tilestored, 0, copy.data(), 4);
  EXPECT_THAT(copy, testing::ElementsAre(0, 8));
  config.start_row = 2;
  configure(config);
  EXPECT_EQ(run(tileloadd, 0, source.data(), 4), SIGILL);
}

TEST_F(TileRegisters, UnconfiguredAndMismatchedTilesAreIllegal) {
  for (const TileOp op : {tilezero, tileloadd, tilestored, tdpbssd, tdpbf16ps})
    EXPECT_EQ(multiply(op), SIGILL);
  configure(shapes(2, 2, 2));
  EXPECT_EQ(run(tilezero, 3), SIGILL);
  EXPECT_EQ(run({.op = tdpbssd, .tile = 0, .left = 1, .right = 3}), SIGILL);
  EXPECT_EQ(run({.op = tdpbssd, .tile = 0, .left = 0, .right = 2}), SIGILL);
  EXPECT_EQ(run({.op = tdpbssd, .tile = 0, .left = 1, .right = 0}), SIGILL);
  EXPECT_EQ(run({.op = tdpbssd, .tile = 0, .left = 1, .right = 1}), SIGILL);
  EXPECT_EQ(multiply(tdpbssd), 0);

  std::vector configs(3, shapes(2, 2, 2));
  configs[0].rows[1] = 3;
  configs[1].rows[2] = 3;
  configs[2].row_bytes[2] = 12;
  for (const TileConfig& config : configs) {
    configure(config);
    EXPECT_EQ(multiply(tdpbssd), SIGILL);
  }
  configure({.palette = 1, .row_bytes = {6}, .rows = {1}});
  EXPECT_EQ(run(tileloadd, 0), SIGILL);
  EXPECT_EQ(run(tilezero, 0), 0);
}

TEST_F(TileRegisters, EachInt8ProductReadsItsOwnSignsAndWraps) {
  // Bytes ff 80 7f 02 and fe 03 81 80.
  const std::vector<std::uint32_t> left{0x027f80ff}, right{0x808103fe};
  EXPECT_EQ(dot(tdpbssd, 5, left, right), 5 + -1 * -2 + -128 * 3 + 127 * -127 + 2 * -128);
  EXPECT_EQ(dot(tdpbsud, 5, left, right), 5 + -1 * 254 + -128 * 3 + 127 * 129 + 2 * 128);
  EXPECT_EQ(dot(tdpbusd, 5, left, right), 5 + 255 * -2 + 128 * 3 + 127 * -127 + 2 * -128);
  EXPECT_EQ(dot(tdpbuud, 5, left, right), 5 + 255 * 254 + 128 * 3 + 127 * 129 + 2 * 128);
  EXPECT_EQ(dot(tdpbssd, 0x7fffffff, {1}, {1}), 0x80000000);
}

TEST_F(TileRegisters, AProductFillsItsShapeAndNoMore) {
  for (const TileOp op : {tdpbssd, tdpbuud, tdpbf16ps}) {
    const auto element = [&](int value) -> std::uint32_t {
      return op == tdpbf16ps ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : value;
    };
    configure(shapes(11, 5, 3));
    Tile expected{};
    for (int row = 0; row < 11; ++row) {
      for (int column = 0; column < 5; ++column) {
        int sum = 0;
        for (int k = 0; k < 3; ++k) {
          write_bytes(&tiles.data[1][row][4 * k], element(row + k));
          write_bytes(&tiles.data[2][k][4 * column], element(column + 7 * k));
          sum += (row + k) * (column + 7 * k);
        }
        write_bytes(&expected[row][4 * column], element(sum));
      }
    }
    multiply(op);
    EXPECT_EQ(tiles.data[0], expected);
  }
}

// As bf16: 1 is 3f80, 3 is 4040, 2^-24 is 3380, 2^-126 is 0080, 2^127 is 7f00, and 0.5 is 3f00.
TEST_F(TileRegisters, Bf16RoundsToNearestEvenWhateverMxcsrSays) {
  constexpr std::uint32_t kOne = 0x3f800000;
  const unsigned usual = _mm_getcsr(), upward = _MM_MASK_MASK | _MM_ROUND_UP;
  _mm_setcsr(upward);
  EXPECT_EQ(dot(tdpbf16ps, kOne, {0x3380}, {0x3f80}), kOne);
  EXPECT_EQ(dot(tdpbf16ps, kOne, {0x3380}, {0x4040}), kOne + 2);
  // The two halves of an ulp meet each other before they meet the sum.
  EXPECT_EQ(dot(tdpbf16ps, kOne, {0x3380'3380}, {0x3f80'3f80}), kOne + 1);
  // After a 1 among the even elements, even halves are lost one by one, and odd ones are not.
  EXPECT_EQ(dot(tdpbf16ps, 0, {0x3f80, 0x3380, 0x3380}, {0x3f80, 0x3f80, 0x3f80}), kOne);
  EXPECT_EQ(dot(tdpbf16ps, 0, {0x3380'3f80, 0x3380'0000}, {0x3f80'3f80, 0x3f80'0000}), kOne + 1);
  EXPECT_EQ(_mm_getcsr(), upward);
  _mm_setcsr(usual);
}

TEST_F(TileRegisters, Bf16TakesDenormalsAsZeroAndKeepsInfinities) {
  EXPECT_EQ(dot(tdpbf16ps, 0, {0x0040}, {0x7f00}), 0);
  EXPECT_EQ(dot(tdpbf16ps, 0, {0x0080}, {0x3f00}), 0);
  EXPECT_EQ(dot(tdpbf16ps, 0x00400000, {0x0080}, {0x3f80}), 0x00800000);
  EXPECT_EQ(dot(tdpbf16ps, 0, {0x7f00}, {0x4040}), 0x7f800000);
  EXPECT_TRUE(std::isnan(std::bit_cast<float>(dot(tdpbf16ps, 0, {0x7f80}, {0}))));
  EXPECT_THAT(std::span(tiles.data[0][0]).subspan(4), Each(0));
}

}  // namespace
}  // namespace diffdnn

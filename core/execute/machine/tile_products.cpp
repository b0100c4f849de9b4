#include "core/execute/machine/tile_products.hpp"

#include <immintrin.h>

#include "core/execute/machine/bytes.hpp"

namespace diffdnn {
namespace {

// A row of a tile. The intrinsics' own types cannot be template arguments.
using Words [[gnu::vector_size(64)]] = std::uint32_t;
using Reals [[gnu::vector_size(64)]] = float;

// The sums of this many rows stay in registers. Rows past the tile's last are computed and dropped.
constexpr int kRowsAtOnce = 8;

__mmask16 first_lanes(int count) { return static_cast<__mmask16>((1U << count) - 1); }

[[gnu::target("avx512vnni")]] Words load(const Tile& tile, int row) {
  return Words(_mm512_load_si512(&tile[row]));
}

template <bool RightIsSigned>
[[gnu::target("avx512vnni")]] Words add_dot(Words sum, Words left, Words right) {
  return Words(_mm512_dpbusd_epi32(__m512i(sum), __m512i(RightIsSigned ? left : right),
                                   __m512i(RightIsSigned ? right : left)));
}

// VNNI multiplies unsigned by signed bytes. Where both factors are of one kind, flipping the top bits of the
// left one changes its kind and moves it by 128, and the product of that offset is taken off again.
template <bool LeftIsSigned, bool RightIsSigned>
[[gnu::target("avx512vnni")]] void add_int8_product(const TileProduct& product) {
  const Words flip = Words{} + (LeftIsSigned == RightIsSigned ? 0x80808080 : 0);
  Words offset{};
  if (LeftIsSigned == RightIsSigned) {
    for (int k = 0; k < product.depth; ++k)
      offset = add_dot<RightIsSigned>(offset, flip, load(product.right, k));
  }
  for (int first = 0; first < product.rows; first += kRowsAtOnce) {
    std::array<Words, kRowsAtOnce> sums{};
    for (int k = 0; k < product.depth; ++k) {
      const Words right = load(product.right, k);
#pragma GCC unroll 8
      for (int row = 0; row < kRowsAtOnce; ++row) {
        const Words left = flip ^ read_bytes<std::uint32_t>(&product.left[first + row][4 * k]);
        sums[row] = add_dot<RightIsSigned>(sums[row], left, right);
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRowsAtOnce; ++row) {
      if (first + row >= product.rows) break;
      _mm512_mask_store_epi32(&product.sum[first + row], first_lanes(product.columns),
                              __m512i(load(product.sum, first + row) + sums[row] - offset));
    }
  }
}

[[gnu::target("avx512vnni")]] Reals even_values(Words pairs) { return Reals(pairs << 16); }
[[gnu::target("avx512vnni")]] Reals odd_values(Words pairs) { return Reals(pairs & 0xffff0000); }

// Even and odd elements are summed apart, each from zero. Their total is then added to the tile. Not inlined,
// so that the arithmetic stays between the caller's two changes of MXCSR.
[[gnu::target("avx512vnni"), gnu::noinline]] void add_bf16_product(const TileProduct& product) {
  for (int first = 0; first < product.rows; first += kRowsAtOnce) {
    std::array<Reals, kRowsAtOnce> left_even, left_odd, even{}, odd{};
    for (int row = 0; row < kRowsAtOnce; ++row) {
      left_even[row] = even_values(load(product.left, first + row));
      left_odd[row] = odd_values(load(product.left, first + row));
    }
    for (int k = 0; k < product.depth; ++k) {
      const Words right = load(product.right, k);
#pragma GCC unroll 8
      for (int row = 0; row < kRowsAtOnce; ++row) {
        even[row] = _mm512_fmadd_ps(_mm512_set1_ps(left_even[row][k]), even_values(right), even[row]);
        odd[row] = _mm512_fmadd_ps(_mm512_set1_ps(left_odd[row][k]), odd_values(right), odd[row]);
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRowsAtOnce; ++row) {
      if (first + row >= product.rows) break;
      _mm512_mask_store_ps(&product.sum[first + row], first_lanes(product.columns),
                           Reals(load(product.sum, first + row)) + (even[row] + odd[row]));
    }
  }
}

}  // namespace

void add_product(TileOp op, const TileProduct& product) {
  switch (op) {
    case TileOp::tdpbssd: add_int8_product<true, true>(product); break;
    case TileOp::tdpbsud: add_int8_product<true, false>(product); break;
    case TileOp::tdpbusd: add_int8_product<false, true>(product); break;
    case TileOp::tdpbuud: add_int8_product<false, false>(product); break;
    default: {
      // The hardware neither reads nor changes MXCSR. It rounds to nearest even, and takes denormals as zero.
      const unsigned callers = _mm_getcsr();
      _mm_setcsr(_MM_MASK_MASK | _MM_ROUND_NEAREST | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
      add_bf16_product(product);
      _mm_setcsr(callers);
    }
  }
}

}  // namespace diffdnn

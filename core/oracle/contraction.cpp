#include "core/oracle/contraction.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// The nest is a batch of matrix products, whose rows, columns and terms lie at tabulated offsets.
struct Offset {
  Dim a = 0;
  Dim b = 0;
  Dim out = 0;
};
using Offsets = std::vector<Offset>;

void extend(Offsets& offsets, const Loop& loop) {
  Offsets longer;
  longer.reserve(offsets.size() * loop.extent);
  for (const Offset& base : offsets) {
    for (Dim i = 0; i < loop.extent; ++i) {
      longer.push_back({base.a + (i * loop.a), base.b + (i * loop.b), base.out + (i * loop.out)});
    }
  }
  offsets = std::move(longer);
}

// A tile of sums fills most of AVX-512's registers, and a panel of b fits the L1 cache.
constexpr std::size_t kLanes = 16;
constexpr std::size_t kTileRows = 6;
constexpr std::size_t kPanelTerms = 256;
using Lanes [[gnu::vector_size(kLanes * sizeof(float))]] = float;

template <std::size_t kVectors>
void multiply(std::span<const Offset> rows, std::span<const Offset> columns, std::span<const Offset> terms,
              const float* a, const float* b, float* out) {
  constexpr std::size_t kWidth = kVectors * kLanes;
  alignas(Lanes) std::array<std::array<float, kWidth>, kPanelTerms> panel;
  const bool contiguous =
      columns.size() == kWidth &&
      std::ranges::adjacent_find(columns, [](auto& x, auto& y) { return y.b != x.b + 1; }) == columns.end();
  for (std::size_t k = 0; k < terms.size(); ++k) {
    if (contiguous) {
      std::memcpy(panel[k].data(), b + terms[k].b + columns[0].b, sizeof(panel[k]));
    } else {
      panel[k] = {};
    }
  }
  for (std::size_t n = 0; n < columns.size() && !contiguous; ++n) {
    for (std::size_t k = 0; k < terms.size(); ++k) panel[k][n] = b[columns[n].b + terms[k].b];
  }
  for (std::size_t first = 0; first < rows.size(); first += kTileRows) {
    const auto tile = rows.subspan(first, std::min(kTileRows, rows.size() - first));
    std::array<const float*, kTileRows> row{};
    for (std::size_t m = 0; m < kTileRows; ++m) row[m] = a + tile[std::min(m, tile.size() - 1)].a;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a template would drop the alignment.
    Lanes sums[kTileRows][kVectors] = {};
    for (std::size_t k = 0; k < terms.size(); ++k) {
      for (std::size_t v = 0; v < kVectors; ++v) {
        Lanes lanes;
        std::memcpy(&lanes, &panel[k][v * kLanes], sizeof(lanes));
        for (std::size_t m = 0; m < kTileRows; ++m) sums[m][v] += row[m][terms[k].a] * lanes;
      }
    }
    std::array<std::array<float, kWidth>, kTileRows> results;
    std::memcpy(&results, &sums, sizeof(results));
    for (std::size_t m = 0; m < tile.size(); ++m) {
      for (std::size_t n = 0; n < columns.size(); ++n) out[tile[m].out + columns[n].out] += results[m][n];
    }
  }
}

DIFFDNN_VECTORIZED void multiply_all(std::span<const Offset> rows, std::span<const Offset> columns,
                                     std::span<const Offset> terms, const float* a, const float* b,
                                     float* out) {
  constexpr std::size_t kBlockRows = 128 * kTileRows;
  const auto part = [](std::span<const Offset> all, std::size_t first, std::size_t most) {
    return all.subspan(first, std::min(most, all.size() - first));
  };
  for (std::size_t m = 0; m < rows.size(); m += kBlockRows) {
    for (std::size_t k = 0; k < terms.size(); k += kPanelTerms) {
      for (std::size_t n = 0; n < columns.size(); n += 2 * kLanes) {
        const auto some = part(columns, n, 2 * kLanes);
        if (some.size() > kLanes) {
          multiply<2>(part(rows, m, kBlockRows), some, part(terms, k, kPanelTerms), a, b, out);
        } else {
          multiply<1>(part(rows, m, kBlockRows), some, part(terms, k, kPanelTerms), a, b, out);
        }
      }
    }
  }
}

}  // namespace

void contract(const Loops& loops, std::span<const float> a, std::span<const float> b, std::span<float> out) {
  if (std::ranges::contains(loops, 0, &Loop::extent)) return;
  Offsets batches(1);
  Offsets rows(1);
  Offsets columns(1);
  Offsets terms(1);
  for (const Loop& loop : loops) {
    if (loop.extent == 1) continue;
    extend(loop.out == 0 ? terms : loop.b == 0 ? rows : loop.a == 0 ? columns : batches, loop);
  }
  // Panels are copied and rows are read in place, so a few rows had better be the panel than transpose all of
  // b.
  if (rows.size() <= kLanes && columns.size() > 2 * kLanes && columns[1].b != 1) {
    std::swap(rows, columns);
    std::swap(a, b);
    for (Offsets* offsets : {&batches, &rows, &columns, &terms}) {
      for (Offset& offset : *offsets) std::swap(offset.a, offset.b);
    }
  }
  for (const Offset& batch : batches) {
    multiply_all(rows, columns, terms, a.data() + batch.a, b.data() + batch.b, out.data() + batch.out);
  }
}

}  // namespace diffdnn

#include "core/execute/packing.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/case/encoding.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// Long enough for the conversions to run at full speed.
constexpr std::size_t kLeastColumns = 256;

// What each index of one dim adds to an element's offset.
Dims offsets_along(const Blocking& blocking, std::size_t dim) {
  Dims offsets(blocking.dims[dim]);
  const bool blocked = std::ranges::contains(blocking.block_dims, static_cast<Dim>(dim));
  for (Dim index = 0; index < blocking.dims[dim]; ++index) {
    Dim rest = index;
    Dim stride = 1;
    for (std::size_t block = blocked ? blocking.block_sizes.size() : 0; block-- > 0;
         stride *= blocking.block_sizes[block]) {
      if (std::cmp_not_equal(blocking.block_dims[block], dim)) continue;
      offsets[index] += rest % blocking.block_sizes[block] * stride;
      rest /= blocking.block_sizes[block];
    }
    offsets[index] += rest * blocking.strides[dim];
  }
  return offsets;
}

Dims all_sums(const Dims& outer, const Dims& inner) {
  Dims sums(outer.size() * inner.size());
  auto sum = sums.begin();
  for (const Dim base : outer)
    sum = std::ranges::transform(inner, sum, [=](Dim offset) { return base + offset; }).out;
  return sums;
}

// One row of elements in a buffer.
struct Row {
  int bits;
  Dim start;
  std::span<const Dim> columns;
  bool contiguous;

  // Calls `visit(i, offset, word)` for each element, with a word of the elements' size.
  template <class Visit>
  void for_each(Visit visit) const {
    // Copies, since a store through a byte pointer could otherwise change them.
    const auto walk = [&, first = start, places = columns](auto word) {
      if (contiguous) {
        for (std::size_t i = 0; i < places.size(); ++i) visit(i, (first + i) * sizeof(word), word);
      } else {
        for (std::size_t i = 0; i < places.size(); ++i) visit(i, (first + places[i]) * sizeof(word), word);
      }
    };
    if (bits == 32) walk(std::uint32_t{});
    if (bits == 16) walk(std::uint16_t{});
    if (bits == 8) walk(std::uint8_t{});
  }
};

DIFFDNN_VECTORIZED void store(const Row& row, const std::uint32_t* codes, std::byte* buffer) {
  row.for_each([=](std::size_t i, std::size_t offset, auto word) {
    word = static_cast<decltype(word)>(codes[i]);
    std::memcpy(buffer + offset, &word, sizeof(word));
  });
  for (std::size_t i = 0; row.bits == 4 && i < row.columns.size(); ++i) {
    const Dim offset = row.start + row.columns[i];
    const int shift = offset % 2 == 0 ? 0 : 4;
    std::byte& byte = buffer[offset / 2];
    byte = (byte & ~(std::byte{0xf} << shift)) | (static_cast<std::byte>(codes[i] & 0xf) << shift);
  }
}

DIFFDNN_VECTORIZED void load(const Row& row, const std::byte* buffer, std::uint32_t* codes) {
  row.for_each([=](std::size_t i, std::size_t offset, auto word) {
    std::memcpy(&word, buffer + offset, sizeof(word));
    codes[i] = word;
  });
  for (std::size_t i = 0; row.bits == 4 && i < row.columns.size(); ++i) {
    const Dim offset = row.start + row.columns[i];
    codes[i] = std::to_integer<std::uint32_t>(buffer[offset / 2] >> (offset % 2 == 0 ? 0 : 4)) & 0xf;
  }
}

}  // namespace

Dim Blocking::span() const {
  if (element_count(dims) == 0) return 0;
  Dims blocks = padded_dims;
  for (std::size_t block = 0; block < block_sizes.size(); ++block)
    blocks[block_dims[block]] /= block_sizes[block];
  Dim most = element_count(block_sizes);
  for (std::size_t dim = 0; dim < dims.size(); ++dim) {
    if (blocks[dim] > 1) most = std::max(most, blocks[dim] * strides[dim]);
  }
  return offset + most;
}

Placement::Placement(const Blocking& blocking) {
  if (element_count(blocking.dims) == 0) {
    rows_.clear();
    return;
  }
  rows_ = {blocking.offset};
  for (std::size_t dim = blocking.dims.size(); dim-- > 0;) {
    if (blocking.dims[dim] == 1) continue;
    Dims& table = columns_.size() < kLeastColumns ? columns_ : rows_;
    table = all_sums(offsets_along(blocking, dim), table);
  }
  contiguous_ =
      std::ranges::adjacent_find(columns_, [](Dim a, Dim b) { return b != a + 1; }) == columns_.end();
}

void Placement::pack(DataType type, std::span<const float> values, std::byte* buffer) const {
  std::vector<std::uint32_t> codes(columns_.size());
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    encode(type, values.subspan(row * codes.size(), codes.size()), codes);
    store({info(type).bits, rows_[row], columns_, contiguous_}, codes.data(), buffer);
  }
}

void Placement::unpack(DataType type, const std::byte* buffer, std::span<float> values) const {
  std::vector<std::uint32_t> codes(columns_.size());
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    load({info(type).bits, rows_[row], columns_, contiguous_}, buffer, codes.data());
    decode(type, codes, values.subspan(row * codes.size(), codes.size()));
  }
}

void Placement::fill(DataType type, std::uint32_t code, std::byte* buffer) const {
  const std::vector<std::uint32_t> codes(columns_.size(), code);
  for (const Dim row : rows_) store({info(type).bits, row, columns_, contiguous_}, codes.data(), buffer);
}

}  // namespace diffdnn

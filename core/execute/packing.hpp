// Between row-major floats and a tensor's own type and layout, without the library's reorders.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/case/data_type.hpp"
#include "core/case/dims.hpp"

namespace diffdnn {

// A blocked memory descriptor, in elements.
struct Blocking {
  Dims dims;
  Dims padded_dims;
  // Between whole blocks.
  Dims strides;
  // The inner blocks, outermost first: their sizes, and their dims.
  Dims block_sizes = {};
  Dims block_dims = {};
  Dim offset = 0;

  // From the start of the buffer to the end of the last block or stride.
  Dim span() const;
  bool is_padded() const { return dims != padded_dims; }
};

// Where each element of a tensor lies.
class Placement {
 public:
  explicit Placement(const Blocking& blocking);

  // These touch only the elements, never padding or gaps.
  void pack(DataType type, std::span<const float> values, std::byte* buffer) const;
  void unpack(DataType type, const std::byte* buffer, std::span<float> values) const;
  // Gives every element these bits.
  void fill(DataType type, std::uint32_t code, std::byte* buffer) const;

 private:
  // The element at row-major position r * columns_.size() + c lies at rows_[r] + columns_[c].
  Dims rows_{0};
  Dims columns_{0};
  bool contiguous_ = false;
};

}  // namespace diffdnn

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace diffdnn {

using Dim = std::int64_t;
using Dims = std::vector<Dim>;
// Bit d stands for dim d.
using Mask = std::uint32_t;

inline constexpr std::size_t kMaxRank = 12;
// Far past what any kernel accepts, yet a sum of a few such numbers still fits a Dim.
inline constexpr Dim kMaxDim = Dim{1} << 40;

// Stops growing at 2^62 instead of overflowing.
Dim saturating_product(Dim a, Dim b);
Dim element_count(std::span<const Dim> dims);
Dims row_major_strides(std::span<const Dim> dims);
// The index in each dim of the element at this row-major position.
Dims position_of(Dim element, std::span<const Dim> dims);

constexpr Mask full_mask(std::size_t rank) { return (Mask{1} << rank) - 1; }
constexpr bool has_bit(Mask mask, std::size_t dim) { return ((mask >> dim) & 1) != 0; }
// The mask once `dim` is gone from the tensor.
constexpr Mask without_dim(Mask mask, std::size_t dim) {
  return (mask & full_mask(dim)) | ((mask >> (dim + 1)) << dim);
}
// The dims in the mask keep their extent, and the others become 1.
Dims masked(Dims dims, Mask mask);
// The dims whose extent is not 1.
Mask varying_dims(std::span<const Dim> dims);

// "2x3x4".
Dims parse_dims(std::string_view text);
std::string print_dims(std::span<const Dim> dims);

}  // namespace diffdnn

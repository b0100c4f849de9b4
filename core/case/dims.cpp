#include "core/case/dims.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {

Dim saturating_product(Dim a, Dim b) {
  constexpr Dim kMost = Dim{1} << 62;
  Dim product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kMost : std::min(product, kMost);
}

Dim element_count(std::span<const Dim> dims) {
  return std::ranges::fold_left(dims, Dim{1}, saturating_product);
}

Dims row_major_strides(std::span<const Dim> dims) {
  Dims strides(dims.size(), 1);
  for (std::size_t d = dims.size(); d-- > 1;) strides[d - 1] = saturating_product(strides[d], dims[d]);
  return strides;
}

Dims position_of(Dim element, std::span<const Dim> dims) {
  Dims position(dims.size());
  for (std::size_t d = dims.size(); d-- > 0; element /= dims[d]) position[d] = element % dims[d];
  return position;
}

Dims masked(Dims dims, Mask mask) {
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (!has_bit(mask, d)) dims[d] = 1;
  }
  return dims;
}

Mask varying_dims(std::span<const Dim> dims) {
  Mask mask = 0;
  for (std::size_t d = 0; d < dims.size(); ++d) mask |= Mask{dims[d] != 1} << d;
  return mask;
}

Dims parse_dims(std::string_view text) {
  Dims dims;
  for (const auto field : split(text, 'x')) dims.push_back(parse_integer(field, "a dim", 0, kMaxDim));
  if (dims.size() > kMaxRank) refuse("a tensor has at most {} dims, not {}", kMaxRank, dims.size());
  return dims;
}

std::string print_dims(std::span<const Dim> dims) { return fmt::format("{}", fmt::join(dims, "x")); }

}  // namespace diffdnn

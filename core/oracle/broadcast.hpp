#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/case/dims.hpp"

namespace diffdnn {

// Repeats each value until the dims `from` become `to`. That is a broadcast where `from` has a 1, and groups
// where it has a divisor. The ranks are equal.
template <class T>
std::vector<T> broadcast(std::span<const T> values, std::span<const Dim> from, std::span<const Dim> to) {
  std::vector<T> result(element_count(to));
  if (result.empty()) return result;
  const Dims from_strides = row_major_strides(from);
  const Dims to_strides = row_major_strides(to);
  const auto fill = [&](this const auto& self, std::size_t dim, const T* in, T* out) -> void {
    const Dim in_count = from[dim] * from_strides[dim];
    const Dim out_count = to[dim] * to_strides[dim];
    if (in_count == out_count) {
      std::copy_n(in, out_count, out);
    } else if (in_count == 1) {
      std::fill_n(out, out_count, *in);
    } else {
      const Dim repeats = (to[dim] + from[dim] - 1) / from[dim];
      const Dim step = to_strides[dim];
      for (Dim i = 0; i < to[dim]; ++i, out += step) {
        if (dim + 1 == to.size()) {
          *out = in[i / repeats];
        } else if (i % repeats != 0) {
          std::copy_n(out - step, step, out);
        } else {
          self(dim + 1, in + (i / repeats * from_strides[dim]), out);
        }
      }
    }
  };
  fill(0, values.data(), result.data());
  return result;
}

}  // namespace diffdnn

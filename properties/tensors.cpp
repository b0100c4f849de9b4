#include "properties/tensors.hpp"

namespace diffdnn {

std::vector<float> transposed(std::span<const float> values, Dim rows, Dim columns, Dim inner) {
  std::vector<float> result(values.size());
  for (Dim i = 0; i < std::ssize(values); ++i) {
    const Dim column = i / inner % columns;
    const Dim row = i / inner / columns % rows;
    const Dim outer = i / inner / columns / rows;
    result[((((outer * columns) + column) * rows + row) * inner) + (i % inner)] = values[i];
  }
  return result;
}

std::vector<float> cropped(std::span<const float> values, const Dims& whole, const Dims& part, End end) {
  const Dims strides = row_major_strides(whole);
  std::vector<float> result(element_count(part));
  for (Dim i = 0; i < std::ssize(result); ++i) {
    Dim source = 0;
    Dim rest = i;
    for (std::size_t d = part.size(); d-- > 0; rest /= part[d])
      source += ((rest % part[d]) + (end == End::back ? whole[d] - part[d] : 0)) * strides[d];
    result[i] = values[source];
  }
  return result;
}

}  // namespace diffdnn

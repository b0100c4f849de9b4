#include "core/primitives/kit/rows.hpp"

#include "core/oracle/broadcast.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/kit/stencil.hpp"

namespace diffdnn {

Rows::Rows(std::span<const Dim> dims, std::size_t axis)
    : dims_{element_count(dims.first(axis)), dims[axis], element_count(dims.subspan(axis + 1))} {}

Ranges Rows::maxima(const Ranges& values) const {
  const auto [outer, length, inner] = dims_;
  Ranges most(outer * inner, Range::point(info(DataType::f32).lowest));
  const Range* value = values.data();
  for (Dim block = 0; block < outer; ++block) {
    for (Dim step = 0; step < length; ++step) {
      for (Range& range : std::span(most).subspan(block * inner, inner)) range = maximum(range, *value++);
    }
  }
  return most;
}

Ranges Rows::sums(const Ranges& values) const {
  Stencil all{.inputs = dims_[1]};
  for (Dim from = 0; from < all.inputs; ++from) all.taps.push_back({from, 0});
  return apply_stencils({all}, values, dims_[2]);
}

Ranges Rows::spread(const Ranges& values) const {
  return broadcast<Range>(values, std::array{dims_[0], Dim{1}, dims_[2]}, dims_);
}

}  // namespace diffdnn

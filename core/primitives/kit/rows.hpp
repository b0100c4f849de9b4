// The rows of a tensor along one dim.
#pragma once

#include <array>
#include <span>

#include "core/case/data.hpp"

namespace diffdnn {

class Rows {
 public:
  Rows(std::span<const Dim> dims, std::size_t axis);

  // One value for each row.
  Ranges maxima(const Ranges& values) const;
  Ranges sums(const Ranges& values) const;
  // The tensor that repeats one value along each row.
  Ranges spread(const Ranges& values) const;

 private:
  // Before the axis, along it, and after it.
  std::array<Dim, 3> dims_;
};

}  // namespace diffdnn

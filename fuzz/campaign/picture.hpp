// Where an output is wrong, as a small grid.
#pragma once

#include <string>

#include "core/case/result.hpp"

namespace diffdnn {

// The tensor folded into rows and columns. A large one has several elements to a cell.
struct Picture {
  Dim rows = 0;
  Dim columns = 0;
  // An SVG path that fills the cells with a wrong element.
  std::string wrong;
  std::string caption;
};

Picture picture_of(const Mismatch& mismatch);

}  // namespace diffdnn

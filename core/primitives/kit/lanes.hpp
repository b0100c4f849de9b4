// Independent slices of a tensor, such as its channels, side by side in the lanes of a vector. Whatever a
// reference does to one slice then vectorizes.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "core/primitives/kit/totals.hpp"

namespace diffdnn {

inline constexpr Dim kLanes = 16;

struct RangeLanes {
  std::array<float, kLanes> low = {};
  std::array<float, kLanes> high = {};

  Range operator[](Dim lane) const { return {low[lane], high[lane]}; }
  void set(Dim lane, Range range) {
    low[lane] = range.low;
    high[lane] = range.high;
  }
};

struct TotalLanes {
  std::array<double, kLanes> low = {};
  std::array<double, kLanes> high = {};
  std::array<double, kLanes> size = {};

  Total operator[](Dim lane) const { return {low[lane], high[lane], size[lane]}; }
  // Weights are positive.
  void add(Dim lane, const Total& total, double weight) {
    low[lane] += weight * total.low;
    high[lane] += weight * total.high;
    size[lane] += weight * total.size;
  }
  void add(Dim lane, Range term, double weight = 1) {
    add(lane, {term.low, term.high, magnitude(term)}, weight);
  }
};

// A row-major tensor seen as outer x length x inner, and cut into slices along the middle dim.
struct Slices {
  Dim length = 1;
  Dim inner = 1;

  // Each of these two moves the slices from `first` on, as many as there are lanes or slices left.
  void load(std::span<const Range> tensor, Dim first, std::vector<RangeLanes>& lanes) const;
  void store(std::span<const RangeLanes> lanes, Dim first, std::span<Range> tensor) const;
};

void bound_lanes(std::span<const TotalLanes> totals, TotalBound bound, std::vector<RangeLanes>& lanes);

}  // namespace diffdnn

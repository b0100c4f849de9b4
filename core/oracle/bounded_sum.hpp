// The range of a sum of products, whatever order a kernel adds them in.
#pragma once

#include <limits>
#include <span>

#include "core/case/data.hpp"
#include "core/oracle/contraction.hpp"

namespace diffdnn {

// What decides whether arithmetic on some values is exact.
struct Profile {
  double largest = 0;
  // Every value is a multiple of this power of two.
  double grain = std::numeric_limits<double>::infinity();
  // The most significant bits that any value needs.
  int precision = 0;
  bool has_denormals = false;
};

Profile profile_of(std::span<const float> values);

struct Factor {
  std::span<const float> values;
  // Empty, or how far each value may be from the one that the kernel has.
  std::span<const float> radii = {};
  // A kernel may multiply values that are larger by this much, and correct the sum afterwards.
  double offset = 0;
};

// The freedom that a kernel has beyond reordering.
struct SumModel {
  // The most products in one sum; by default, the extent of the loops that are summed over.
  Dim terms = 0;
  // The significant bits that factors, and partial sums, may be cut to.
  int factor_precision = 24;
  int sum_precision = 24;
  // Values that the caller adds next, and that a kernel may start its sums from.
  Profile addend = {};
};

// A point where every partial sum is exact; elsewhere, as wide as the length and the magnitude of the sum
// allow.
Ranges bounded_sum(const Loops& loops, Dim outputs, const Factor& a, const Factor& b, SumModel model = {});
// The same without a second factor: each loop's `b` is 0.
Ranges bounded_sum(const Loops& loops, Dim outputs, const Factor& a, const SumModel& model = {});

}  // namespace diffdnn

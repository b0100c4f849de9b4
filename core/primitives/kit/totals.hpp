// Sums of ranges, in whatever order a kernel adds them. They are kept in doubles, so that a long sum is
// bounded by the kernel's rounding alone.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "core/oracle/range.hpp"

namespace diffdnn {

// The sums of the terms' lower ends, upper ends and magnitudes.
struct Total {
  double low = 0;
  double high = 0;
  double size = 0;
};

// The greatest power of two that every end is a multiple of.
double grain_of(std::span<const Range> ranges);

// Turns a total into the range that a kernel may give for it. The terms' signs must be all alike, or random.
class TotalBound {
 public:
  // At most `terms` multiples of `grain`. Partial sums may be cut to `precision` significant bits.
  TotalBound(double terms, double grain, int precision = 24);

  // A kernel may divide any partial sums, or multiply them by the reciprocal.
  TotalBound over(Dim count) const;

  Range operator()(const Total& total) const {
    const double net = std::max(std::fabs(total.low), std::fabs(total.high));
    const double rounding = total.size < exact_up_to_ ? 0 : (of_size_ * total.size) + (of_net_ * net);
    const double error = rounding + (of_division_ * total.size);
    return enclose((total.low - error) * factor_, (total.high + error) * factor_);
  }

 private:
  double exact_up_to_;
  // Errors, relative to the sum of the magnitudes or to the magnitude of the sum.
  double of_size_;
  double of_net_;
  double of_division_ = 0;
  double factor_ = 1;
};

// `count` sums, or their means. Term i belongs to sum i / width % count.
Ranges sums_of(std::span<const Range> terms, Dim width, Dim count);
Ranges means_of(std::span<const Range> terms, Dim width, Dim count);

}  // namespace diffdnn

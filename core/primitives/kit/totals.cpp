#include "core/primitives/kit/totals.hpp"

#include <bit>

#include "core/oracle/bounded_sum.hpp"
#include "core/primitives/kit/lanes.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// Up to this many terms, the worst case is allowed.
constexpr double kFewTerms = 16;

void add(Total& total, Range term) {
  total.low += term.low;
  total.high += term.high;
  total.size += magnitude(term);
}

void add_all(Total& total, std::span<const Range> terms) {
  if (std::ssize(terms) >= 2 * kLanes) {
    TotalLanes lanes;
    for (; std::ssize(terms) >= kLanes; terms = terms.subspan(kLanes)) {
      for (Dim lane = 0; lane < kLanes; ++lane) lanes.add(lane, terms[lane]);
    }
    for (Dim lane = 0; lane < kLanes; ++lane)
      total = {total.low + lanes.low[lane], total.high + lanes.high[lane], total.size + lanes.size[lane]};
  }
  for (const Range term : terms) add(total, term);
}

DIFFDNN_VECTORIZED Ranges bound_sums(std::span<const Range> terms, Dim width, Dim count, TotalBound bound) {
  std::vector<Total> totals(count);
  for (; !terms.empty(); terms = terms.subspan(width * count)) {
    if (width == 1) {
      for (Dim i = 0; i < count; ++i) add(totals[i], terms[i]);
    } else {
      for (Dim i = 0; i < count; ++i) add_all(totals[i], terms.subspan(i * width, width));
    }
  }
  Ranges ranges(count);
  std::ranges::transform(totals, ranges.begin(), bound);
  return ranges;
}

TotalBound bound_for(std::span<const Range> terms, Dim count) {
  const Dim each = std::ssize(terms) / count;
  return {static_cast<double>(each), grain_of(terms)};
}

}  // namespace

double grain_of(std::span<const Range> ranges) {
  return profile_of({reinterpret_cast<const float*>(ranges.data()), 2 * ranges.size()}).grain;
}

// Terms of random sign keep the partial sums small, so their errors total a few roundings of the magnitude
// at any length; the 6 is for making the terms. What does not cancel has errors that grow as the root of the
// length, and linearly where few distinct terms keep rounding the same way.
TotalBound::TotalBound(double terms, double grain, int precision)
    : exact_up_to_(std::ldexp(grain, precision)),
      of_size_((kRounding * (6 + std::min(terms, kFewTerms))) +
               (precision < 24 && terms > 1 ? std::ldexp(terms, -precision) : 0)),
      of_net_(terms <= kFewTerms ? 0 : kRounding * std::min(terms, (6 * std::sqrt(terms)) + (terms / 4))) {}

TotalBound TotalBound::over(Dim count) const {
  TotalBound bound = *this;
  bound.factor_ = 1 / static_cast<double>(count);
  bound.of_division_ = std::has_single_bit(static_cast<std::uint64_t>(count)) ? 0 : 3 * kRounding;
  return bound;
}

Ranges sums_of(std::span<const Range> terms, Dim width, Dim count) {
  return bound_sums(terms, width, count, bound_for(terms, count));
}

Ranges means_of(std::span<const Range> terms, Dim width, Dim count) {
  return bound_sums(terms, width, count, bound_for(terms, count).over(std::ssize(terms) / count));
}

}  // namespace diffdnn

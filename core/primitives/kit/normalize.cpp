#include "core/primitives/kit/normalize.hpp"

#include <numeric>

#include "core/oracle/post_ops.hpp"
#include "core/primitives/kit/layer.hpp"
#include "core/primitives/kit/totals.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// A range as its middle and its radius, for formulas that are never exact. A chain of operations costs a
// fraction of what it does on ranges. Each stands for one f32 operation.
struct Estimate {
  double value = 0;
  double radius = 0;

  Estimate(double middle, double error) : value(middle), radius(error) {}
  explicit Estimate(Range range = {})
      : value((double{range.low} + range.high) / 2), radius((double{range.high} - range.low) / 2) {}

  Range range() const { return around(value, radius); }
  // The second term is for denormals.
  Estimate widened(double roundings) const {
    const double size = std::fabs(value) + radius;
    return {value, radius + (roundings * kRounding * size) + std::min(size, 0x1p-149)};
  }
  Estimate operator+(Estimate b) const { return Estimate(value + b.value, radius + b.radius).widened(1); }
  Estimate operator-(Estimate b) const { return *this + Estimate(-b.value, b.radius); }
  Estimate operator*(Estimate b) const {
    const double error = (std::fabs(value) * b.radius) + (radius * (std::fabs(b.value) + b.radius));
    return Estimate(value * b.value, error).widened(1);
  }
};

using Estimates = std::vector<Estimate>;

Estimates estimates_of(const Ranges& ranges) { return {ranges.begin(), ranges.end()}; }

// Calls visit(first, statistic, channel) for each run of elements that share a statistic, with the first of
// its channels.
template <class Visit>
void for_each_run(const Norm& norm, Visit visit) {
  for (Dim run = 0; run < norm.rows * norm.groups; ++run) {
    const Dim group = run % norm.groups;
    visit(run * norm.run(), norm.across_rows ? group : run, group * (norm.channels / norm.groups));
  }
}

// Calls visit(element, statistic, channel), in loops that vectorize.
template <class Visit>
void for_each_element(const Norm& norm, Visit visit) {
  const Dim width = norm.channels / norm.groups;
  const Dim inner = norm.inner;
  for_each_run(norm, [&](Dim first, Dim statistic, Dim channel) {
    if (inner == 1) {
      for (Dim k = 0; k < width; ++k) visit(first + k, statistic, channel + k);
      return;
    }
    for (Dim k = 0; k < width; ++k) {
      for (Dim i = 0; i < inner; ++i) visit(first + (k * inner) + i, statistic, channel + k);
    }
  });
}

Ranges input_or(const Data& data, Arg arg, Dim count, float absent) {
  return data.input(arg).empty() ? Ranges(count, Range::point(absent)) : ranges_of(data.input(arg));
}

Ranges mean_by_statistic(const Norm& norm, std::span<const Range> terms) {
  return means_of(terms, norm.run(), norm.statistics());
}

struct Statistics {
  Ranges means;
  Ranges variances;
};

Statistics given_statistics(const Norm& norm, const Data& data) {
  return {input_or(data, DNNL_ARG_MEAN, norm.statistics(), 0), ranges_of(data.input(DNNL_ARG_VARIANCE))};
}

// The simplest float in a narrow range: a whole number, if it holds one.
float simplest(Range range) {
  const float middle = std::midpoint(range.low, range.high);
  return range.allows(std::round(middle)) ? std::round(middle) : middle;
}

DIFFDNN_VECTORIZED void square_deviations(const Norm& norm, const Ranges& means, std::span<Range> ranges) {
  for_each_run(norm, [&](Dim first, Dim statistic, Dim) {
    const double mean = simplest(means[statistic]);
    for (Range& range : ranges.subspan(first, norm.run())) {
      const double deviation = range.low - mean;
      range = around(deviation * deviation, 0);
    }
  });
}

// RMS normalization takes every mean as 0.
Statistics measured_statistics(const Norm& norm, std::span<const float> src) {
  Ranges terms = ranges_of(src);
  Ranges means = norm.has(dnnl_rms_norm) ? Ranges(norm.statistics()) : mean_by_statistic(norm, terms);
  square_deviations(norm, means, terms);
  Ranges variances = mean_by_statistic(norm, terms);
  for (std::size_t s = 0; s < means.size(); ++s) {
    // A mean that is off by e adds e^2 to the variance, and makes the kernel's squares round.
    const double doubt = double{means[s].high} - means[s].low;
    variances[s] = widen(variances[s], doubt == 0 ? 0 : 32 * kRounding, (doubt * doubt) + 0x1p-126);
  }
  return {std::move(means), std::move(variances)};
}

// What takes src to dst, by statistic and by channel.
struct Coefficients {
  Estimates means;
  // 1 / sqrt(variance + epsilon).
  Estimates inverses;
  Estimates scales;
  Estimates shifts;
};

Coefficients coefficients_of(const Norm& norm, const Data& data, const Statistics& statistics) {
  Estimates inverses;
  for (const Range variance : statistics.variances) {
    // The slack lets a kernel divide by the root, before or after scaling.
    const Range sum = variance + Range::point(norm.epsilon);
    const Range inverse = enclose(1 / std::sqrt(double{sum.high}), 1 / std::sqrt(double{sum.low}));
    inverses.push_back(Estimate(inverse).widened(4));
  }
  return {estimates_of(statistics.means), std::move(inverses),
          estimates_of(input_or(data, DNNL_ARG_SCALE, norm.channels, 1)),
          estimates_of(input_or(data, DNNL_ARG_SHIFT, norm.channels, 0))};
}

// One formula for every element: formula(old range, element, statistic, channel) gives its new one.
template <class Formula>
void evaluate(const Norm& norm, Range* __restrict ranges, Formula formula) {
  for_each_element(norm, [=](Dim i, Dim s, Dim k) { ranges[i] = formula(ranges[i], i, s, k).range(); });
}

DIFFDNN_VECTORIZED Ranges results(const Norm& norm, const Coefficients& with, Ranges src) {
  evaluate(norm, src.data(), [&](Range x, Dim, Dim s, Dim k) {
    return ((Estimate(x) - with.means[s]) * with.inverses[s] * with.scales[k]) + with.shifts[k];
  });
  return src;
}

// Gradients times normalized values.
DIFFDNN_VECTORIZED Ranges weighted(const Norm& norm, const Coefficients& with, const Ranges& src,
                                   Ranges gradients) {
  evaluate(norm, gradients.data(), [&](Range gradient, Dim i, Dim s, Dim) {
    return Estimate(gradient) * ((Estimate(src[i]) - with.means[s]) * with.inverses[s]);
  });
  return gradients;
}

DIFFDNN_VECTORIZED void scale(const Norm& norm, const Coefficients& with, Ranges& ranges) {
  evaluate(norm, ranges.data(), [&](Range x, Dim, Dim, Dim k) { return Estimate(x) * with.scales[k]; });
}

// The gradient passes a fused ReLU where its input is positive.
DIFFDNN_VECTORIZED void gate(std::span<Range> gradients, std::span<const Range> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const float surely = inputs[i].low > 0 ? 1 : 0;
    const float possibly = inputs[i].high <= 0 ? 0 : 1;
    const auto [low, high] = gradients[i];
    gradients[i] = {low * (low > 0 ? surely : possibly), high * (high > 0 ? possibly : surely)};
  }
}

DIFFDNN_VECTORIZED void finish_gradients(const Norm& norm, const Coefficients& with, const Estimates& offsets,
                                         const Estimates& slopes, const Ranges& src, Ranges& gradients) {
  evaluate(norm, gradients.data(), [&](Range gradient, Dim i, Dim s, Dim) {
    const Estimate normal = (Estimate(src[i]) - with.means[s]) * with.inverses[s];
    return (Estimate(gradient).widened(2) - (offsets[s].widened(2) + (normal * slopes[s]))) *
           with.inverses[s];
  });
}

}  // namespace

DIFFDNN_VECTORIZED void make_means_whole(const Norm& norm, std::span<float> src) {
  if (norm.has(dnnl_rms_norm) || src.empty()) return;
  std::vector<Dim> excess(norm.statistics());
  for_each_run(norm, [&](Dim first, Dim statistic, Dim) {
    for (const float value : src.subspan(first, norm.run())) excess[statistic] += static_cast<int>(value);
  });
  const Dim count = norm.sample();
  for (Dim s = 0; s < std::ssize(excess); ++s)
    excess[s] -= count * (std::lround(static_cast<double>(excess[s]) / count) + (s % 3) - 1);
  // Each run of a statistic gives up its share, and each element of a run likewise.
  for_each_run(norm, [&](Dim first, Dim statistic, Dim) {
    const Dim runs_left = norm.across_rows ? norm.rows - (first / norm.run() / norm.groups) : 1;
    const Dim share = excess[statistic] / runs_left;
    excess[statistic] -= share;
    const std::span<float> run = src.subspan(first, norm.run());
    const Dim each = share / norm.run();
    for (float& value : run) value -= static_cast<float>(each);
    for (float& value : run.first(std::abs(share % norm.run()))) value -= share < 0 ? -1 : 1;
  });
}

void derive_statistics(const Norm& norm, const Data& data) {
  const auto set = [&](Arg arg, const Ranges& ranges) {
    if (!data.input(arg).empty()) std::ranges::transform(ranges, data.input(arg).begin(), simplest);
  };
  const Statistics statistics = measured_statistics(norm, data.input(DNNL_ARG_SRC));
  set(DNNL_ARG_MEAN, statistics.means);
  set(DNNL_ARG_VARIANCE, statistics.variances);
}

Expected normalize(const Norm& norm, const Case& c, const Data& data) {
  const auto src = data.input(DNNL_ARG_SRC);
  Statistics statistics =
      norm.has(dnnl_use_global_stats) ? given_statistics(norm, data) : measured_statistics(norm, src);
  Coefficients with = coefficients_of(norm, data, statistics);
  // A kernel may fold the mean into the shift, and so round at the size of either.
  for (Estimate& mean : with.means) mean = mean.widened(4);
  for (Estimate& shift : with.shifts) shift = shift.widened(2);
  Ranges ranges = results(norm, with, ranges_of(src));
  if (norm.has(dnnl_fuse_norm_relu)) apply_binary(dnnl_binary_max, ranges, Ranges(ranges.size()));
  layer::scale_result(data, ranges);
  Expected expected = finish_dst(c, data, std::move(ranges));
  if (!data.output(DNNL_ARG_MEAN).empty()) expected[DNNL_ARG_MEAN] = std::move(statistics.means);
  if (!data.output(DNNL_ARG_VARIANCE).empty()) expected[DNNL_ARG_VARIANCE] = std::move(statistics.variances);
  return expected;
}

Expected normalize_backward(const Norm& norm, const Data& data) {
  const Coefficients with = coefficients_of(norm, data, given_statistics(norm, data));
  const Ranges src = ranges_of(data.input(DNNL_ARG_SRC));
  Ranges gradients = ranges_of(data.input(DNNL_ARG_DIFF_DST));
  if (norm.has(dnnl_fuse_norm_relu)) gate(gradients, results(norm, with, src));
  // The gradient also reaches src through the mean and through the variance, unless they are constants.
  const bool measured = !norm.has(dnnl_use_global_stats);
  Ranges products = measured || norm.has(dnnl_use_scale) ? weighted(norm, with, src, gradients) : Ranges{};

  Expected expected;
  if (norm.has(dnnl_use_shift)) expected[DNNL_ARG_DIFF_SHIFT] = sums_of(gradients, norm.inner, norm.channels);
  if (norm.has(dnnl_use_scale)) {
    expected[DNNL_ARG_DIFF_SCALE] = sums_of(products, norm.inner, norm.channels);
    scale(norm, with, gradients);
    if (measured) scale(norm, with, products);
  }
  const auto averages = [&](bool wanted, const Ranges& terms) {
    return wanted ? estimates_of(mean_by_statistic(norm, terms)) : Estimates(norm.statistics());
  };
  finish_gradients(norm, with, averages(measured && !norm.has(dnnl_rms_norm), gradients),
                   averages(measured, products), src, gradients);
  expected[DNNL_ARG_DIFF_SRC] = std::move(gradients);
  return expected;
}

}  // namespace diffdnn

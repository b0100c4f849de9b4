#include "core/primitives/kit/normalize.hpp"

#include <numeric>

#include "core/oracle/post_ops.hpp"
#include "core/primitives/kit/layer.hpp"
#include "core/primitives/kit/totals.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

constexpr Range kZero = Range::point(0);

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
  Ranges means;
  // 1 / sqrt(variance + epsilon).
  Ranges inverses;
  Ranges scales;
  Ranges shifts;
};

Coefficients coefficients_of(const Norm& norm, const Data& data, Statistics statistics) {
  for (Range& variance : statistics.variances) {
    // The slack lets a kernel divide by the root, before or after scaling.
    const Range sum = variance + Range::point(norm.epsilon);
    variance = widen(enclose(1 / std::sqrt(double{sum.high}), 1 / std::sqrt(double{sum.low})), 4 * kRounding);
  }
  return {std::move(statistics.means), std::move(statistics.variances),
          input_or(data, DNNL_ARG_SCALE, norm.channels, 1), input_or(data, DNNL_ARG_SHIFT, norm.channels, 0)};
}

DIFFDNN_VECTORIZED void standardize(const Norm& norm, const Coefficients& with, std::span<Range> ranges) {
  for_each_run(norm, [&](Dim first, Dim statistic, Dim) {
    const Range mean = with.means[statistic];
    const Range inverse = with.inverses[statistic];
    for (Range& range : ranges.subspan(first, norm.run())) range = (range - mean) * inverse;
  });
}

DIFFDNN_VECTORIZED void scale_and_shift(const Norm& norm, const Range* __restrict scales,
                                        const Range* __restrict shifts, Range* __restrict ranges) {
  for_each_element(norm, [=](Dim i, Dim, Dim k) { ranges[i] = (ranges[i] * scales[k]) + shifts[k]; });
}

// The gradient passes a fused ReLU where its input is positive.
DIFFDNN_VECTORIZED void gate(std::span<Range> gradients, std::span<const Range> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Range open = gradients[i];
    const Range either = hull(open, kZero);
    const auto end = [&](float Range::* member) {
      return inputs[i].low > 0 ? open.*member : inputs[i].high <= 0 ? 0 : either.*member;
    };
    gradients[i] = {end(&Range::low), end(&Range::high)};
  }
}

DIFFDNN_VECTORIZED void finish_gradients(const Norm& norm, const Ranges& inverses, const Ranges& offsets,
                                         const Ranges& slopes, std::span<const Range> normals,
                                         std::span<Range> gradients) {
  for_each_run(norm, [&](Dim first, Dim statistic, Dim) {
    const Range offset = widen(offsets[statistic], 2 * kRounding);
    const Range slope = slopes[statistic];
    const Range inverse = inverses[statistic];
    for (Dim i = first, end = first + norm.run(); i < end; ++i)
      gradients[i] = (widen(gradients[i], 2 * kRounding) - (offset + (normals[i] * slope))) * inverse;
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
  for (Range& mean : with.means) mean = widen(mean, 4 * kRounding);
  for (Range& shift : with.shifts) shift = widen(shift, 2 * kRounding);
  Ranges ranges = ranges_of(src);
  standardize(norm, with, ranges);
  if (norm.has(dnnl_use_scale) || norm.has(dnnl_use_shift))
    scale_and_shift(norm, with.scales.data(), with.shifts.data(), ranges.data());
  if (norm.has(dnnl_fuse_norm_relu)) apply_binary(dnnl_binary_max, ranges, Ranges(ranges.size()));
  layer::scale_result(data, ranges);
  Expected expected = finish_dst(c, data, std::move(ranges));
  if (!data.output(DNNL_ARG_MEAN).empty()) expected[DNNL_ARG_MEAN] = std::move(statistics.means);
  if (!data.output(DNNL_ARG_VARIANCE).empty()) expected[DNNL_ARG_VARIANCE] = std::move(statistics.variances);
  return expected;
}

Expected normalize_backward(const Norm& norm, const Data& data) {
  const Coefficients with = coefficients_of(norm, data, given_statistics(norm, data));
  Ranges normals = ranges_of(data.input(DNNL_ARG_SRC));
  standardize(norm, with, normals);
  Ranges gradients = ranges_of(data.input(DNNL_ARG_DIFF_DST));
  Ranges products;
  if (norm.has(dnnl_fuse_norm_relu)) {
    products = normals;
    scale_and_shift(norm, with.scales.data(), with.shifts.data(), products.data());
    gate(gradients, products);
  }
  const auto gradients_times_normals = [&]() -> const Ranges& {
    apply_binary(dnnl_binary_mul, products = gradients, normals);
    return products;
  };

  Expected expected;
  if (norm.has(dnnl_use_shift)) expected[DNNL_ARG_DIFF_SHIFT] = sums_of(gradients, norm.inner, norm.channels);
  if (norm.has(dnnl_use_scale)) {
    expected[DNNL_ARG_DIFF_SCALE] = sums_of(gradients_times_normals(), norm.inner, norm.channels);
    scale_and_shift(norm, with.scales.data(), Ranges(norm.channels).data(), gradients.data());
  }
  // The gradient also reaches src through the mean and through the variance, unless they are constants.
  Ranges offsets(norm.statistics());
  Ranges slopes(norm.statistics());
  if (!norm.has(dnnl_use_global_stats)) {
    if (!norm.has(dnnl_rms_norm)) offsets = mean_by_statistic(norm, gradients);
    slopes = mean_by_statistic(norm, gradients_times_normals());
  }
  finish_gradients(norm, with.inverses, offsets, slopes, normals, gradients);
  expected[DNNL_ARG_DIFF_SRC] = std::move(gradients);
  return expected;
}

}  // namespace diffdnn

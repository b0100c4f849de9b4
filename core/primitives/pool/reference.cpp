#include "core/primitives/pool/reference.hpp"

#include "core/oracle/post_ops.hpp"
#include "core/primitives/kit/lanes.hpp"
#include "core/primitives/kit/layer.hpp"

#include "core/primitives/kit/stencil.hpp"
#include "core/primitives/kit/window.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

using namespace layer;

// The taps of one window that lie in the input.
struct Window {
  Dim first = 0;
  Dim step = 1;
  Dim count = 0;

  Dim at(Dim tap) const { return first + (tap * step); }
};

Window window_at(const Axis& axis, Dim output) {
  const Dim step = axis.dilation + 1;
  const Dim start = (output * axis.stride) - axis.padding;
  const auto taps_before = [&](Dim input) {
    return std::clamp<Dim>((input - start + step - 1) / step, 0, axis.kernel);
  };
  return {start + (taps_before(0) * step), step, taps_before(axis.in) - taps_before(0)};
}

// ---- Averages.

Stencils window_sums(const std::vector<Axis>& axes) {
  Stencils stencils;
  for (const Axis& axis : axes) {
    Stencil& stencil = stencils.emplace_back(axis.in, axis.out);
    for (Dim output = 0; output < axis.out; ++output) {
      const Window window = window_at(axis, output);
      for (Dim tap = 0; tap < window.count; ++tap) stencil.taps.push_back({window.at(tap), output});
    }
  }
  return stencils;
}

// Divides a tensor with dst's dims by the size of each window. A kernel may use a reciprocal for each axis.
void divide_by_windows(const Case& c, Ranges& ranges) {
  Ranges factors{Range::point(1)};
  for (const Axis& axis : c.geometry.axes) {
    Ranges longer;
    for (const Range factor : factors) {
      for (Dim output = 0; output < axis.out; ++output) {
        const Dim count =
            c.algorithm == dnnl_pooling_avg_include_padding ? axis.kernel : window_at(axis, output).count;
        longer.push_back(factor / Range::point(static_cast<float>(count)));
      }
    }
    factors = std::move(longer);
  }
  for (std::size_t start = 0; start < ranges.size(); start += factors.size()) {
    apply_binary(dnnl_binary_mul, std::span(ranges).subspan(start, factors.size()), factors);
  }
}

Ranges averages(const Case& c, const Data& data) {
  Ranges ranges = apply_stencils(window_sums(c.geometry.axes), ranges_of(data.input(DNNL_ARG_SRC)));
  divide_by_windows(c, ranges);
  return ranges;
}

Ranges average_gradients(const Case& c, const Data& data, int precision) {
  Ranges shares = ranges_of(data.input(DNNL_ARG_DIFF_DST));
  divide_by_windows(c, shares);
  return apply_stencils(transposed(window_sums(c.geometry.axes)), shares, 1, precision);
}

// ---- Maxima.

// The windows of one image, which every channel shares.
class Windows {
 public:
  explicit Windows(std::vector<Axis> axes) : axes_(std::move(axes)) {
    axes_.insert(axes_.begin(), along_.size() - axes_.size(), Axis{});
    for (std::size_t d = 0; d < along_.size(); ++d) {
      for (Dim output = 0; output < axes_[d].out; ++output) along_[d].push_back(window_at(axes_[d], output));
    }
  }

  Slices inputs() const { return {element_count(each_axis(axes_, &Axis::in))}; }
  Slices outputs() const { return {element_count(each_axis(axes_, &Axis::out))}; }

  // Calls visit(output, taps) for each window, and taps(use) calls use(input) for each input in it.
  template <class Visit>
  void for_each(Visit visit) const {
    Dim output = 0;
    for (const Window& d : along_[0]) {
      for (const Window& h : along_[1]) {
        for (const Window& w : along_[2]) visit(output++, [&](auto use) { for_each_tap(d, h, w, use); });
      }
    }
  }

 private:
  template <class Use>
  void for_each_tap(const Window& d, const Window& h, const Window& w, Use use) const {
    for (Dim i = 0; i < d.count; ++i) {
      for (Dim j = 0; j < h.count; ++j) {
        const Dim row = ((d.at(i) * axes_[1].in) + h.at(j)) * axes_[2].in;
        for (Dim k = 0; k < w.count; ++k) use(row + w.at(k));
      }
    }
  }

  std::vector<Axis> axes_;
  std::array<std::vector<Window>, 3> along_;
};

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// An unchecked input becomes the widest range, which makes any maximum that it enters unbounded.
DIFFDNN_VECTORIZED Ranges contenders(const Data& data) {
  Ranges ranges = ranges_of(data.input(DNNL_ARG_SRC));
  for (Range& range : ranges) {
    const bool known = !range.is_unchecked();
    range = {known ? range.low : -kInfinity, known ? range.high : kInfinity};
  }
  return ranges;
}

// Minus infinity for a window without inputs.
template <class Taps>
RangeLanes greatest(const RangeLanes* src, Taps taps) {
  RangeLanes most;
  most.low.fill(-kInfinity);
  most.high.fill(-kInfinity);
  taps([&](Dim input) {
    for (Dim lane = 0; lane < kLanes; ++lane) {
      const Range a = most[lane];
      const Range b = src[input][lane];
      most.set(lane, {a.low > b.low ? a.low : b.low, a.high > b.high ? a.high : b.high});
    }
  });
  return most;
}

DIFFDNN_VECTORIZED void find_maxima(const Windows& windows, const RangeLanes* src, Range nothing,
                                    RangeLanes* dst) {
  windows.for_each([&](Dim output, auto taps) {
    const RangeLanes most = greatest(src, taps);
    if (most.high[0] == -kInfinity) {
      for (Dim lane = 0; lane < kLanes; ++lane) dst[output].set(lane, nothing);
    } else {
      for (Dim lane = 0; lane < kLanes; ++lane)
        dst[output].set(lane, enclose(most.low[lane], most.high[lane]));
    }
  });
}

Ranges maxima(const Case& c, const Data& data) {
  // A window without inputs gives the lowest value of either type, which means nothing to a post-op.
  const auto lowest = [&](std::size_t operand) {
    return Range::point(info(c.operands[operand].type).lowest);
  };
  const Range nothing = c.attributes.post_ops.empty() ? hull(lowest(kSrc), lowest(kDst)) : Range::unchecked();
  const Windows windows(c.geometry.axes);
  const Ranges src = contenders(data);
  Ranges ranges(data.output(DNNL_ARG_DST).size());
  std::vector<RangeLanes> inputs;
  std::vector<RangeLanes> outputs(windows.outputs().length);
  for (Dim first = 0; first < c.geometry.batch * c.geometry.in_channels; first += kLanes) {
    windows.inputs().load(src, first, inputs);
    find_maxima(windows, inputs.data(), nothing, outputs.data());
    windows.outputs().store(outputs, first, ranges);
  }
  return ranges;
}

// oneDNN does not say which of several equal maxima gets the gradient, so each may or may not.
DIFFDNN_VECTORIZED void share_gradients(const Windows& windows, const RangeLanes* src,
                                        const RangeLanes* diff_dst, TotalLanes* diff_src) {
  windows.for_each([&](Dim output, auto taps) {
    const RangeLanes most = greatest(src, taps);
    const auto may_win = [&](Dim input, Dim lane) {
      return std::max(src[input].high[lane], most.high[lane] == kInfinity ? kInfinity : -kInfinity) >=
             most.low[lane];
    };
    std::array<int, kLanes> rivals{};
    taps([&](Dim input) {
      for (Dim lane = 0; lane < kLanes; ++lane) rivals[lane] += may_win(input, lane) ? 1 : 0;
    });
    RangeLanes shares;
    for (Dim lane = 0; lane < kLanes; ++lane) {
      const Range whole = diff_dst[output][lane];
      const Range either = hull(whole, Range::point(0));
      const bool sure = rivals[lane] == 1 && most.high[lane] < kInfinity;
      shares.set(lane, {sure ? whole.low : either.low, sure ? whole.high : either.high});
    }
    taps([&](Dim input) {
      for (Dim lane = 0; lane < kLanes; ++lane) {
        const Range share = shares[lane];
        const bool wins = may_win(input, lane);
        diff_src[input].add(lane, Range{wins ? share.low : 0, wins ? share.high : 0});
      }
    });
  });
}

// The most windows that one input lies in.
double most_overlap(const std::vector<Axis>& axes) {
  Dim count = 1;
  for (const Axis& axis : axes)
    count *= std::min({axis.out, axis.kernel, (window_extent(axis) + axis.stride - 1) / axis.stride});
  return static_cast<double>(count);
}

Ranges maximum_gradients(const Case& c, const Data& data, int precision) {
  const Windows windows(c.geometry.axes);
  const Ranges diff_dst = ranges_of(data.input(DNNL_ARG_DIFF_DST));
  const TotalBound bound(most_overlap(c.geometry.axes), grain_of(diff_dst), precision);
  Ranges ranges = contenders(data);
  std::vector<RangeLanes> inputs;
  std::vector<RangeLanes> gradients;
  std::vector<TotalLanes> totals;
  for (Dim first = 0; first < c.geometry.batch * c.geometry.in_channels; first += kLanes) {
    windows.inputs().load(ranges, first, inputs);
    windows.outputs().load(diff_dst, first, gradients);
    totals.assign(inputs.size(), {});
    share_gradients(windows, inputs.data(), gradients.data(), totals.data());
    bound_lanes(totals, bound, inputs);
    windows.inputs().store(inputs, first, ranges);
  }
  return ranges;
}

// Overlapping windows may add up in diff_src itself: in a relaxed mode, and for averages in bf16, which the
// pooling guide lists as their accumulation type.
int gradient_precision(const Case& c) {
  const DataType type = c.operands[kSrc].type;

  const bool narrow = is_relaxed(c) || (type == DataType::bf16 && c.algorithm != dnnl_pooling_max);
  return info(narrow && !is_integer(type) ? type : DataType::f32).precision;
}

}  // namespace

bool has_empty_window(const Axis& axis) {
  // Only a window that starts in the left padding can step over the whole input.
  const Dim straddling = axis.dilation < axis.in ? 1 : std::min(axis.out, (axis.padding / axis.stride) + 1);
  for (Dim output = 0; output < straddling; ++output) {
    if (window_at(axis, output).count == 0) return true;
  }
  return window_at(axis, axis.out - 1).count == 0;
}

Expected pool_reference(const Case& c, const Data& data) {
  const bool is_max = c.algorithm == dnnl_pooling_max;
  if (c.is_forward()) return finish_dst(c, data, (is_max ? maxima : averages)(c, data));
  return only_diff_src((is_max ? maximum_gradients : average_gradients)(c, data, gradient_precision(c)));
}

}  // namespace diffdnn

#include "core/primitives/kit/stencil.hpp"

#include "core/oracle/bounded_sum.hpp"
#include "core/primitives/kit/lanes.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// `inner` positions follow the stencil's dim.
template <class Lanes>
void apply_along(const Stencil& stencil, Dim inner, const std::vector<Lanes>& in,
                 std::vector<TotalLanes>& out) {
  const Dim outer = std::ssize(in) / (stencil.inputs * inner);
  out.assign(outer * stencil.outputs * inner, {});
  for (Dim o = 0; o < outer; ++o) {
    for (const Tap tap : stencil.taps) {
      const Lanes* __restrict from = &in[((o * stencil.inputs) + tap.from) * inner];
      TotalLanes* __restrict to = &out[((o * stencil.outputs) + tap.to) * inner];
      for (Dim i = 0; i < inner; ++i) {
        for (Dim lane = 0; lane < kLanes; ++lane) to[i].add(lane, from[i][lane], tap.weight);
      }
    }
  }
}

DIFFDNN_VECTORIZED void apply_all(const Stencils& stencils, const std::vector<RangeLanes>& in,
                                  std::vector<TotalLanes>& out, std::vector<TotalLanes>& spare) {
  Dim inner = std::ssize(in) / stencils.front().inputs;
  apply_along(stencils.front(), inner, in, out);
  for (const Stencil& stencil : std::span(stencils).subspan(1)) {
    inner /= stencil.inputs;
    out.swap(spare);
    apply_along(stencil, inner, spare, out);
  }
}

TotalBound bound_for(const Stencils& stencils, std::span<const Range> values, int precision) {
  double terms = 1;
  double grain = 1;
  for (const Stencil& stencil : stencils) {
    std::vector<double> counts(stencil.outputs);
    std::vector<float> weights{1};
    for (const Tap& tap : stencil.taps) {
      ++counts[tap.to];
      weights.push_back(static_cast<float>(tap.weight));
    }
    terms *= std::ranges::max(counts);
    grain *= profile_of(weights).grain;
  }
  const bool copies = terms <= 1 && grain == 1;
  return {terms, copies ? HUGE_VAL : grain * grain_of(values), precision};
}

}  // namespace

Stencils transposed(Stencils stencils) {
  for (Stencil& stencil : stencils) {
    std::swap(stencil.inputs, stencil.outputs);
    for (Tap& tap : stencil.taps) std::swap(tap.from, tap.to);
  }
  return stencils;
}

Ranges apply_stencils(const Stencils& stencils, std::span<const Range> values, Dim inner, int precision) {
  if (stencils.empty() || values.empty()) return {values.begin(), values.end()};
  Slices from{.inner = inner};
  Slices to{.inner = inner};
  for (const Stencil& stencil : stencils) {
    from.length *= stencil.inputs;
    to.length *= stencil.outputs;
  }
  const TotalBound bound = bound_for(stencils, values, precision);
  const Dim count = std::ssize(values) / from.length;
  Ranges ranges(count * to.length);
  std::vector<RangeLanes> inputs;
  std::vector<RangeLanes> outputs;
  std::vector<TotalLanes> totals;
  std::vector<TotalLanes> spare;
  for (Dim first = 0; first < count; first += kLanes) {
    from.load(values, first, inputs);
    apply_all(stencils, inputs, totals, spare);
    bound_lanes(totals, bound, outputs);
    to.store(outputs, first, ranges);
  }
  return ranges;
}

}  // namespace diffdnn

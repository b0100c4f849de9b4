// The one reference behind layer, group and batch normalization.
#pragma once

#include "core/case/case.hpp"
#include "core/case/data.hpp"

namespace diffdnn {

// A normalization, with its data seen as rows x channels x inner. Each channel has a scale and a shift.
struct Norm {
  Dim rows = 1;
  Dim channels = 1;
  Dim inner = 1;
  // The channels form this many equal groups, and each group has a mean and a variance.
  Dim groups = 1;
  // Whether all rows share their statistics.
  bool across_rows = false;
  float epsilon = 0;
  // dnnl_normalization_flags_t.
  Dim flags = 0;

  bool has(dnnl_normalization_flags_t flag) const { return (flags & flag) != 0; }
  Dim statistics() const { return across_rows ? groups : rows * groups; }
  // The consecutive elements that share a statistic, and all that do.
  Dim run() const { return channels / groups * inner; }
  Dim sample() const { return (across_rows ? rows : 1) * run(); }
};

// Moves whole-numbered elements of src by up to 3, so that each mean is whole and unlike its neighbours. The
// sums behind a variance are then exact, however long.
void make_means_whole(const Norm& norm, std::span<float> src);
// Sets the inputs mean and variance to those of src.
void derive_statistics(const Norm& norm, const Data& data);

Expected normalize(const Norm& norm, const Case& c, const Data& data);
Expected normalize_backward(const Norm& norm, const Data& data);

}  // namespace diffdnn

// The values of a case: what goes in, and the range that each output may take.
#pragma once

#include <limits>
#include <map>
#include <span>
#include <vector>

#include "core/case/plan.hpp"

namespace diffdnn {

// One run's tensors as row-major floats, in storage that someone else owns.
class Data {
 public:
  // `storage` holds floats_for(plan). The plan outlives this.
  Data(const Plan& plan, float* storage);
  static std::size_t floats_for(const Plan& plan);

  const Plan& plan() const { return *plan_; }
  const Dims& dims(Arg arg) const { return plan_->find(arg)->dims; }
  // Each is empty if the plan has no such tensor.
  std::span<float> input(Arg arg) const;
  std::span<float> output(Arg arg) const;

 private:
  struct Entry {
    Arg arg;
    std::span<float> input;
    std::span<float> output;
  };
  const Plan* plan_;
  std::vector<Entry> entries_;
};

// How to fill an input. The values are then clipped and rounded to its type.
struct Values {
  float least = -8;
  float most = 8;
  // Values are multiples of this. 0 means any real; the default, 1 with exact data and 0 otherwise.
  float step = -1;
  // The share of the elements that are not zero. At 1 none is, unless `zeros` allows it.
  float density = 1;
  bool zeros = false;
  // Only powers of two, when `step` is not 0.
  bool powers_of_two = false;

  static Values constant(float value) { return {.least = value, .most = value, .step = 0, .zeros = true}; }
};

// The values that a correct kernel may produce, both ends included. NaN ends allow anything.
struct Range {
  float low = 0;
  float high = 0;

  static constexpr Range point(float value) { return {value, value}; }
  static constexpr Range unchecked() { return point(std::numeric_limits<float>::quiet_NaN()); }
  constexpr bool is_unchecked() const { return !(low <= high); }
  constexpr bool allows(float value) const { return is_unchecked() || (low <= value && value <= high); }
  bool operator==(const Range&) const = default;
};

using Ranges = std::vector<Range>;
// By output, row-major.
using Expected = std::map<Arg, Ranges>;

}  // namespace diffdnn

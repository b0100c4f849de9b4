// What layer, group and batch normalization share as primitives.
#pragma once

#include <string>
#include <string_view>

#include "core/primitives/kit/layer.hpp"
#include "core/primitives/kit/normalize.hpp"

namespace diffdnn {

class Normalization : public Primitive {
 public:
  void repair(Case& c) const override;
  std::optional<std::string> obstacle(const Case& c) const override;
  Values values(const Case& c, const Tensor& tensor, int attempt) const override;
  void derive_inputs(const Case& c, const Data& data) const override;
  Expected reference(const Case& c, const Data& data) const override;

 protected:
  // In Case::integers, and in Case::reals.
  static constexpr std::size_t kFlags = 0;
  static constexpr std::size_t kEpsilon = 0;
  static constexpr float kUsualEpsilon = 0.0625;

  // The extents of the data. The epsilon and the flags are filled in afterwards.
  virtual Norm extents(const Case& c) const = 0;

  // The options and knobs for the direction, in-place use, and the flags with these letters: "GCH".
  void add_shared_controls(std::string_view letters);
  // A type knob each for src and dst, and their scales and post-ops.
  void add_mixed_types();
  // The keys mb, ic, eps and the axes, with their knobs.
  void add_keyed_knobs();
  static void parse_keys(Case& c, const Keys& keys);
  static std::string print_keys(const Case& c);

  static bool has(const Case& c, dnnl_normalization_flags_t flag) { return (c.integers[kFlags] & flag) != 0; }

  // The part of a plan that differs between the three.
  struct Interface {
    std::string_view forward;
    std::string_view backward;
    // The dims and layout of the mean and the variance.
    Tensor statistic;
    // Of the scale and the shift.
    DataType parameter_type = DataType::f32;
    Layout diff_src_layout;
    // Between the data's descriptors and the epsilon.
    std::vector<Argument> forward_arguments;
    std::vector<Argument> backward_arguments;
  };
  Plan plan_with(const Case& c, const Interface& interface) const;

 private:
  Norm norm_of(const Case& c) const;
};

}  // namespace diffdnn

// Convolution, and deconvolution as its transpose. A deconvolution keeps the axes of the convolution that it
// reverses, so their `in` is its output.
#pragma once

#include "core/primitives/kit/product.hpp"

namespace diffdnn {

class Convolution : public Product {
 public:
  // The library's functions for forward, backward data and backward weights.
  using Functions = std::array<std::string_view, 3>;

  Convolution(bool transposed, Functions functions);

  void parse_descriptor(Case& c, std::string_view text) const override;
  std::string print_descriptor(const Case& c) const override;
  std::string_view simplest_descriptor() const override { return "mb1ic1oc1iw1kw1"; }
  std::optional<Mask> policy_mask(const Case& c, std::string_view policy, Arg arg) const override;

  Dims dims(const Case& c, std::size_t operand) const override;
  void repair(Case& c) const override;
  void favour(Case& c, Random& random) const override;
  std::vector<Case> smaller_forms(const Case& c) const override;
  void add_facts(const Case& c, Facts& facts) const override;

  std::optional<std::string> obstacle(const Case& c) const override;
  Plan plan(const Case& c) const override;

 protected:
  Nest nest(const Case& c) const override { return nest_of(c.geometry); }
  Nest nest_of(const Geometry& geometry) const;
  Mask summed_dims(const Case& c, std::size_t operand) const override;

 private:
  Dims dims_of(const Geometry& geometry, std::size_t operand) const;

  bool transposed_;
  Functions functions_;
};

}  // namespace diffdnn

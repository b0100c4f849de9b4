// What the primitives that work on tensors of any rank have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/primitives/kit/shapes.hpp"

namespace diffdnn {

// A primitive whose descriptor is a list of shapes. Operand i has shape i, and the last shape serves the
// rest.
class ShapedPrimitive : public Primitive {
 public:
  void parse_descriptor(Case& c, std::string_view text) const override;
  std::string print_descriptor(const Case& c) const override { return print_shapes(c.shapes); }
  std::string_view simplest_descriptor() const override { return simplest_; }
  Dims dims(const Case& c, std::size_t operand) const override;
  // Fewer dims, every type f32, and every layout plain.
  std::vector<Case> smaller_forms(const Case& c) const override;

 protected:
  // A descriptor has as many shapes as the simplest one.
  ShapedPrimitive(std::string_view driver, std::string_view simplest);

 private:
  std::string_view simplest_;
};

// The layouts of activations, after any that a primitive wants `first`.
TagChoices activation_tags(TagChoices first = {});
// A tensor like this one under another name, whose layout the library chooses.
Tensor tensor_like(Tensor model, std::string name, Arg arg, Role role = Role::input);
// Whether dst can take the place of src.
bool fits_in_place(const Operand& src, const Operand& dst);
// Values for a primitive that moves or scales data: distinct enough to show a misplaced element. Wide data
// spans the range of int8; later attempts suit a narrower dst.
Values distinct_values(const Case& c, int attempt);

// The dim that a primitive works along is Case::integers[0]. This is never past the last dim.
std::size_t axis_of(const Case& c);
Option axis_option();
// The extents along the axis move with it.
Knob axis_knob();
std::optional<std::string> axis_obstacle(const Case& c);
// The case without each other dim.
std::vector<Case> forms_around_axis(const Case& c);
// The elements in one step along the axis.
Dim slice_size(const Dims& dims, std::size_t axis);
void add_axis_facts(const Case& c, const Layout& layout, Facts& facts);

}  // namespace diffdnn

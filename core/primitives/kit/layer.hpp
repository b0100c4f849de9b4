// For primitives that turn one src into one dst, and one diff_dst into one diff_src.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/primitives/kit/keyed.hpp"

namespace diffdnn::layer {

// Their first two operands.
inline constexpr std::size_t kSrc = 0;
inline constexpr std::size_t kDst = 1;

// ---- Text.

// `mb`, `ic`, and the extent of each axis.
Geometry parse_geometry(const Keys& keys);
// "mb2ic3_ih4_iw5" for the letters "i".
std::string print_geometry(const Geometry& geometry, std::string_view letters);
// A --dt with one type, which src and dst share.
Option shared_type_option();
// A --tag with one tag, which is src's; dst's is left to the library.
Option sole_tag_option();
// In a logged backward pass, that tag is diff_dst's: callers leave diff_src's to the library.
void read_tag_from_gradient(LoggedCall& call);

// ---- Knobs.

// Inference, training, and this backward direction.
Knob passes_knob(Direction backward);
// The batch, the channels, and the number of axes, from `least_axes` up with a weight for each.
void add_image_knobs(Knobs& knobs, Dim least_axes, std::vector<double> axes_weights);
// Plain, channels last, and blocks of channels.
TagChoices image_tags();
// Ends in-place use unless src and dst are alike.
void repair_in_place(Case& c);
// Backward passes take floats alone, and scales need an 8-bit tensor.
void repair_types(Case& c);
// The case with both types f32, and without each axis.
std::vector<Case> smaller_images(const Case& c, std::size_t least_axes);

// "`name`: yes" or "`name`: no", as a flag's knob would state it.
void add_flag_fact(Facts& facts, std::string_view name, bool holds);

// ---- Plans.

// src and dst; or, backward, diff_dst and diff_src with these layouts.
Plan data_plan(const Case& c, const Layout& diff_src = {}, const Layout& diff_dst = {});
// Adds a forward tensor to a backward plan.
void add_forward_tensor(Plan& plan, const Case& c, std::size_t operand, Stage stage);
// The plan's descriptor for src or dst, or else a description of it.
Argument descriptor(const Plan& plan, const Case& c, std::size_t operand);
// The calls that create a primitive descriptor. They add the arguments that every such call has.
Call backward_call(std::string_view function, const std::vector<Argument>& arguments);
// Sets Plan::create in a forward case, and the hint in a backward one.
void set_forward_call(Plan& plan, const Case& c, std::string_view function,
                      const std::vector<Argument>& arguments);

// ---- References.

// A comparison post-op tells only small values apart.
bool has_comparison(const Case& c);
// Whether partial results may be rounded to the type of the tensor that they end in.
bool is_relaxed(const Case& c);
// Element by element.
Ranges product(Ranges a, const Ranges& b);
// Softmax and the norms apply src's scale to their result.
void scale_result(const Data& data, Ranges& ranges);
// The expectation of a backward pass that has this one output.
Expected only_diff_src(Ranges ranges);

}  // namespace diffdnn::layer

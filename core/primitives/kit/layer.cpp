#include "core/primitives/kit/layer.hpp"

#include <fmt/format.h>

#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"
#include "core/support/error.hpp"

namespace diffdnn::layer {
namespace {

Tensor forward_tensor(const Case& c, std::size_t operand) {
  if (operand == kDst) return tensor_of(c, kDst, "dst", DNNL_ARG_DST, Role::output);
  Tensor src = tensor_of(c, kSrc, "src", DNNL_ARG_SRC);
  if (c.is_forward() || !src.layout.is_any()) return src;
  // A backward pass may leave this layout to the library, but the forward pass before it cannot.
  const Layout& dst = c.operands[kDst].layout;
  src.layout = dst.is_explicit() ? dst : Layout{plain_tag(src.dims.size())};
  return src;
}

Call creation(std::string_view function, const std::vector<Argument>& arguments) {
  Call call{function, {Handle::result, Handle::engine}};
  call.arguments.append_range(arguments);
  return call;
}

}  // namespace

Geometry parse_geometry(const Keys& keys) {
  Geometry geometry{.batch = keys.integer("mb", 2), .in_channels = keys.required("ic")};
  if (geometry.in_channels == 0) refuse("'ic' must be at least 1");
  for (const Axis& axis : keys.axes()) geometry.axes.push_back({.in = axis.in});
  return geometry;
}

std::string print_geometry(const Geometry& geometry, std::string_view letters) {
  return fmt::format("mb{}ic{}{}", geometry.batch, geometry.in_channels, print_axes(geometry.axes, letters));
}

Option shared_type_option() {
  Option option = types_option("dt", {kSrc});
  option.parse = [parse = option.parse](Case& c, std::string_view text) {
    parse(c, text);
    c.operands[kDst].type = c.operands[kSrc].type;
  };
  return option;
}

Option sole_tag_option() { return tags_option("tag", {kSrc}, "abx"); }

void read_tag_from_gradient(LoggedCall& call) {
  auto& tensors = call.tensors;
  if (tensors.size() >= 2 && tensors[1].name == "diff_dst") std::swap(tensors[0], tensors[1]);
}

Knob passes_knob(Direction backward) {
  return direction_knob({{Direction::inference, 2}, {Direction::training, 1.5}, {backward, 2}});
}

void add_image_knobs(Knobs& knobs, Dim least_axes, std::vector<double> axes_weights) {
  knobs.push_back(axes_knob(least_axes, std::move(axes_weights)));
  knobs.push_back(size_knob("mb", DIFFDNN_FIELD(geometry.batch), 1, 4, 40).sometimes(0.7));
  knobs.push_back(size_knob("ic", DIFFDNN_FIELD(geometry.in_channels), 1, 80, 600).sometimes(0.97));
}

TagChoices image_tags() {
  return {{"abx", 3}, {"axb", 4}, {"aBx16b", 2}, {"aBx8b", 1.5}, {"aBx4b", 0.1}, {kPermuted, 0.2}};
}

void repair_in_place(Case& c) {
  const Operand& src = c.operands[kSrc];
  const Operand& dst = c.operands[kDst];
  const bool same_layout =
      dst.layout.is_any() ? src.layout == Layout{src.layout.tag} : dst.layout == src.layout;
  if (src.type != dst.type || !same_layout) c.in_place = false;
}

void repair_types(Case& c) {
  bool quantized = false;
  for (const std::size_t operand : {kSrc, kDst}) {
    DataType& type = c.operands[operand].type;
    if (!c.is_forward() && is_integer(type)) type = DataType::f32;
    quantized = quantized || info(type).bits == 8;
  }
  if (!quantized) c.attributes.scales.clear();
}

std::vector<Case> smaller_images(const Case& c, std::size_t least_axes) {
  std::vector<Case> forms = forms_with_fewer_axes(c, least_axes);
  for (Operand& operand : forms.emplace_back(c).operands) operand.type = DataType::f32;
  return forms;
}

void add_flag_fact(Facts& facts, std::string_view name, bool holds) {
  facts.push_back(fmt::format("{}: {}", name, holds ? "yes" : "no"));
}

Plan data_plan(const Case& c, const Layout& diff_src, const Layout& diff_dst) {
  Plan plan;
  if (c.is_forward()) {
    plan.tensors = {forward_tensor(c, kSrc), forward_tensor(c, kDst)};
  } else {
    plan.tensors = {tensor_of(c, kDst, "diff_dst", DNNL_ARG_DIFF_DST),
                    tensor_of(c, kSrc, "diff_src", DNNL_ARG_DIFF_SRC, Role::output)};
    plan.tensors[0].layout = c.in_place && diff_dst.is_any() ? diff_src : diff_dst;
    plan.tensors[1].layout = diff_src;
  }
  if (c.in_place) plan.tensors[1].shares = plan.tensors[0].arg;
  return plan;
}

void add_forward_tensor(Plan& plan, const Case& c, std::size_t operand, Stage stage) {
  plan.tensors.emplace_back(forward_tensor(c, operand)).stage = stage;
}

Argument descriptor(const Plan& plan, const Case& c, std::size_t operand) {
  Tensor tensor = forward_tensor(c, operand);
  if (plan.find(tensor.arg) != nullptr) return DescriptorOf{tensor.arg};
  return tensor;
}

Call backward_call(std::string_view function, const std::vector<Argument>& arguments) {
  Call call = creation(function, arguments);
  call.arguments.insert(call.arguments.end(), {Handle::forward, Handle::attributes});
  return call;
}

void set_forward_call(Plan& plan, const Case& c, std::string_view function,
                      const std::vector<Argument>& arguments) {
  Call call = creation(function, {constant_of(c.is_forward() ? c.direction : Direction::training)});
  call.arguments.append_range(arguments);
  call.arguments.emplace_back(c.is_forward() ? Handle::attributes : Handle::null);
  (c.is_forward() ? plan.create : plan.forward.emplace()) = std::move(call);
}

bool has_comparison(const Case& c) {
  return std::ranges::any_of(c.attributes.post_ops, is_comparison, &PostOp::algorithm);
}

bool is_relaxed(const Case& c) {
  const Accumulation mode = c.attributes.accumulation;
  return mode == Accumulation::relaxed || mode == Accumulation::any;
}

Ranges product(Ranges a, const Ranges& b) {
  apply_binary(dnnl_binary_mul, a, b);
  return a;
}

void scale_result(const Data& data, Ranges& ranges) {
  const Arg scales = scales_arg(DNNL_ARG_SRC);
  if (data.input(scales).empty()) return;
  apply_binary(dnnl_binary_mul, ranges, ranges_of(broadcast_input(data, scales, data.dims(DNNL_ARG_SRC))));
}

Expected only_diff_src(Ranges ranges) {
  Expected expected;
  expected[DNNL_ARG_DIFF_SRC] = std::move(ranges);
  return expected;
}

}  // namespace diffdnn::layer

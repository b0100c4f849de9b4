#include "core/primitives/kit/convolution.hpp"

#include <fmt/format.h>

#include "core/primitives/kit/window.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

Dim groups_of(const Geometry& geometry) { return std::max<Dim>(geometry.groups, 1); }
Mask channel_mask(const Case& c) { return c.geometry.groups == 0 ? 1 : 3; }

// Keeps the channels in each group.
void set_groups(Geometry& geometry, Dim groups) {
  for (Dim* channels : {&geometry.in_channels, &geometry.out_channels}) {
    *channels = std::min<Dim>(*channels / groups_of(geometry), INT32_MAX / std::max<Dim>(groups, 1)) *
                std::max<Dim>(groups, 1);
  }
  geometry.groups = groups;
}

Knob channels_knob(std::string name, Dim Geometry::* channels) {
  return size_knob(std::move(name),
                   {[=](const Case& c) { return c.geometry.*channels / groups_of(c.geometry); },
                    [=](Case& c, const Dim& count) {
                      const Dim groups = groups_of(c.geometry);
                      c.geometry.*channels = std::min(count, INT32_MAX / groups) * groups;
                    }},
                   1, 70, 600);
}

void add_channel_knobs(Knobs& knobs) {
  const auto grouped = [](const Case& c) { return c.geometry.groups != 0; };
  const auto set_grouped = [=](Case& c, const bool& on) {
    if (on == grouped(c)) return;
    if (!on) drop_dim(c.operands[Product::kWeights].layout, 0);
    set_groups(c.geometry, on ? 1 : 0);
  };
  knobs.push_back(size_knob("mb", DIFFDNN_FIELD(geometry.batch), 1, 4, 70).sometimes(0.6));
  knobs.push_back(channels_knob("ic", &Geometry::in_channels));
  knobs.push_back(channels_knob("oc", &Geometry::out_channels));
  knobs.push_back(flag_knob("grouped", {grouped, set_grouped}, 0.35));
  knobs.push_back(size_knob("g",
                            {[](const Case& c) { return c.geometry.groups; },
                             [](Case& c, const Dim& groups) { set_groups(c.geometry, groups); }},
                            1, 5, 70)
                      .when(grouped));
}

void favour_channels(Geometry& geometry, Random& random) {
  const Dim groups = groups_of(geometry);
  if (geometry.groups != 0 && random.chance(0.35)) {
    geometry.groups = random.chance(0.5) ? random.between(2, 70) : 8 * random.between(1, 9);
    geometry.in_channels = geometry.out_channels = geometry.groups;
  } else if (random.chance(groups > 1 ? 0.5 : 0.1)) {
    const Dim block = groups * random.pick({4, 8, 16, 16});
    for (Dim* channels : {&geometry.in_channels, &geometry.out_channels})
      *channels = (*channels + block - 1) / block * block;
  }
}

}  // namespace

Convolution::Convolution(bool transposed, Functions functions)
    : transposed_(transposed), functions_(functions) {
  halves_weights_ = true;
  const auto algorithms = algorithms_of(transposed ? "deconvolution" : "convolution");
  options = layer_options();
  options.push_back(algorithm_option(algorithms));

  add_layer_type_knobs(knobs);
  std::vector<Choice<Algorithm>> choices;
  choices.reserve(algorithms.size());
  for (const Algorithm algorithm : algorithms)
    choices.push_back({algorithm, choices.empty() ? 50 : name_of(algorithm) == "auto" ? 1 : 0.05});
  knobs.push_back(algorithm_knob(choices));
  knobs.push_back(axes_knob(1, {2.5, 5, 2}));
  add_channel_knobs(knobs);
  add_window_knobs(knobs, transposed);
  const TagChoices activations{{"any", 8},     {"abx", 2},     {"axb", 6},      {"aBx16b", 2},
                               {"aBx8b", 1.2}, {"aBx4b", 0.1}, {kPermuted, 0.1}};
  knobs.push_back(tag_knob("src", kSrc, activations));
  knobs.push_back(tag_knob("wei", kWeights,
                           {{"any", 40},
                            {"abx", 1},
                            {"xba", 0.6},
                            {"xcab", 0.4},
                            {"ABx16b16a", 0.2},
                            {"ABx8b8a", 0.2},
                            {kPermuted, 0.3}}));
  knobs.push_back(tag_knob("dst", kDst, activations));
  for (const std::size_t operand : {kSrc, kDst}) {
    if (!transposed) add_stride_knobs(knobs, operand_name(operand), operand, 0.05);
    knobs.push_back(offset_knob(operand_name(operand), operand, 0.01));
  }
}

void Convolution::parse_descriptor(Case& c, std::string_view text) const {
  const Keys keys(text, "g mb ic oc", "iokspd");
  Geometry& geometry = c.geometry;
  geometry = {keys.integer("mb", 2), keys.integer("g", 0), keys.required("ic"), keys.required("oc"),
              parse_windows(keys, transposed_)};
  if (geometry.in_channels % groups_of(geometry) != 0 || geometry.out_channels % groups_of(geometry) != 0) {
    refuse("ic and oc count all groups, so both must be multiples of g");
  }
}

std::string Convolution::print_descriptor(const Case& c) const {
  const Geometry& geometry = c.geometry;
  std::vector<Axis> axes = geometry.axes;
  if (transposed_) {
    for (Axis& axis : axes) std::swap(axis.in, axis.out);
  }
  return fmt::format("{}mb{}ic{}oc{}{}", geometry.groups == 0 ? "" : fmt::format("g{}", geometry.groups),
                     geometry.batch, geometry.in_channels, geometry.out_channels, print_axes(axes, "iokspd"));
}

std::optional<Mask> Convolution::policy_mask(const Case& c, std::string_view policy, Arg arg) const {
  return arg == DNNL_ARG_WEIGHTS && policy == "per_oc" ? std::optional(channel_mask(c)) : std::nullopt;
}

Dims Convolution::dims_of(const Geometry& geometry, std::size_t operand) const {
  if (operand == kBias) return {geometry.out_channels};
  if (operand != kWeights) {
    const bool is_src = operand == kSrc;
    return spatial_dims(geometry, is_src ? geometry.in_channels : geometry.out_channels,
                        is_src != transposed_ ? &Axis::in : &Axis::out);
  }
  Dims dims = spatial_dims(geometry, geometry.in_channels / groups_of(geometry), &Axis::kernel);
  dims[0] = geometry.out_channels / groups_of(geometry);
  if (geometry.groups != 0) dims.insert(dims.begin(), geometry.groups);
  return dims;
}

Dims Convolution::dims(const Case& c, std::size_t operand) const { return dims_of(c.geometry, operand); }

Mask Convolution::summed_dims(const Case& c, std::size_t operand) const {
  return operand == kWeights ? ~channel_mask(c) : ~Mask{0};
}

void Convolution::repair(Case& c) const {
  repair_windows(c.geometry.axes);
  repair_layer_attributes(c, channel_mask(c));
}

void Convolution::favour(Case& c, Random& random) const {
  favour_channels(c.geometry, random);
  const bool pointwise = random.chance(0.2);
  if (pointwise) {
    for (Axis& axis : c.geometry.axes)
      axis = {.in = axis.in, .out = (axis.in + axis.stride - 1) / axis.stride, .stride = axis.stride};
  } else {
    favour_usual_padding(c.geometry.axes, random);
  }
  Layout& src = c.operands[kSrc].layout;
  if (is_int8(c.operands[kSrc].type) && src.is_blocked() && random.chance(0.9)) src = {};
  if (random.chance(0.88)) c.operands[kDst].layout.tag = src.tag;
}

std::vector<Case> Convolution::smaller_forms(const Case& c) const {
  std::vector<Case> forms = forms_with_fewer_axes(c, 1);
  if (c.geometry.groups > 1) forms.emplace_back(c).geometry.groups = 1;
  Geometry& depthwise = forms.emplace_back(c).geometry;
  depthwise.in_channels = depthwise.out_channels = groups_of(c.geometry);
  for (std::size_t axis = 0; axis < c.geometry.axes.size(); ++axis)
    forms.emplace_back(c).geometry.axes[axis] = {};
  return forms;
}

void Convolution::add_facts(const Case& c, Facts& facts) const {
  const Geometry& geometry = c.geometry;
  Product::add_facts(c, facts);
  add_window_facts(geometry.axes, facts);
  const bool depthwise = geometry.groups > 1 && geometry.in_channels == geometry.groups &&
                         geometry.out_channels == geometry.groups;
  facts.emplace_back(depthwise ? "depthwise" : "not depthwise");
  facts.emplace_back(geometry.groups > 1 ? "several groups" : "one group");
}

std::optional<std::string> Convolution::obstacle(const Case& c) const {
  const Quant* scales = find_quant(c.attributes.scales, DNNL_ARG_WEIGHTS);
  if (scales != nullptr && c.geometry.groups > 1 && (scales->mask == 1 || scales->mask == 2)) {
    return "undefined: scales of grouped weights take mask 0 or 3";
  }
  return Product::obstacle(c);
}

Nest Convolution::nest_of(const Geometry& geometry) const {
  Nest nest{.padded = transposed_ ? kDst : kSrc, .origin = {0, 0}};
  nest.padded_dims = dims_of(geometry, nest.padded);
  for (std::size_t i = 0; const Axis& axis : geometry.axes) {
    nest.padded_dims[2 + i++] = ((axis.out - 1) * axis.stride) + window_extent(axis);
    nest.origin.push_back(axis.padding);
    nest.taps = saturating_product(
        nest.taps,
        std::min(axis.out, axis.dilation > 0 ? axis.kernel : ((axis.kernel - 1) / axis.stride) + 1));
  }
  const Dims src = row_major_strides(transposed_ ? dims_of(geometry, kSrc) : nest.padded_dims);
  const Dims dst = row_major_strides(transposed_ ? nest.padded_dims : dims_of(geometry, kDst));
  const Dims all_weights = row_major_strides(dims_of(geometry, kWeights));
  const auto weights = std::span(all_weights).last(src.size());
  const Dim groups = groups_of(geometry);
  const Dim in = geometry.in_channels / groups;
  const Dim out = geometry.out_channels / groups;
  nest.loops = {{geometry.batch, src[0], 0, dst[0]},
                {groups, in * src[1], out * weights[0], out * dst[1]},
                {out, 0, weights[0], dst[1]},
                {in, src[1], weights[1], 0}};
  for (std::size_t dim = 2; const Axis& axis : geometry.axes) {
    const Dim gap = axis.dilation + 1;
    nest.loops.push_back({axis.out, src[dim] * (transposed_ ? 1 : axis.stride), 0,
                          dst[dim] * (transposed_ ? axis.stride : 1)});
    nest.loops.push_back(
        {axis.kernel, transposed_ ? 0 : src[dim] * gap, weights[dim], transposed_ ? dst[dim] * gap : 0});
    ++dim;
  }
  return nest;
}

Plan Convolution::plan(const Case& c) const {
  const auto& axes = c.geometry.axes;
  std::vector<Argument> before{Handle::result, Handle::engine, constant_of(c.algorithm)};
  if (c.is_forward()) before.insert(before.end() - 1, constant_of(c.direction));
  return plan_of(c, functions_[(written_operand(c) + 1) % 3], std::move(before),
                 {each_axis(axes, &Axis::stride), each_axis(axes, &Axis::dilation),
                  each_axis(axes, &Axis::padding), right_paddings(axes)});
}

}  // namespace diffdnn

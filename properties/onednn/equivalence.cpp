#include <fmt/format.h>

#include "properties/onednn/forms.hpp"
#include "properties/onednn/suite.hpp"

namespace diffdnn {
namespace {

constexpr Arg kWeights = DNNL_ARG_WEIGHTS;

// The elements of one kernel.
Dim taps_of(const Run& run) {
  const Geometry& geometry = run.c.geometry;
  return std::ssize(run.inputs.at(kWeights)) * std::max<Dim>(geometry.groups, 1) / geometry.in_channels /
         geometry.out_channels;
}

// A backward convolution takes no bias and no attributes.
bool is_plain_forward(const Case& c) {
  return c.is_forward() && is_bare(c) && type_of(c, DNNL_ARG_BIAS) == DataType::undef && !has_empty_tensor(c);
}

void deconv_equals_backward_conv(Lab& lab, const Case& c) {
  Case conv = c;
  conv.primitive = &find_primitive("conv");
  conv.direction = Direction::backward_data;
  conv.algorithm = dnnl_convolution_direct;
  std::swap(conv.geometry.in_channels, conv.geometry.out_channels);
  set_type(conv, DNNL_ARG_SRC, type_of(c, DNNL_ARG_DST));
  set_type(conv, DNNL_ARG_DST, type_of(c, DNNL_ARG_SRC));

  const Run& deconv = lab.run(c);
  const Dim groups = std::max<Dim>(c.geometry.groups, 1);
  const auto weights = transposed(deconv.inputs.at(kWeights), c.geometry.out_channels / groups,
                                  c.geometry.in_channels / groups, taps_of(deconv));
  const Run& backward = lab.run(with_layouts(conv, "any"),
                                {{DNNL_ARG_DIFF_DST, deconv.inputs.at(DNNL_ARG_SRC)}, {kWeights, weights}});
  lab.expect_same(deconv, {{DNNL_ARG_DST, backward.outputs.at(DNNL_ARG_DIFF_SRC)}});
}

void ip_equals_matmul(Lab& lab, const Case& c) {
  const Run& ip = lab.run(c);
  const Dim columns = c.geometry.out_channels;
  const Dim depth = c.geometry.in_channels * taps_of(ip);
  Case matmul =
      case_like(c, fmt::format("--matmul --bia-dt={} --bia_mask=2 {}x{}:{}x{}",
                               name_of(type_of(c, DNNL_ARG_BIAS)), c.geometry.batch, depth, depth, columns));
  for (const Arg arg : {DNNL_ARG_SRC, kWeights, DNNL_ARG_DST}) set_type(matmul, arg, type_of(c, arg));
  matmul.attributes = c.attributes;
  // The output channel is the first dim of one weights tensor, and the second of the other.
  if (Quant* scales = find_quant(matmul.attributes.scales, kWeights)) scales->mask <<= 1;

  Tensors inputs = ip.inputs;
  inputs[kWeights] = transposed(inputs[kWeights], columns, depth);
  lab.expect_same(ip, lab.run(matmul, inputs).outputs);
}

void ip_equals_covering_conv(Lab& lab, const Case& c) {
  Case conv = c;
  conv.primitive = &find_primitive("conv");
  conv.algorithm = dnnl_convolution_direct;
  if (conv.geometry.axes.empty()) conv.geometry.axes.emplace_back();
  for (Axis& axis : conv.geometry.axes) axis = {.in = axis.in, .out = 1, .kernel = axis.in};

  // The convolution chooses the data, since some of its int8 kernels are exact only for even weights.
  const Run& covering = lab.run(with_layouts(conv, "any"));
  lab.expect_same(lab.run(c, covering.inputs), covering.outputs);
}

}  // namespace

Properties equivalence_properties() {
  return {
      {"Equivalence.deconv_equals_backward_conv", {"deconv"}, is_plain_forward, deconv_equals_backward_conv},
      {"Equivalence.ip_equals_matmul",
       {"ip"},
       [](const Case& c) { return c.is_forward() && !has_empty_tensor(c); },
       ip_equals_matmul},
      {"Equivalence.ip_equals_covering_conv",
       {"ip"},
       std::not_fn(has_empty_tensor),
       ip_equals_covering_conv}};
}

}  // namespace diffdnn

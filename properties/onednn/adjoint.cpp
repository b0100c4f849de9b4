// A forward pass is linear in src, and in weights and bias. So for any x and dy, forward(x) . dy equals
// x . backward(dy).
#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "properties/onednn/forms.hpp"
#include "properties/onednn/suite.hpp"

namespace diffdnn {
namespace {

// Each tensor of a forward pass, and its gradient.
constexpr std::array<std::pair<Arg, Arg>, 4> kGradients{{{DNNL_ARG_SRC, DNNL_ARG_DIFF_SRC},
                                                         {DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_WEIGHTS},
                                                         {DNNL_ARG_BIAS, DNNL_ARG_DIFF_BIAS},
                                                         {DNNL_ARG_DST, DNNL_ARG_DIFF_DST}}};

// The sum over every output of one pass, times the matching input of the other, with `term` applied to each.
double dot(
    const Tensors& outputs, const Run& other, double (*term)(double) = [](double value) { return value; }) {
  double sum = 0;
  for (const auto& [value, gradient] : kGradients) {
    for (const auto& [output, input] : {std::pair{value, gradient}, std::pair{gradient, value}}) {
      if (!outputs.contains(output)) continue;
      for (const auto [a, b] : std::views::zip(outputs.at(output), other.inputs.at(input)))
        sum += b == 0 ? 0 : term(double{a} * b);
    }
  }
  return sum;
}

// A gradient that is rounded to a narrower type is no longer linear.
Condition has_f32_gradients(Direction direction) {
  return [=](const Case& c) {
    const auto is_narrow = [](const Tensor& tensor) {
      return tensor.is_written() && tensor.type != DataType::f32;
    };
    return c.direction == direction && std::ranges::none_of(make_plan(c).tensors, is_narrow);
  };
}

void is_adjoint_of_forward(Lab& lab, const Case& c) {
  Case linear = with_layouts(c, "any");
  linear.direction = Direction::training;
  for (const Arg arg : {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}) set_type(linear, arg, DataType::f32);

  const Run& backward = lab.run(c);
  const Run& forward = lab.run(linear, backward.inputs);
  const double left = dot(forward.outputs, backward);
  const double right = dot(backward.outputs, forward);
  if (left == right) return;
  constexpr double kSummingError = 1e-13;
  const auto size = [](double value) { return std::fabs(value); };
  const double leeway = dot(leeway_of(forward), backward, size) + dot(leeway_of(backward), forward, size) +
                        (kSummingError * dot(forward.outputs, backward, size));
  if (std::isinf(leeway) || std::fabs(left - right) <= leeway) return;
  lab.fail(fmt::format("forward(x) . dy is {}, but x . backward(dy) is {}", left, right));
}

}  // namespace

Properties adjoint_properties() {
  const std::vector<std::string> drivers{"conv", "deconv", "ip"};
  return {
      {"Adjoint.backward_data", drivers, has_f32_gradients(Direction::backward_data), is_adjoint_of_forward},
      {"Adjoint.backward_weights", drivers, has_f32_gradients(Direction::backward_weights),
       is_adjoint_of_forward}};
}

}  // namespace diffdnn

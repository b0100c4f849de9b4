#include "core/primitives/kit/window.hpp"

#include <fmt/format.h>

#include "core/support/error.hpp"

namespace diffdnn {
namespace {

// The outputs without any right padding; 0 or less if the first window already needs some.
Dim unpadded_outputs(const Axis& axis) {
  const Dim room = axis.in + axis.padding - window_extent(axis);
  return 1 + (room >= 0 ? room / axis.stride : -((axis.stride - 1 - room) / axis.stride));
}

// The outputs that only right padding makes possible, beyond the one that every axis has.
Dim extra_outputs(const Axis& axis) { return axis.out - std::max<Dim>(unpadded_outputs(axis), 1); }
void set_extra_outputs(Axis& axis, Dim extra) { axis.out = std::max<Dim>(unpadded_outputs(axis), 1) + extra; }

// Changing a member keeps the extra outputs, so that the axis stays consistent.
AxisField member_field(Dim Axis::* member) {
  return {[=](const Axis& axis) { return axis.*member; },
          [=](Axis& axis, Dim value) {
            const Dim extra = extra_outputs(axis);
            axis.*member = value;
            set_extra_outputs(axis, extra);
          }};
}

}  // namespace

Dim right_padding(const Axis& axis) {
  return ((axis.out - 1) * axis.stride) + window_extent(axis) - axis.in - axis.padding;
}

Dims each_axis(const std::vector<Axis>& axes, Dim Axis::* member) {
  Dims values(axes.size());
  std::ranges::transform(axes, values.begin(), member);
  return values;
}

Dims right_paddings(const std::vector<Axis>& axes) {
  Dims values(axes.size());
  std::ranges::transform(axes, values.begin(), right_padding);
  return values;
}

std::vector<Axis> parse_windows(const Keys& keys, bool transposed) {
  std::vector<Axis> axes = keys.axes();
  if (axes.empty()) refuse("the descriptor needs at least one axis, such as 'iw5kw3'");
  for (std::size_t index = 0; index < axes.size(); ++index) {
    Axis& axis = axes[index];
    const char letter = axis_letter(index, axes.size());
    if (axis.kernel < 1) refuse("the descriptor needs 'k{}', of at least 1", letter);
    if (axis.stride < 1) refuse("'s{}' must be at least 1", letter);
    if (window_extent(axis) > kMaxDim) refuse("the dilated kernel on axis {} is longer than 2^40", letter);
    const bool has_output = axis.out > 0;
    if (!has_output) axis.padding = std::max<Dim>(axis.padding, 0);
    const Dim trimmed = window_extent(axis) - (2 * axis.padding);
    if (!has_output)
      axis.out =
          transposed ? ((axis.in - 1) * axis.stride) + trimmed : ((axis.in - trimmed) / axis.stride) + 1;
    if (axis.out < 1 || axis.out > INT32_MAX)
      refuse("axis {} has {} outputs; check its kernel and padding", letter, axis.out);
    if (transposed) std::swap(axis.in, axis.out);
    if (axis.padding < 0) axis.padding = (((axis.out - 1) * axis.stride) + window_extent(axis) - axis.in) / 2;
    if (axis.padding < 0 || axis.padding > INT32_MAX) {
      refuse("axis {0} would need a left padding of {1}; give 'p{0}'", letter, axis.padding);
    }
  }
  return axes;
}

void add_window_knobs(Knobs& knobs, bool transposed) {
  const auto add = [&](std::string_view letter, const AxisField& field, Dim least, Dim typical, Dim largest,
                       double share) {
    add_axis_knobs(knobs, letter, field, [=](std::string name, Field<Dim> value, std::size_t depth) {
      const Dim usual = letter == "i" || letter == "o" ? typical >> depth : typical;
      return size_knob(std::move(name), std::move(value), least, usual, largest).sometimes(share);
    });
  };
  add(transposed ? "o" : "i", member_field(&Axis::in), 1, 40, 300, 0.88);
  add("k", member_field(&Axis::kernel), 1, 4, 17, 0.9);
  add("s", member_field(&Axis::stride), 1, 3, 9, 0.45);
  add("d", member_field(&Axis::dilation), 0, 3, 20, 0.2);
  add("p", member_field(&Axis::padding), 0, 4, 80, 0.6);
  add(transposed ? "extra i" : "extra o", {extra_outputs, set_extra_outputs}, 0, 3, 70, 0.55);
}

void repair_windows(std::vector<Axis>& axes) {
  for (Axis& axis : axes) set_extra_outputs(axis, std::max<Dim>(extra_outputs(axis), 0));
}

void favour_usual_padding(std::vector<Axis>& axes, Random& random) {
  const double style = random.unit();
  if (style < 0.15) return;
  for (Axis& axis : axes) {
    const Dim reach = window_extent(axis) - 1;
    Dim right = 0;
    if (style < 0.3) {
      axis.padding = 0;
    } else if (style < 0.6) {
      axis.padding = reach / 2;
      right = reach - axis.padding;
    } else {
      axis.padding = std::min(axis.padding, reach);
      right = random.between(0, reach);
    }
    axis.out = std::max<Dim>(((axis.in + axis.padding + right - reach - 1) / axis.stride) + 1, 1);
  }
}

void add_window_facts(const std::vector<Axis>& axes, Facts& facts) {
  const auto note = [&](std::string_view yes, std::string_view no, auto holds) {
    facts.emplace_back(std::ranges::any_of(axes, holds) ? yes : no);
    for (std::size_t index = 0; index < axes.size(); ++index) {
      facts.push_back(
          fmt::format("{} along {}", holds(axes[index]) ? yes : no, axis_letter(index, axes.size())));
    }
  };
  note("kernel > 1", "kernel = 1", [](const Axis& a) { return a.kernel > 1; });
  note("stride > 1", "stride = 1", [](const Axis& a) { return a.stride > 1; });
  note("dilation", "no dilation", [](const Axis& a) { return a.dilation > 0; });
  note("padding", "no padding", [](const Axis& a) { return a.padding > 0 || right_padding(a) > 0; });
  note("right padding", "no right padding", [](const Axis& a) { return right_padding(a) > 0; });
  note("unused input", "no unused input", [](const Axis& a) { return right_padding(a) < 0; });
  note("stride > kernel", "stride <= kernel", [](const Axis& a) { return a.stride > a.kernel; });
  note("window > input", "window <= input", [](const Axis& a) { return window_extent(a) > a.in; });
  note("several outputs", "one output", [](const Axis& a) { return a.out > 1; });
  note("a window in padding", "no window in padding",
       [](const Axis& a) { return std::max(a.padding, right_padding(a)) >= window_extent(a); });
}

}  // namespace diffdnn

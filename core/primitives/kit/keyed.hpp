// For primitives whose descriptor is keyed: "g2mb1ic8oc8_iw5kw3".
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/case/primitive.hpp"

namespace diffdnn {

// The pairs of a descriptor. Everything here throws InputError.
class Keys {
 public:
  // `plain` lists the keys that may stand alone: "g mb ic oc". `axis` lists the letters that may stand before
  // d, h and w: "iokspd".
  Keys(std::string_view text, std::string_view plain, std::string_view axis);

  bool has(std::string_view key) const { return values_.contains(key); }
  Dim integer(std::string_view key, Dim fallback) const;
  Dim required(std::string_view key) const;
  float real(std::string_view key, float fallback) const;

  // The axes, outermost first, as benchdnn finds them: a lone d stands for all three, and a lone h for two.
  // Of each, only `in` is required. An `out`, `kernel` or `padding` that is not given is -1.
  std::vector<Axis> axes() const;

 private:
  std::map<std::string_view, std::string_view, std::less<>> values_;
};

// 'd', 'h' or 'w'.
char axis_letter(std::size_t axis, std::size_t count);
// "_ih5oh3_iw5ow3" for the letters "io".
std::string print_axes(const std::vector<Axis>& axes, std::string_view letters);
// {batch, channels, each axis's extent}.
Dims spatial_dims(const Geometry& geometry, Dim channels, Dim Axis::* extent);

// The number of axes, from `least` up with a weight for each. Axes come and go at the outer end.
Knob axes_knob(Dim least, std::vector<double> weights);
// One knob for each of w, h and d, named by `letter` and the axis. `make` gets the name, the field, and the
// axis's distance from w.
using AxisField = std::pair<std::function<Dim(const Axis&)>, std::function<void(Axis&, Dim)>>;
void add_axis_knobs(Knobs& knobs, std::string_view letter, const AxisField& field,
                    const std::function<Knob(std::string, Field<Dim>, std::size_t)>& make);
// Knobs for one extent of each axis, such as "iw", "ih" and "id".
void add_extent_knobs(Knobs& knobs, std::string_view letter, Dim Axis::* extent);

// The case without each axis in turn, and with neighbouring axes exchanged.
std::vector<Case> forms_with_fewer_axes(const Case& c, std::size_t least);

}  // namespace diffdnn

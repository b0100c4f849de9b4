#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/case/attributes.hpp"
#include "core/case/environment.hpp"

namespace diffdnn {

class Primitive;

// benchdnn's FWD_B and BWD_WB are a direction and a bias, which a case keeps apart.
enum class Direction : std::uint8_t { inference, training, backward_data, backward_weights, backward };

inline constexpr auto kDirectionNames =
    std::to_array<std::string_view>({"FWD_I", "FWD_D", "BWD_D", "BWD_W", "BWD_DW"});

// A tensor as the line states it. Backward directions keep the forward positions.
struct Operand {
  // undef: the tensor is absent.
  DataType type = DataType::f32;
  Layout layout = {};
  // The dims that the library learns only at execution.
  Mask runtime = 0;
  // What the sum primitive multiplies this source by.
  float scale = 1;

  bool operator==(const Operand&) const = default;
};

// One spatial axis. Taps are dilation + 1 apart, and the right padding follows from the rest.
struct Axis {
  Dim in = 1;
  Dim out = 1;
  Dim kernel = 1;
  Dim stride = 1;
  Dim padding = 0;
  Dim dilation = 0;

  bool operator==(const Axis&) const = default;
};

// The sizes in a keyed descriptor. Channels count all groups.
struct Geometry {
  Dim batch = 1;
  // 0: the descriptor has no `g`, which differs from `g1` in the rank of the weights.
  Dim groups = 0;
  Dim in_channels = 1;
  Dim out_channels = 1;
  // Outermost first: d, h, w.
  std::vector<Axis> axes;

  bool operator==(const Geometry&) const = default;
};

// Everything that decides a check. A plain value: printing it as a line and parsing that gives it back.
// A primitive uses the fields that it needs, and leaves the rest as they are.
struct Case {
  const Primitive* primitive = nullptr;
  Direction direction = Direction::inference;
  Algorithm algorithm = dnnl_alg_kind_undef;
  std::vector<Operand> operands;
  // A descriptor is either keyed ("ic3ih5oc4kh3") or a list of shapes ("2x3:3x4").
  Geometry geometry;
  std::vector<Dims> shapes;
  // Numbers that only one primitive has, such as an axis, flags or an epsilon. It names the indexes.
  std::array<Dim, 4> integers = {};
  std::array<float, 4> reals = {};
  bool in_place = false;
  Attributes attributes;
  Environment environment;
  // Options that diffdnn can read and print but not check, by name. Any entry makes the case `skipped`.
  std::map<std::string, std::string> unchecked_options;

  bool operator==(const Case&) const = default;
  bool is_forward() const { return direction <= Direction::training; }
};

}  // namespace diffdnn

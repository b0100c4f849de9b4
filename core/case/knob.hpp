// A knob is one thing about a case that can be drawn, mutated, shrunk and probed. Its value is a number, and
// smaller is simpler.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/case/case.hpp"
#include "core/support/random.hpp"

namespace diffdnn {

using Condition = std::function<bool(const Case&)>;

enum class KnobKind : std::uint8_t {
  // One of a few alternatives.
  choice,
  // A choice that adds other knobs, such as a rank. Shrinking values these most.
  structure,
  // An extent, which costs time and has thresholds and tails.
  size,
};

struct Knob {
  std::string name;
  KnobKind kind = KnobKind::choice;
  Dim simplest = 0;
  std::function<Dim(const Case&)> get;
  // May leave the case invalid, until it is repaired.
  std::function<void(Case&, Dim)> set;
  std::function<Dim(const Case&, Random&)> draw;
  // The values to try when shrinking and probing, ascending. Sizes have none: they are searched.
  std::function<std::vector<Dim>(const Case&)> values;
  // Names a value in facts. A choice without one gives no facts.
  std::function<std::string(Dim)> label;
  Condition applies;
  // The share of fresh cases that draw this knob; the rest keep its simplest value.
  double chance = 1;

  Knob when(Condition condition) &&;
  Knob sometimes(double share) &&;
  Knob labelled(std::function<std::string(Dim)> labeller) &&;
  bool applies_to(const Case& c) const { return !applies || applies(c); }
};

using Knobs = std::vector<Knob>;

// Reads and writes one part of a case.
template <class T>
struct Field {
  std::function<T(const Case&)> get;
  std::function<void(Case&, const T&)> set;

  // From a generic lambda that returns a reference: [](auto& c) -> auto& { return c.in_place; }
  template <class Reference>
  Field(Reference reference)
      : get(reference), set([reference](Case& c, const T& value) { reference(c) = value; }) {}
  Field(std::function<T(const Case&)> getter, std::function<void(Case&, const T&)> setter)
      : get(std::move(getter)), set(std::move(setter)) {}
};
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define DIFFDNN_FIELD(member) [=](auto& c) -> auto& { return c.member; }

// Values 0 to weights.size() - 1. `get` may answer weights.size(), for a value that only a user's line has.
Knob index_knob(std::string name, Field<Dim> field, std::vector<double> weights);

template <class T>
struct Choice {
  T value;
  double weight = 1;
};

// One of `choices`, simplest first.
template <class T>
Knob choice_knob(std::string name, const Field<T>& field, const std::vector<Choice<T>>& choices) {
  std::vector<T> values;
  std::vector<double> weights;
  for (const Choice<T>& choice : choices) {
    values.push_back(choice.value);
    weights.push_back(choice.weight);
  }
  return index_knob(std::move(name),
                    {[get = field.get, values](const Case& c) -> Dim {
                       return std::ranges::find(values, get(c)) - values.begin();
                     },
                     [set = field.set, values](Case& c, const Dim& index) {
                       if (std::cmp_less(index, values.size())) set(c, values[index]);
                     }},
                    std::move(weights));
}

// True in this share of fresh cases.
Knob flag_knob(std::string name, const Field<bool>& field, double share);
Knob direction_knob(const std::vector<Choice<Direction>>& choices);
Knob algorithm_knob(const std::vector<Choice<Algorithm>>& choices);
// A count from `least` up, with a weight for each.
Knob structure_knob(std::string name, Field<Dim> field, Dim least, std::vector<double> weights);
// Mostly up to `typical` and near the edges of vectors and blocks; now and then up to `largest`.
Knob size_knob(std::string name, Field<Dim> field, Dim least, Dim typical, Dim largest);
// Any subset of the dims that `allowed` gives.
Knob mask_knob(std::string name, const Field<Mask>& field, std::function<Mask(const Case&)> allowed);

// A tag in any spelling, or one of these two.
inline constexpr std::string_view kTransposed = "transposed";
inline constexpr std::string_view kPermuted = "permuted";
using TagChoices = std::vector<Choice<std::string_view>>;
using DimsOf = std::function<Dims(const Case&)>;

Knob tag_knob(std::string name, const Field<std::string>& field, DimsOf dims, const TagChoices& choices);
// The tag of Case::operands[operand]. Named after the operand, as is each of the next.
Knob tag_knob(const std::string& name, std::size_t operand, const TagChoices& choices);
// Explicit strides, in this share of the cases with a plain tag, and the gap in each.
void add_stride_knobs(Knobs& knobs, const std::string& name, std::size_t operand, double share);
Knob offset_knob(const std::string& name, std::size_t operand, double share);
Knob type_knob(const std::string& name, std::size_t operand, const std::vector<Choice<DataType>>& choices);
// The types of the first few operands together, for primitives that take only some combinations.
using Types = std::vector<DataType>;
Knob types_knob(std::string name, const std::vector<Choice<Types>>& choices);

}  // namespace diffdnn

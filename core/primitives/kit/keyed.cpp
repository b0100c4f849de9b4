#include "core/primitives/kit/keyed.hpp"

#include <fmt/format.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kAxisLetters = "dhw";
// Keeps the arithmetic on an axis from overflowing.
constexpr Dim kMaxKeyed = (Dim{1} << 31) - 1;
constexpr std::string_view kMemberLetters = "ioksdp";
constexpr std::array kMembers{&Axis::in,     &Axis::out,      &Axis::kernel,
                              &Axis::stride, &Axis::dilation, &Axis::padding};

Case without_axis(Case c, std::size_t axis) {
  auto& axes = c.geometry.axes;
  const std::size_t from_end = axes.size() - axis;
  std::vector<std::size_t> ranks;
  ranks.reserve(c.operands.size());
  for (std::size_t operand = 0; operand < c.operands.size(); ++operand)
    ranks.push_back(c.primitive->dims(c, operand).size());
  const std::size_t dst_rank = c.primitive->dims_of_arg(c, DNNL_ARG_DST).size();
  axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(axis));
  for (std::size_t operand = 0; operand < c.operands.size(); ++operand) {
    if (c.primitive->dims(c, operand).size() < ranks[operand])
      drop_dim(c.operands[operand].layout, ranks[operand] - from_end);
  }
  if (c.primitive->dims_of_arg(c, DNNL_ARG_DST).size() == dst_rank) return c;
  for (PostOp& post_op : c.attributes.post_ops) {
    post_op.mask = without_dim(post_op.mask, dst_rank - from_end);
    drop_dim(post_op.layout, dst_rank - from_end);
  }
  return c;
}

}  // namespace

Keys::Keys(std::string_view text, std::string_view plain, std::string_view axis) {
  const auto plain_keys = words(plain);
  while (!text.empty()) {
    const std::string_view key = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    const bool on_axis = key.size() == 2 && axis.contains(key[0]) && kAxisLetters.contains(key[1]);
    if (!on_axis && !std::ranges::contains(plain_keys, key)) {
      refuse("unknown key at '{}'; this driver has {}, and one of '{}' before d, h or w", text.substr(0, 20),
             plain, axis);
    }
    text.remove_prefix(key.size());
    std::size_t length = std::min(text.size(), text.find_first_not_of("0123456789.-"));
    if (text.substr(length).starts_with("e-") || text.substr(length).starts_with("e+")) {
      length = std::min(text.size(), text.find_first_not_of("0123456789", length + 2));
    }
    if (length == 0) refuse("the key '{}' needs a number after it", key);
    values_[key] = text.substr(0, length);
    text.remove_prefix(length);
    if (text.starts_with('_')) text.remove_prefix(1);
  }
}

Dim Keys::integer(std::string_view key, Dim fallback) const {
  const auto found = values_.find(key);
  return found == values_.end() ? fallback : parse_integer(found->second, key, 0, kMaxKeyed);
}

Dim Keys::required(std::string_view key) const {
  if (!has(key)) refuse("the descriptor needs '{}'", key);
  return integer(key, 0);
}

float Keys::real(std::string_view key, float fallback) const {
  const auto found = values_.find(key);
  return found == values_.end() ? fallback : parse_real(found->second, key);
}

std::vector<Axis> Keys::axes() const {
  constexpr Axis kAbsent{.in = -1, .out = -1, .kernel = -1, .stride = 1, .padding = -1, .dilation = 0};
  std::vector<Axis> axes;
  std::string letters;
  for (const char letter : kAxisLetters) {
    Axis axis = kAbsent;
    for (std::size_t i = 0; i < kMembers.size(); ++i) {
      axis.*kMembers[i] = integer(std::string{kMemberLetters[i], letter}, kAbsent.*kMembers[i]);
    }
    if (axis.in <= 0 && axis.out <= 0 && axis.kernel <= 0 && axis.stride == 1 && axis.padding <= 0 &&
        axis.dilation == 0)
      continue;
    if (axis.in < 0) refuse("the descriptor needs 'i{}'", letter);
    axes.push_back(axis);
    letters += letter;
  }
  if (letters == "d" || letters == "h") axes.resize(letters == "d" ? 3 : 2, Axis(axes.front()));
  if (letters == "dh" || letters == "dw") refuse("with a d axis, give both h and w, or neither");
  return axes;
}

char axis_letter(std::size_t axis, std::size_t count) {
  return kAxisLetters[kAxisLetters.size() - count + axis];
}

std::string print_axes(const std::vector<Axis>& axes, std::string_view letters) {
  std::string text;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    text += '_';
    for (const char letter : letters) {
      fmt::format_to(std::back_inserter(text), "{}{}{}", letter, axis_letter(axis, axes.size()),
                     axes[axis].*kMembers[kMemberLetters.find(letter)]);
    }
  }
  return text;
}

Dims spatial_dims(const Geometry& geometry, Dim channels, Dim Axis::* extent) {
  Dims dims;
  dims.reserve(2 + geometry.axes.size());
  dims = {geometry.batch, channels};
  for (const Axis& axis : geometry.axes) dims.push_back(axis.*extent);
  return dims;
}

Knob axes_knob(Dim least, std::vector<double> weights) {
  const auto set = [](Case& c, const Dim& count) {
    while (std::ssize(c.geometry.axes) > count) c = without_axis(std::move(c), 0);
    c.geometry.axes.insert(c.geometry.axes.begin(), count - c.geometry.axes.size(), Axis{});
  };
  return structure_knob("axes", {[](const Case& c) { return std::ssize(c.geometry.axes); }, set}, least,
                        std::move(weights));
}

void add_axis_knobs(Knobs& knobs, std::string_view letter, const AxisField& field,
                    const std::function<Knob(std::string, Field<Dim>, std::size_t)>& make) {
  for (std::size_t depth = 0; depth < kAxisLetters.size(); ++depth) {
    const Field<Dim> value(
        [=](const Case& c) {
          return field.first(c.geometry.axes.rbegin()[static_cast<std::ptrdiff_t>(depth)]);
        },
        [=](Case& c, const Dim& extent) {
          field.second(c.geometry.axes.rbegin()[static_cast<std::ptrdiff_t>(depth)], extent);
        });
    knobs.push_back(
        make(fmt::format("{}{}", letter, axis_letter(0, depth + 1)), value, depth).when([=](const Case& c) {
          return depth < c.geometry.axes.size();
        }));
  }
}

void add_extent_knobs(Knobs& knobs, std::string_view letter, Dim Axis::* extent) {
  add_axis_knobs(
      knobs, letter,
      {[=](const Axis& axis) { return axis.*extent; }, [=](Axis& axis, Dim value) { axis.*extent = value; }},
      [](std::string name, Field<Dim> field, std::size_t depth) {
        return size_knob(std::move(name), std::move(field), 1, depth == 0 ? 24 : 8, 300).sometimes(0.85);
      });
}

std::vector<Case> forms_with_fewer_axes(const Case& c, std::size_t least) {
  const std::size_t count = c.geometry.axes.size();
  std::vector<Case> forms;
  for (std::size_t axis = 0; axis < count && count > least; ++axis) forms.push_back(without_axis(c, axis));
  for (std::size_t axis = 0; axis + 1 < count; ++axis) {
    auto& axes = forms.emplace_back(c).geometry.axes;
    std::swap(axes[axis], axes[axis + 1]);
  }
  return forms;
}

}  // namespace diffdnn

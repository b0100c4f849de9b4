#include "core/primitives/kit/shaped.hpp"

#include <fmt/format.h>

#include <numeric>

namespace diffdnn {
namespace {

constexpr std::size_t kAxis = 0;

bool has_channel_blocks(const Operand& operand) {
  return operand.layout.is_blocked() && print_tag(operand.layout.tag).contains('x');
}

// Adds the case with every type f32, and with every layout plain.
void complete_forms(const Case& c, std::vector<Case>& forms) {
  // Blocks of channels that move to another dim would lead to other kernels, and to other bugs.
  std::erase_if(forms, [&](const Case& form) {
    return !std::ranges::equal(c.operands, form.operands, [](const Operand& old, const Operand& now) {
      return !has_channel_blocks(old) || !now.layout.is_blocked() || has_channel_blocks(now);
    });
  });
  for (Operand& operand : forms.emplace_back(c).operands) operand.type = DataType::f32;
  for (Operand& operand : forms.emplace_back(c).operands) {
    if (operand.layout.is_explicit()) operand.layout = {.tag = plain_tag(c.shapes.front().size())};
  }
}

}  // namespace

ShapedPrimitive::ShapedPrimitive(std::string_view driver, std::string_view simplest) : simplest_(simplest) {
  name = logged_as = driver;
  weight = 0.25;
}

void ShapedPrimitive::parse_descriptor(Case& c, std::string_view text) const {
  const std::size_t count = 1 + std::ranges::count(simplest_, ':');
  c.shapes = parse_shapes(text, count, count);
}

Dims ShapedPrimitive::dims(const Case& c, std::size_t operand) const {
  return c.shapes[std::min(operand, c.shapes.size() - 1)];
}

std::vector<Case> ShapedPrimitive::smaller_forms(const Case& c) const {
  std::vector<Case> forms = forms_with_fewer_dims(c, 1);
  complete_forms(c, forms);
  return forms;
}

TagChoices activation_tags(TagChoices first) {
  first.append_range(
      TagChoices{{"abx", 4}, {"axb", 3}, {"aBx16b", 2}, {"aBx8b", 1.2}, {"aBx4b", 0.4}, {kPermuted, 0.7}});
  return first;
}

Tensor tensor_like(Tensor model, std::string name, Arg arg, Role role) {
  return {
      .name = std::move(name), .arg = arg, .dims = std::move(model.dims), .type = model.type, .role = role};
}

bool fits_in_place(const Operand& src, const Operand& dst) {
  return src.type == dst.type && src.layout == dst.layout;
}

Values distinct_values(const Case& c, int attempt) {
  if (attempt > 1) return {.least = attempt == 2 ? -3.0F : 0.0F, .most = 4, .zeros = true};
  if (c.environment.data == DataMode::exact || attempt == 1) return {.least = -23, .most = 37};
  return {.least = -160, .most = 290};
}

std::size_t axis_of(const Case& c) {
  return std::min<std::size_t>(c.integers[kAxis], c.shapes.front().size() - 1);
}

Option axis_option() { return integer_option("axis", DIFFDNN_FIELD(integers[kAxis]), 1, 0, kMaxRank - 1); }

Knob axis_knob() {
  return {.name = "axis",
          .get = [](const Case& c) -> Dim { return axis_of(c); },
          .set =
              [](Case& c, Dim axis) {
                const std::size_t old = axis_of(c);
                c.integers[kAxis] = axis;
                for (Dims& shape : c.shapes) std::swap(shape[old], shape[axis_of(c)]);
              },
          .draw = [](const Case& c, Random& random) -> Dim {
            const std::size_t rank = c.shapes.front().size();
            return rank > 1 && random.chance(0.5) ? 1 : random.below(rank);
          },
          .values =
              [](const Case& c) {
                std::vector<Dim> axes(c.shapes.front().size());
                std::ranges::iota(axes, 0);
                return axes;
              }};
}

std::optional<std::string> axis_obstacle(const Case& c) {
  if (std::cmp_equal(c.integers[kAxis], axis_of(c))) return std::nullopt;
  return fmt::format("undefined: axis {} is past the last dim", c.integers[kAxis]);
}

std::vector<Case> forms_around_axis(const Case& c) {
  std::vector<Case> forms;
  for (std::size_t dim = 0; dim < c.shapes.front().size(); ++dim) {
    if (dim == axis_of(c)) continue;
    forms.emplace_back(without_dim(c, dim)).integers[kAxis] -= dim < axis_of(c) ? 1 : 0;
  }
  complete_forms(c, forms);
  return forms;
}

Dim slice_size(const Dims& dims, std::size_t axis) {
  return element_count(std::span(dims).subspan(axis + 1));
}

void add_axis_facts(const Case& c, const Layout& layout, Facts& facts) {
  if (axis_of(c) == 1) facts.emplace_back("axis is the channels");
  if (!layout.is_explicit()) return;
  if (block_size(layout.tag, axis_of(c)) > 1) {
    facts.emplace_back("axis is blocked");
  } else if (dim_order(layout.tag).back() == axis_of(c)) {
    facts.emplace_back("axis is innermost");
  }
}

}  // namespace diffdnn

#include "core/oracle/range.hpp"
#include "core/primitives/kit/shaped.hpp"

namespace diffdnn {
namespace {

using enum DataType;

// In Case::integers, after the axis.
constexpr std::size_t kGroup = 1;

class Shuffle final : public ShapedPrimitive {
 public:
  Shuffle() : ShapedPrimitive("shuffle", "1x1") {
    weight = 0.1;
    operand_specs = {{"src", "data", DNNL_ARG_SRC}};
    options = {direction_option("FWD_D"), types_option("dt", {0}), tags_option("tag", {0}, "abx"),
               axis_option(), integer_option("group", DIFFDNN_FIELD(integers[kGroup]), 1, 1, kMaxDim)};

    knobs.push_back(
        direction_knob({{Direction::training, 2}, {Direction::inference, 1}, {Direction::backward_data, 2}}));
    add_shape_knobs(knobs, 1, {0.2, 0.6, 2, 4, 2, 0.2});
    knobs.push_back(axis_knob());
    knobs.push_back(size_knob("group", DIFFDNN_FIELD(integers[kGroup]), 1, 9, 40));
    knobs.push_back(type_knob("src", 0, {{f32, 4}, {bf16, 2}, {s8, 0.6}, {u8, 0.6}, {s32, 1}, {f16, 0.2}}));
    knobs.push_back(tag_knob("src", 0, activation_tags()));
  }

  void repair(Case& c) const override {
    c.integers[0] = axis_of(c);
    Dim& extent = c.shapes[0][axis_of(c)];
    Dim& group = c.integers[kGroup];
    group = std::max<Dim>(std::min(group, extent), 1);
    extent -= extent % group;
  }

  void favour(Case& c, Random& random) const override {
    // The one optimized kernel shuffles blocked channels.
    if (c.shapes[0].size() >= 3 && random.chance(0.6)) {
      c.integers[0] = 1;
      c.operands[0].layout = {
          .tag = parse_tag(random.pick({"aBx16b", "aBx16b", "aBx8b", "aBx4b"}), c.shapes[0].size())};
    }
    // One group, or groups of one, would be a copy.
    Dim& extent = c.shapes[0][axis_of(c)];
    Dim& group = c.integers[kGroup];
    if (random.chance(0.9)) {
      group = std::clamp<Dim>(group, 2, std::max<Dim>(extent / 2, 3));
      extent = std::max(extent, 2 * group);
    }
  }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = forms_around_axis(c);
    const Dim groups = c.shapes[0][axis_of(c)] / c.integers[kGroup];
    for (const Dim group : {Dim{2}, c.integers[kGroup] / 2}) {
      if (group < 2 || group >= c.integers[kGroup]) continue;
      Case& form = forms.emplace_back(c);
      form.integers[kGroup] = group;
      form.shapes[0][axis_of(c)] = group * groups;
    }
    return forms;
  }

  void add_facts(const Case& c, Facts& facts) const override {
    add_axis_facts(c, c.operands[0].layout, facts);
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (auto obstacle = axis_obstacle(c)) return obstacle;
    if (c.shapes[0][axis_of(c)] % c.integers[kGroup] != 0)
      return "undefined: a group size that does not divide the axis";
    return std::nullopt;
  }

  Plan plan(const Case& c) const override {
    const Tensor src = tensor_of(c, 0, "src", DNNL_ARG_SRC);
    const Tensor dst = tensor_like(src, "dst", DNNL_ARG_DST, Role::output);
    const Constant axis{static_cast<int>(c.integers[0])};
    const auto forward = [&](Direction direction, Argument from, Argument to) {
      return Call{"dnnl_shuffle_forward_primitive_desc_create",
                  {Handle::result, Handle::engine, constant_of(direction), std::move(from), std::move(to),
                   axis, c.integers[kGroup], Handle::attributes}};
    };
    if (c.is_forward()) {
      return {.tensors = {src, dst},
              .create = forward(c.direction, DescriptorOf{src.arg}, DescriptorOf{dst.arg})};
    }
    return {.tensors = {tensor_like(src, "diff_dst", DNNL_ARG_DIFF_DST),
                        tensor_like(src, "diff_src", DNNL_ARG_DIFF_SRC, Role::output)},
            .forward = forward(Direction::training, src, dst),
            .create = {"dnnl_shuffle_backward_primitive_desc_create",
                       {Handle::result, Handle::engine, DescriptorOf{DNNL_ARG_DIFF_SRC},
                        DescriptorOf{DNNL_ARG_DIFF_DST}, axis, c.integers[kGroup], Handle::forward,
                        Handle::attributes}}};
  }

  Values values(const Case& /*c*/, const Tensor& /*tensor*/, int /*attempt*/) const override {
    return {.least = -128, .most = 255};
  }

  // The axis is a matrix with a group in each row, which gets transposed. Backward transposes it back.
  Expected reference(const Case& c, const Data& data) const override {
    const auto in = data.input(c.is_forward() ? DNNL_ARG_SRC : DNNL_ARG_DIFF_DST);
    const Dim extent = c.shapes[0][axis_of(c)];
    const Dim slice = slice_size(c.shapes[0], axis_of(c));
    const Dim columns = c.is_forward() ? c.integers[kGroup] : extent / c.integers[kGroup];
    const Dim rows = extent / columns;
    std::vector<float> out;
    out.reserve(in.size());
    for (Dim first = 0; first * slice < std::ssize(in); first += extent) {
      for (Dim column = 0; column < columns; ++column) {
        for (Dim row = 0; row < rows; ++row)
          out.append_range(in.subspan((first + (row * columns) + column) * slice, slice));
      }
    }
    Expected expected;
    expected[c.is_forward() ? DNNL_ARG_DST : DNNL_ARG_DIFF_SRC] = ranges_of(out);
    return expected;
  }
};

}  // namespace

const Primitive& shuffle_primitive() {
  static const Shuffle primitive;
  return primitive;
}

}  // namespace diffdnn

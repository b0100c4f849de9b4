#include <fmt/format.h>

#include <ranges>

#include "core/oracle/post_ops.hpp"
#include "core/primitives/kit/shaped.hpp"
#include "core/primitives/kit/sources.hpp"

namespace diffdnn {
namespace {

using enum DataType;

// Source i has shape i. They must agree in every dim but the axis.
Dims agreed_shape(const Case& c, std::size_t source) {
  Dims shape = c.shapes.front();
  shape[axis_of(c)] = c.shapes[source][axis_of(c)];
  return shape;
}

class Concat final : public ShapedPrimitive {
 public:
  Concat() : ShapedPrimitive("concat", "1x1") {
    operand_specs = source_specs();
    attribute_support = {.scales = {source_arg(0), source_arg(1), source_arg(2)}};
    Option types = types_option("sdt", {kFirstSource});
    types.parse = [parse = types.parse](Case& c, std::string_view text) {
      parse(c, text);
      share_type(c);
    };
    options = {axis_option(), types};
    add_source_options(options);

    Knobs shape;
    add_shape_knobs(shape, 1, {0.3, 1, 2, 4, 1.5, 0.3});
    knobs = {shape.front(), axis_knob()};
    for (std::size_t dim = 0; dim < kMaxRank; ++dim)
      knobs.push_back(std::move(shape[1 + dim]).when([=](const Case& c) { return dim != axis_of(c); }));
    knobs.push_back(
        source_count_knob([](Case& c) { c.shapes.resize(source_count(c), Dims(c.shapes.back())); }));
    for (std::size_t source = 0; source < kSourcesWithKnobs; ++source) {
      // An empty source is legal, and frameworks pass them.
      knobs.push_back(size_knob(fmt::format("extent {}", source), DIFFDNN_FIELD(shapes[source][axis_of(c)]),
                                source == 1 ? 0 : 1, 34, 600)
                          .when([=](const Case& c) { return source < source_count(c); }));
    }
    knobs.push_back(
        type_knob("src", kFirstSource, {{f32, 4}, {bf16, 2}, {s8, 1.2}, {u8, 1.2}, {s32, 0.6}, {f16, 0.4}}));
    add_source_knobs(knobs);
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    c.shapes = parse_shapes(text, 1, kMostSources);
    c.operands.resize(kFirstSource + c.shapes.size());
  }

  Dims dims(const Case& c, std::size_t operand) const override {
    if (operand != kJointDst) return c.shapes[operand - kFirstSource];
    Dims dims = c.shapes.front();
    for (const Dims& shape : c.shapes | std::views::drop(1)) dims[axis_of(c)] += shape[axis_of(c)];
    return dims;
  }

  void repair(Case& c) const override {
    c.integers[0] = axis_of(c);
    for (std::size_t source = 0; source < source_count(c); ++source)
      c.shapes[source] = agreed_shape(c, source);
    share_type(c);
    std::erase_if(c.attributes.scales, [&](const Quant& scale) { return !operand_of(c, scale.arg); });
    c.operands[kJointDst].type = joint_dst_type(c);
  }

  void favour(Case& c, Random& random) const override {
    favour_like_sources(c, random);
    // The optimized kernel copies whole blocks.
    const Dim block = block_size(c.operands[kFirstSource].layout.tag, axis_of(c));
    if (!random.chance(0.6)) return;
    for (Dims& shape : c.shapes) shape[axis_of(c)] = (shape[axis_of(c)] + block - 1) / block * block;
  }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = forms_around_axis(c);
    for (std::size_t source = 0; source < source_count(c) && source_count(c) > 1; ++source) {
      auto& shapes = forms.emplace_back(without_source(c, source)).shapes;
      shapes.erase(shapes.begin() + static_cast<std::ptrdiff_t>(source));
    }
    return forms;
  }

  void add_facts(const Case& c, Facts& facts) const override {
    add_axis_facts(c, c.operands[kFirstSource].layout, facts);
    add_source_facts(c, facts);
    if (std::ranges::contains(c.shapes, 0, element_count)) facts.emplace_back("a source is empty");
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (auto obstacle = axis_obstacle(c)) return obstacle;
    for (std::size_t source = 0; source < source_count(c); ++source) {
      if (c.shapes[source] != agreed_shape(c, source)) return "undefined: shapes that differ off the axis";
    }
    return std::nullopt;
  }

  Plan plan(const Case& c) const override {
    return sources_plan(c, "dnnl_concat_primitive_desc_create", Constant{static_cast<int>(c.integers[0])});
  }

  Values values(const Case& c, const Tensor& /*tensor*/, int attempt) const override {
    return distinct_values(c, attempt);
  }

  Expected reference(const Case& c, const Data& data) const override {
    const Dims& dims = data.dims(DNNL_ARG_DST);
    const Dim row = dims[axis_of(c)] * slice_size(dims, axis_of(c));
    Expected expected;
    Ranges& dst = expected[DNNL_ARG_DST] = Ranges(element_count(dims));
    Dim start = 0;
    for (std::size_t source = 0; source < source_count(c); ++source) {
      const Ranges src = dequantized_ranges(data, source_arg(source));
      const Dim piece = c.shapes[source][axis_of(c)] * slice_size(dims, axis_of(c));
      for (Dim i = 0; i * piece < std::ssize(src); ++i)
        std::copy_n(src.begin() + (i * piece), piece, dst.begin() + (i * row) + start);
      start += piece;
    }
    return expected;
  }

 private:
  static void share_type(Case& c) {
    for (Operand& source : sources_of(c)) source.type = c.operands[kFirstSource].type;
  }
};

}  // namespace

const Primitive& concat_primitive() {
  static const Concat primitive;
  return primitive;
}

}  // namespace diffdnn

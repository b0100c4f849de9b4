#include <fmt/ranges.h>

#include "core/oracle/bounded_sum.hpp"
#include "core/primitives/kit/shaped.hpp"
#include "core/primitives/kit/sources.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using enum DataType;

std::vector<float> scales_of(const Case& c) {
  std::vector<float> scales;
  for (const Operand& source : sources_of(c)) scales.push_back(source.scale);
  return scales;
}

// The number of types sets the number of sources.
Option source_types_option() {
  Option option = sources_option(
      [](OperandList sources) { return types_option("sdt", std::move(sources), "f32:f32", true); });
  option.parse = [parse = option.parse](Case& c, std::string_view text) {
    const std::size_t count = split(text, ':').size();
    if (count > kMostSources) refuse("a sum has at most {} sources", kMostSources);
    c.operands.resize(kFirstSource + count);
    parse(c, text);
  };
  return option;
}

Option source_scales_option() {
  const auto parse = [](Case& c, std::string_view text) {
    auto fields = split(text, ':');
    if (fields.size() == 1) fields.resize(source_count(c), text);
    if (fields.size() != source_count(c))
      refuse("expected one scale, or one for each of the {} types in --sdt", source_count(c));
    for (std::size_t i = 0; i < fields.size(); ++i) sources_of(c)[i].scale = parse_real(fields[i], "a scale");
  };
  const auto print = [](const Case& c) {
    std::vector<std::string> fields;
    for (const float scale : scales_of(c)) fields.push_back(print_real(scale));
    if (std::ranges::count(fields, fields.front()) == std::ssize(fields)) fields.resize(1);
    return fmt::format("{}", fmt::join(fields, ":"));
  };
  return {"scales", "1", parse, print};
}

class Sum final : public ShapedPrimitive {
 public:
  Sum() : ShapedPrimitive("sum", "1") {
    operand_specs = source_specs();
    options = {source_types_option()};
    add_source_options(options);
    options.insert(options.end(), {source_scales_option(), in_place_option()});

    add_shape_knobs(knobs, 1, {0.6, 1, 2, 3, 1.2, 0.2});
    knobs.push_back(source_count_knob());
    for (std::size_t source = 0; source < kSourcesWithKnobs; ++source) {
      const std::size_t operand = kFirstSource + source;
      knobs.push_back(type_knob(operand_name(operand), operand,
                                {{f32, 4}, {bf16, 4}, {s8, 0.8}, {u8, 0.8}, {s32, 0.4}, {f16, 0.4}}));
      knobs.push_back(choice_knob<float>(operand_name(operand) + " factor",
                                         DIFFDNN_FIELD(operands[operand].scale),
                                         {{1, 5}, {2, 1}, {0.25, 1}, {-1, 1}, {3, 1}, {0, 0.2}, {0.3F, 0.5}})
                          .when([=](const Case& c) { return source < source_count(c); }));
    }
    add_source_knobs(knobs);
    knobs.push_back(flag_knob("in place", DIFFDNN_FIELD(in_place), 0.2));
  }

  // A log has no scales, and counts the sources by listing them.
  void read_log(LoggedCall& call, Settings& settings) const override {
    std::vector<std::string_view> types;
    for (const auto& tensor : call.tensors) {
      if (tensor.name == "src") types.push_back(name_of(tensor.type));
    }
    settings["sdt"] = fmt::format("{}", fmt::join(types, ":"));
  }

  void repair(Case& c) const override {
    c.operands[kJointDst].type = joint_dst_type(c);
    if (!fits_in_place(c.operands[kFirstSource], c.operands[kJointDst])) c.in_place = false;
  }

  void favour(Case& c, Random& random) const override {
    const Operand first = c.operands[kFirstSource];
    const bool one_type = random.chance(0.8);
    for (Operand& source : sources_of(c)) {
      if (one_type) source.type = first.type;
    }
    favour_like_sources(c, random);
    if (c.in_place) c.operands[kJointDst] = {first.type, first.layout};
  }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = ShapedPrimitive::smaller_forms(c);
    for (std::size_t source = 0; source < source_count(c) && source_count(c) > 1; ++source)
      forms.push_back(without_source(c, source));
    for (Operand& source : sources_of(forms.emplace_back(c))) source.scale = 1;
    // The extents rarely matter, but an offset counts slices of the outermost dim.
    Case& row = forms.emplace_back(c);
    row.shapes[0] = {1, element_count(c.shapes[0])};
    for (Operand& operand : row.operands) {
      if (operand.layout.is_explicit()) operand.layout.tag = plain_tag(2);
    }
    // The layout that dst takes from the first source, stated outright.
    if (!c.operands[kJointDst].layout.is_explicit()) {
      Case& stated = forms.emplace_back(c);
      stated.operands[kJointDst].layout = c.operands[kFirstSource].layout;
      stated.operands[kFirstSource].layout = {.tag = plain_tag(c.shapes[0].size())};
    }
    return forms;
  }

  void add_facts(const Case& c, Facts& facts) const override {
    add_source_facts(c, facts);
    const auto sources = sources_of(c);
    if (std::ranges::count(sources, sources[0].type, &Operand::type) != std::ssize(sources))
      facts.emplace_back("sources differ in type");
    if (std::ranges::count(sources, 1.0F, &Operand::scale) != std::ssize(sources))
      facts.emplace_back("a source is scaled");
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    const auto differs = [&](const Operand& source) { return source.layout != sources_of(c)[0].layout; };
    if (c.in_place && !c.operands[kJointDst].layout.is_explicit() &&
        std::ranges::any_of(sources_of(c), differs))
      return "undefined: in-place use, where the library may give dst the layout of another source";
    return std::nullopt;
  }

  Plan plan(const Case& c) const override {
    Plan plan = sources_plan(c, "dnnl_sum_primitive_desc_create", scales_of(c));
    if (c.in_place) plan.find(DNNL_ARG_DST)->shares = source_arg(0);
    return plan;
  }

  Values values(const Case& c, const Tensor& /*tensor*/, int attempt) const override {
    return distinct_values(c, attempt);
  }

  Expected reference(const Case& c, const Data& data) const override {
    const Dim count = element_count(c.shapes[0]);
    const std::vector<float> scales = scales_of(c);
    std::vector<float> stacked;
    stacked.reserve(count * scales.size());
    for (std::size_t source = 0; source < scales.size(); ++source)
      stacked.append_range(data.input(source_arg(source)));
    Expected expected;
    expected[DNNL_ARG_DST] =
        bounded_sum({{std::ssize(scales), count, 1, 0}, {count, 1, 0, 1}}, count, {stacked}, Factor{scales});
    return expected;
  }
};

}  // namespace

const Primitive& sum_primitive() {
  static const Sum primitive;
  return primitive;
}

}  // namespace diffdnn

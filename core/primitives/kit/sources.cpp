#include "core/primitives/kit/sources.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/primitives/kit/shaped.hpp"

namespace diffdnn {
namespace {

using enum DataType;

OperandList source_operands(const Case& c) {
  OperandList operands(source_count(c));
  std::ranges::iota(operands, kFirstSource);
  return operands;
}

}  // namespace

std::vector<OperandSpec> source_specs() {
  return {{"dst", "dst", DNNL_ARG_DST}, {"src", "src", source_arg(0)}};
}

Option sources_option(const std::function<Option(OperandList)>& make) {
  Option option = make({kFirstSource});
  option.parse = [=](Case& c, std::string_view text) { make(source_operands(c)).parse(c, text); };
  option.print = [=](const Case& c) { return make(source_operands(c)).print(c); };
  return option;
}

void add_source_options(Options& options) {
  options.push_back(types_option("ddt", {kJointDst}));
  options.push_back(
      sources_option([](OperandList sources) { return tags_option("stag", std::move(sources), "abx"); }));
  options.push_back(tags_option("dtag", {kJointDst}, "undef"));
}

Knob source_count_knob(std::function<void(Case&)> resize) {
  const auto set = [resize = std::move(resize)](Case& c, const Dim& count) {
    c.operands.resize(kFirstSource + count, Operand(c.operands.back()));
    if (resize) resize(c);
  };
  // Kernels change their ways at 4, 8 and 16 sources.
  std::vector<double> weights{0.5, 8, 4, 2, 1.5, 0.5, 0.3, 0.4, 0.4};
  weights.resize(18, 0.06);
  return structure_knob("sources", {[](const Case& c) -> Dim { return source_count(c); }, set}, 1,
                        std::move(weights));
}

void add_source_knobs(Knobs& knobs) {
  knobs.push_back(
      type_knob("dst", kJointDst, {{f32, 4}, {bf16, 2}, {s8, 1}, {u8, 1}, {s32, 0.6}, {f16, 0.3}}));
  for (std::size_t source = 0; source < kSourcesWithKnobs; ++source) {
    const std::string name = source == 0 ? "src" : fmt::format("src{}", source);
    knobs.push_back(tag_knob(name, kFirstSource + source, activation_tags()));
    if (source < 2) knobs.push_back(offset_knob(name, kFirstSource + source, 0.02));
  }
  knobs.push_back(tag_knob("dst", kJointDst, activation_tags({{"undef", 3}, {"any", 4}})));
  knobs.push_back(offset_knob("dst", kJointDst, 0.02));
}

DataType joint_dst_type(const Case& c) {
  return c.operands[c.operands[kJointDst].layout.tag == "undef" ? kFirstSource : kJointDst].type;
}

void favour_like_sources(Case& c, Random& random) {
  const Operand first = c.operands[kFirstSource];
  Operand& dst = c.operands[kJointDst];
  const bool one_layout = random.chance(0.75);
  for (Operand& operand : c.operands) {
    if (one_layout && operand.layout.is_explicit()) operand.layout.tag = first.layout.tag;
  }
  // oneDNN converts few other types to or from these two.
  const auto is_awkward = [](DataType type) { return type == f16 || type == s32; };
  if (random.chance(0.7) || is_awkward(first.type) || is_awkward(dst.type)) {
    if (dst.type != f32 || random.chance(0.7)) dst.type = first.type;
  }
}

Case without_source(Case c, std::size_t source) {
  c.operands.erase(c.operands.begin() + static_cast<std::ptrdiff_t>(kFirstSource + source));
  erase_quant(c.attributes.scales, source_arg(source));
  for (Quant& scale : c.attributes.scales) scale.arg -= scale.arg > source_arg(source) ? 1 : 0;
  return c;
}

void add_source_facts(const Case& c, Facts& facts) {
  const Operand& first = c.operands[kFirstSource];
  const auto differs = [&](const Operand& other) {
    return other.layout.is_explicit() && other.layout.tag != first.layout.tag;
  };
  if (std::ranges::any_of(sources_of(c), differs)) facts.emplace_back("sources differ in layout");
  for (const std::size_t count : {1, 4, 8, 16}) {
    if (source_count(c) > count) facts.push_back(fmt::format("sources > {}", count));
  }
}

Plan sources_plan(const Case& c, std::string_view function, Argument parameter) {
  Plan plan;
  std::vector<DescriptorOf> sources;
  for (std::size_t source = 0; source < source_count(c); ++source) {
    plan.tensors.push_back(
        tensor_of(c, kFirstSource + source, fmt::format("src{}", source), source_arg(source)));
    sources.push_back({source_arg(source)});
  }
  plan.tensors.emplace_back(tensor_of(c, kJointDst, "dst", DNNL_ARG_DST, Role::output)).type =
      joint_dst_type(c);
  plan.create = {
      function,
      {Handle::result, Handle::engine, DescriptorOf{DNNL_ARG_DST}, Constant{static_cast<int>(sources.size())},
       std::move(parameter), sources, Handle::attributes}};
  return plan;
}

}  // namespace diffdnn

#include "core/case/primitive.hpp"

#include <fmt/format.h>

#include "core/support/text.hpp"

namespace diffdnn {

std::optional<Mask> Primitive::policy_mask(const Case&, std::string_view, Arg) const { return std::nullopt; }
void Primitive::read_log(LoggedCall&, Settings&) const {}
void Primitive::favour(Case&, Random&) const {}
std::vector<Case> Primitive::smaller_forms(const Case&) const { return {}; }
std::optional<Case> Primitive::basic_form(const Case&) const { return std::nullopt; }
void Primitive::add_facts(const Case&, Facts&) const {}
std::optional<std::string> Primitive::obstacle(const Case&) const { return std::nullopt; }
Values Primitive::values(const Case&, const Tensor&, int) const { return {}; }
void Primitive::derive_inputs(const Case&, const Data&) const {}

std::optional<std::size_t> Primitive::operand_of(const Case& c, Arg arg) const {
  for (std::size_t operand = 0; operand < c.operands.size(); ++operand) {
    const std::size_t spec = std::min(operand, operand_specs.size() - 1);
    if (operand_specs[spec].arg + static_cast<Arg>(operand - spec) == arg) return operand;
  }
  return std::nullopt;
}

Dims Primitive::dims_of_arg(const Case& c, Arg arg) const {
  if (const auto operand = operand_of(c, arg)) return dims(c, *operand);
  if (arg == kDepthwiseWeights) return {c.geometry.out_channels, 1};
  return {1};
}

std::string Primitive::operand_name(std::size_t operand) const {
  if (operand < operand_specs.size()) return std::string(operand_specs[operand].name);
  return fmt::format("{}{}", operand_specs.back().name, operand + 1 - operand_specs.size());
}

const Primitive& find_primitive(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Primitive* primitive : primitives()) names.push_back(primitive->name);
  return *primitives()[parse_index(names, name, "driver")];
}

Tensor tensor_of(const Case& c, std::size_t operand, std::string name, Arg arg, Role role) {
  const Operand& stated = c.operands[operand];
  return {.name = std::move(name),
          .arg = arg,
          .dims = c.primitive->dims(c, operand),
          .type = stated.type,
          .layout = stated.layout,
          .role = role,
          .runtime = stated.runtime};
}

}  // namespace diffdnn

#include "core/batch/quants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>

#include "core/case/primitive.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr auto kPolicyNames = std::to_array<std::string_view>(
    {"common", "host_scalar", "per_oc", "per_ocic", "per_dim_0", "per_dim_1", "per_dim_01", "per_dim_2",
     "per_dim_3", "per_tensor", "mx", "dynamic_fp"});
// The policies past the end of this take every dim.
constexpr auto kPolicyMasks = std::to_array<Mask>({0, 0, 2, 3, 1, 2, 3, 4, 8});
// By QuantMode.
constexpr auto kModeNames = std::to_array<std::string_view>({"", "host_scalar", "mx", "dynamic_fp"});

enum class ValueField : std::uint8_t { none, scale, zero_point };

struct QuantKind {
  Quants Attributes::* quants;
  ValueField value;
  DataType usual_type;
};

bool is_number(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) == 0;
}

Arg parse_arg(std::string_view text) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"src", "src0", "src1", "wei", "dst", "attr_post_op_dw_wei", "attr_post_op_dw_dst"});
  constexpr auto kArgs = std::to_array<Arg>({DNNL_ARG_SRC, DNNL_ARG_SRC, DNNL_ARG_SRC_1, DNNL_ARG_WEIGHTS,
                                             DNNL_ARG_DST, kDepthwiseWeights, kDepthwiseDst});
  constexpr std::string_view kInput = "msrc";
  if (!text.starts_with(kInput)) return kArgs[parse_index(kNames, text, "argument")];
  constexpr int kMostInputs = DNNL_ARG_MULTIPLE_DST - DNNL_ARG_MULTIPLE_SRC;
  return DNNL_ARG_MULTIPLE_SRC +
         parse_integer(text.substr(kInput.size()), "the number after msrc", 0, kMostInputs - 1);
}

float parse_value(ValueField field, std::string_view text) {
  // Runtime values were once marked with a star.
  if (text.ends_with('*')) text.remove_suffix(1);
  // Past this, a float would not hold every integer.
  constexpr int kLargest = 1 << 24;
  if (field == ValueField::zero_point) return parse_integer(text, "a zero point", -kLargest, kLargest);
  const float scale = parse_real(text, "a scale");
  if (scale < 0) refuse("a scale cannot be negative");
  return scale;
}

Quant parse_quant(const Case& c, const QuantKind& kind, std::string_view text) {
  const auto fields = split(text, ':');
  if (fields.size() < 2) refuse("expected ARG:MASK, such as src:common:2 or wei:per_oc");
  Quant quant{.arg = parse_arg(fields[0]), .type = kind.usual_type};
  std::string_view policy = fields[1];
  if (policy.ends_with('*')) policy.remove_suffix(1);
  quant.mask = parse_mask(c, policy, quant.arg);
  for (std::size_t mode = 1; mode < kModeNames.size(); ++mode) {
    if (same_ignoring_case(policy, kModeNames[mode])) quant.mode = static_cast<QuantMode>(mode);
  }
  float value = kind.value == ValueField::scale ? 1 : 0;
  auto field = fields.begin() + 2;
  if (kind.value != ValueField::none && field != fields.end() && is_number(*field)) {
    value = parse_value(kind.value, *field++);
  }
  // Older releases took a value with any mask.
  if (quant.mask == 0) quant.value = value;
  if (field != fields.end()) quant.type = parse_data_type(*field++);
  if (quant.type == DataType::undef) refuse("the values need a data type, not 'undef'");
  if (field != fields.end()) {
    quant.groups = parse_dims(*field++);
    if (quant.groups.size() != 2 || std::ranges::contains(quant.groups, 0)) {
      refuse("groups are two positive sizes, such as 32x1");
    }
  }
  if (field != fields.end()) refuse("too many fields; expected ARG:MASK[:VALUE][:TYPE[:GROUPS]]");
  return quant;
}

std::string print_quants(const Case& c, const QuantKind& kind) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (const Quant& quant : c.attributes.*kind.quants) {
    fmt::format_to(out, "{}{}:", text.empty() ? "" : "+", arg_name(quant.arg));
    text += quant.mode == QuantMode::tensor ? std::to_string(quant.mask) : name_in(kModeNames, quant.mode);
    if (quant.mask == 0 && kind.value == ValueField::scale) text += ':' + print_real(quant.value);
    if (quant.mask == 0 && kind.value == ValueField::zero_point) fmt::format_to(out, ":{:.0f}", quant.value);
    if (quant.type != kind.usual_type || !quant.groups.empty() || kind.value == ValueField::none) {
      fmt::format_to(out, ":{}", name_of(quant.type));
    }
    if (!quant.groups.empty()) text += ':' + print_dims(quant.groups);
  }
  return text;
}

Option quants_option(std::string name, QuantKind kind) {
  const auto parse = [=](Case& c, std::string_view text) {
    for (const auto entry : split_entries(text))
      put_quant(c.attributes.*kind.quants, parse_quant(c, kind, entry));
  };
  return {std::move(name), "", parse, [=](const Case& c) { return print_quants(c, kind); }};
}

}  // namespace

std::vector<std::string_view> split_entries(std::string_view text) {
  std::vector<std::string_view> entries;
  for (const auto field : split(text, '+')) {
    if (!entries.empty() && entries.back().ends_with('e') && is_number(field)) {
      entries.back() = {entries.back().begin(), field.end()};
    } else {
      entries.push_back(field);
    }
  }
  return entries;
}

Mask parse_mask(const Case& c, std::string_view text, Arg arg) {
  if (is_number(text)) return parse_integer(text, "a mask", 0, std::numeric_limits<int>::max());
  const std::size_t policy = parse_index(kPolicyNames, text, "policy");
  if (policy < kPolicyMasks.size() && kPolicyMasks[policy] == 0) return 0;
  if (arg == kDepthwiseWeights && kPolicyNames[policy] == "per_oc") return 3;
  if (const auto mask = c.primitive->policy_mask(c, kPolicyNames[policy], arg)) return *mask;
  if (policy < kPolicyMasks.size()) return kPolicyMasks[policy];
  return full_mask(c.primitive->dims_of_arg(c, arg == 0 || arg == kDepthwiseDst ? DNNL_ARG_DST : arg).size());
}

Option scales_option() {
  return quants_option("attr-scales", {&Attributes::scales, ValueField::scale, DataType::f32});
}

Option zero_points_option() {
  return quants_option("attr-zero-points", {&Attributes::zero_points, ValueField::zero_point, DataType::s32});
}

Option reductions_option() {
  return quants_option("attr-precomputed-reductions",
                       {&Attributes::reductions, ValueField::none, DataType::s32});
}

}  // namespace diffdnn

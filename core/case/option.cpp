#include "core/case/option.hpp"

#include <fmt/ranges.h>

#include "core/case/primitive.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// One field for each operand; a single field serves them all.
std::vector<std::string_view> fields_for(const OperandList& operands, std::string_view text) {
  auto fields = split(text, ':');
  if (fields.size() == 1) fields.resize(operands.size(), text);
  if (fields.size() != operands.size()) {
    refuse("expected {} separated by colons, not {}",
           operands.size() == 1 ? "one value, and no more" : fmt::format("1 or {} values", operands.size()),
           fields.size());
  }
  return fields;
}

std::string join_fields(std::vector<std::string> fields, bool always_each) {
  if (!always_each && std::ranges::count(fields, fields.front()) == std::ssize(fields)) fields.resize(1);
  return fmt::format("{}", fmt::join(fields, ":"));
}

std::string print_nothing(const Case& /*c*/) { return {}; }

}  // namespace

Option direction_option(std::string default_text, std::optional<std::size_t> bias) {
  const auto parse = [=](Case& c, std::string_view text) {
    constexpr auto kNames =
        std::to_array<std::string_view>({"FWD_I", "FWD_D", "BWD_D", "BWD_W", "BWD_DW", "FWD_B", "BWD_WB"});
    const std::size_t index = parse_index(kNames, text, "direction");
    if (index < kDirectionNames.size()) {
      c.direction = static_cast<Direction>(index);
    } else {
      c.direction = kNames[index] == "FWD_B" ? Direction::training : Direction::backward_weights;
      if (bias) c.operands[*bias].type = DataType::f32;
    }
    if (bias && c.direction == Direction::backward) refuse("this driver has no BWD_DW; use BWD_D or BWD_W");
    if (bias && c.direction == Direction::backward_data) c.operands[*bias].type = DataType::undef;
  };
  return {"dir", std::move(default_text), parse,
          [](const Case& c) { return std::string(name_in(kDirectionNames, c.direction)); }};
}

Option algorithm_option(std::vector<Algorithm> allowed) {
  std::string default_text(name_of(allowed.front()));
  return {"alg", std::move(default_text),
          [allowed = std::move(allowed)](Case& c, std::string_view text) {
            c.algorithm = parse_algorithm(allowed, text, "algorithm");
          },
          [](const Case& c) { return std::string(name_of(c.algorithm)); }};
}

Option types_option(std::string name, OperandList operands, std::string default_text, bool always_each) {
  const auto parse = [operands, optional = default_text == "undef"](Case& c, std::string_view text) {
    const auto fields = fields_for(operands, text);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const DataType type = parse_data_type(fields[i]);
      if (type == DataType::undef && !optional) refuse("this tensor needs a data type, not 'undef'");
      c.operands[operands[i]].type = type;
    }
  };
  return {std::move(name), std::move(default_text), parse,
          [operands = std::move(operands), always_each](const Case& c) {
            std::vector<std::string> fields;
            for (const std::size_t operand : operands) fields.emplace_back(name_of(c.operands[operand].type));
            return join_fields(std::move(fields), always_each);
          }};
}

Option tags_option(std::string name, OperandList operands, std::string default_text, bool always_each) {
  const auto parse = [operands](Case& c, std::string_view text) {
    const auto fields = fields_for(operands, text);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      c.operands[operands[i]].layout.tag = parse_tag(fields[i], c.primitive->dims(c, operands[i]).size());
    }
  };
  const auto print = [operands = std::move(operands), default_text, always_each](const Case& c) {
    std::vector<std::string> fields;
    for (const std::size_t operand : operands) {
      const Layout& layout = c.operands[operand].layout;
      fields.push_back(layout.is_strided() ? std::string(fields_for(operands, default_text)[fields.size()])
                                           : print_tag(layout.tag));
    }
    return join_fields(std::move(fields), always_each);
  };
  return {std::move(name), std::move(default_text), parse, print};
}

Option strides_option(OperandList operands) {
  const auto parse = [operands](Case& c, std::string_view text) {
    if (text.empty()) return;
    const auto fields = split(text, ':');
    if (fields.size() != operands.size()) {
      refuse("expected strides for {} tensors, separated by colons; leave a part empty for none",
             operands.size());
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (fields[i].empty()) continue;
      const Dims strides = parse_dims(fields[i]);
      const Dims dims = c.primitive->dims(c, operands[i]);
      if (strides.size() != dims.size())
        refuse("{} strides for a tensor of {} dims", strides.size(), dims.size());
      c.operands[operands[i]].layout = layout_with_strides(strides, dims);
    }
  };
  const auto print = [operands = std::move(operands)](const Case& c) {
    std::vector<std::string> fields;
    for (const std::size_t operand : operands) {
      const Layout& layout = c.operands[operand].layout;
      fields.push_back(layout.is_strided() ? print_dims(strides_of(layout, c.primitive->dims(c, operand)))
                                           : "");
    }
    return std::ranges::all_of(fields, &std::string::empty) ? "" : join_fields(std::move(fields), true);
  };
  return {"strides", "", parse, print};
}

Option in_place_option() {
  return {"inplace", "false", [](Case& c, std::string_view text) { c.in_place = parse_bool(text); },
          [](const Case& c) { return c.in_place ? "true" : "false"; }};
}

Option integer_option(std::string name, Field<Dim> field, Dim default_value, Dim least, Dim most) {
  return {std::move(name), std::to_string(default_value),
          [=, set = std::move(field.set)](Case& c, std::string_view text) {
            set(c, parse_integer(text, "the value", least, most));
          },
          [get = std::move(field.get)](const Case& c) { return std::to_string(get(c)); }};
}

Option real_option(std::string name, Field<float> field, float default_value) {
  return {
      std::move(name), print_real(default_value),
      [set = std::move(field.set)](Case& c, std::string_view text) { set(c, parse_real(text, "the value")); },
      [get = std::move(field.get)](const Case& c) { return print_real(get(c)); }};
}

Option batch_option(Field<Dim> field) {
  const auto set = [set = std::move(field.set)](Case& c, const Dim& batch) {
    if (batch != 0) set(c, batch);
  };
  return integer_option("mb", {[](const Case&) { return Dim{0}; }, set}, 0, 0, kMaxDim);
}

Option ignored_option(std::string name) {
  return {std::move(name), "", [](Case&, std::string_view) {}, print_nothing};
}

Option unchecked_option(const std::string& name, const std::string& default_text) {
  return {name, default_text,
          [=](Case& c, std::string_view text) {
            if (!same_ignoring_case(text, default_text)) c.unchecked_options[name] = text;
          },
          [=](const Case& c) {
            const auto found = c.unchecked_options.find(name);
            return found == c.unchecked_options.end() ? default_text : found->second;
          }};
}

}  // namespace diffdnn

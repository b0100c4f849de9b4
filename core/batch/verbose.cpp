#include "core/batch/verbose.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/batch/line.hpp"
#include "core/batch/old_spellings.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// It was once "dnnl_verbose".
constexpr std::string_view kMark = "dnn_verbose,";
constexpr std::string_view kOldMark = "dnnl_verbose,";

// A log holds no values. These are neither neutral nor inexact.
constexpr std::string_view kScale = "0.5";
constexpr std::string_view kZeroPoint = "1";

struct LoggedTensor {
  LoggedCall::Memory memory;
  std::string_view tag;
  std::string_view strides;
};

bool is_call(std::string_view operation) {
  return operation == "exec" || operation == "create" ||
         (operation.starts_with("create:") && operation.contains("cache"));
}

// "src:f32:a:blocked:abcd::f0", or in older releases "src_f32::blocked:abcd:f0".
LoggedTensor parse_tensor(std::string_view text) {
  auto fields = split(text, ':');
  if (fields.size() > 1 && fields[1].find_first_not_of("apo0") == std::string_view::npos) {
    std::size_t joint = std::min(fields[0].find("_f8_"), fields[0].find("_f4_"));
    if (joint == std::string_view::npos) joint = fields[0].rfind('_');
    fields.insert(fields.begin() + 1, fields[0].substr(joint + 1));
    fields[0] = fields[0].substr(0, joint);
  }
  if (fields.size() < 5) refuse("'{}' is not a tensor such as src:f32::blocked:ab::f0", excerpt(text));
  LoggedTensor tensor{.memory = {.name = std::string(fields[0]), .type = parse_data_type(fields[1])}};
  // Only `any` can ask for a format that has no tag.
  tensor.tag = fields[2].contains('a') || fields[3] != "blocked" ? "any" : fields[4];
  auto extra = fields.begin() + 5;
  if (extra != fields.end() && !extra->starts_with('f')) tensor.strides = *extra++;
  tensor.memory.extras.assign(extra, fields.end());
  if (fields[3] == "sparse") tensor.tag = "sparse";
  return tensor;
}

// From "wei:2:f32:32x1+src0:0:f32:host_scalar" to benchdnn's form. Version 2 gave a value, and no type.
std::string with_values(std::string_view text, std::string_view value) {
  std::vector<std::string> entries;
  for (const auto entry : split(text, '+')) {
    auto fields = split(entry, ':');
    std::erase(fields, "*");
    const bool is_common = fields.size() > 1 && fields[1] == "0";
    if (fields.size() > 2 &&
        std::ranges::contains(std::array<std::string_view, 3>{"host_scalar", "dynamic_mx", "dynamic_fp"},
                              fields.back())) {
      fields[1] = fields.back() == "dynamic_mx" ? "mx" : fields.back();
      fields.pop_back();
    }
    if (is_common && (fields.size() == 2 || fields[2].find_first_of("-0123456789") != 0)) {
      fields.insert(fields.begin() + 2, value);
    }
    entries.push_back(fmt::format("{}", fmt::join(fields, ":")));
  }
  return fmt::format("{}", fmt::join(entries, "+"));
}

void read_attributes(std::string_view text, Settings& settings) {
  for (const auto attribute : words(text)) {
    const std::string name(attribute.substr(0, attribute.find(':')));
    const std::string_view value = attribute.substr(std::min(attribute.size(), name.size() + 1));
    if (name == "attr-scales" || name == "attr-zero-points") {
      settings[name] = with_values(value, name == "attr-scales" ? kScale : kZeroPoint);
    } else if (name == "attr-dropout") {
      settings[name] = kScale;
    } else if (name == "attr-oscale" || std::ranges::contains(shared_options(), name, &Option::name)) {
      settings[name] = value;
    } else {
      refuse("unknown attribute '{}'", excerpt(name));
    }
  }
}

void read_direction(std::string_view text, Settings& settings) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"forward_inference", "forward_training", "backward_data", "backward_weights", "backward"});
  if (text != "undef") settings["dir"] = kDirectionNames[parse_index(kNames, text, "propagation kind")];
}

void copy_layout(const LoggedTensor& tensor, std::size_t operand, Case& c) {
  if (tensor.tag == "sparse") {
    c.unchecked_options["encoding"] = "sparse";
    return;
  }
  const Dims dims = c.primitive->dims(c, operand);
  Layout& layout = c.operands[operand].layout;
  layout = {.tag = parse_tag(tensor.tag, dims.size())};
  if (tensor.strides.empty() || !layout.is_explicit() || layout.is_blocked()) return;
  const Dims strides = parse_dims(tensor.strides);
  if (strides.size() != dims.size())
    refuse("{} strides for a tensor of {} dims", strides.size(), dims.size());
  if (find_option(*c.primitive, "strides") != nullptr) layout = layout_with_strides(strides, dims);
}

// `memories` are the tensors' own, after the primitive has renamed what it needs to.
void copy_tensors(std::vector<LoggedCall::Memory> memories, const std::vector<LoggedTensor>& tensors,
                  Case& c) {
  const auto& specs = c.primitive->operand_specs;
  memories.resize(tensors.size());
  for (std::size_t operand = 0; operand < c.operands.size(); ++operand) {
    const std::string_view wanted = specs[std::min(operand, specs.size() - 1)].logged_as;
    const auto found = std::ranges::find_if(memories, [&](const LoggedCall::Memory& memory) {
      return !wanted.empty() && (memory.name == wanted || memory.name == fmt::format("diff_{}", wanted));
    });
    if (found == memories.end()) continue;
    found->name.clear();
    if (found->type == DataType::undef) continue;
    c.operands[operand].type = found->type;
    copy_layout(tensors[found - memories.begin()], operand, c);
  }
}

}  // namespace

bool is_verbose_line(std::string_view line) { return line.contains(kMark) || line.contains(kOldMark); }

std::optional<VerboseCall> split_verbose_line(std::string_view line) {
  const std::size_t mark = std::min(line.find(kMark), line.find(kOldMark));
  if (mark == std::string_view::npos) return std::nullopt;
  const auto fields = split(line.substr(mark), ',');
  // A version, a timestamp and a component may each come before the operation.
  const auto head = std::span(fields).first(std::min<std::size_t>(fields.size(), 5));
  const auto operation = std::ranges::find_if(head, is_call);
  if (operation == head.end()) return std::nullopt;
  const std::string_view component = *(operation - 1);
  if (component == "graph" || component == "ukernel") return std::nullopt;
  const auto rest = std::span(fields).subspan(operation - head.begin() + 1);
  // The time must follow, or the shape might be cut short.
  if (rest.size() < 9)
    refuse("this line of the log is cut short: it has {} of the 9 fields after '{}'", rest.size(),
           *operation);
  // Dims that are known only at execution are stars until then.
  if (*operation != "exec" && (rest[7].contains('*') || rest[4].contains('*'))) return std::nullopt;
  return VerboseCall{rest[0], rest[1], rest[3], rest[4],
                     rest[5], rest[6], rest[7], {rest[0].begin(), rest[7].end()}};
}

const Primitive* logged_primitive(const VerboseCall& call) {
  std::string_view kind = call.kind;
  if (kind.ends_with("_v2")) kind.remove_suffix(3);
  const auto all = primitives();
  const auto found = std::ranges::find(all, kind, &Primitive::logged_as);
  return found == all.end() ? nullptr : *found;
}

Case case_of(const Primitive& primitive, const VerboseCall& call, const Environment& environment) {
  LoggedCall logged{.descriptor = std::string(call.shape)};
  Settings settings;
  std::vector<LoggedTensor> tensors;
  for (const auto text : words(call.tensors)) {
    tensors.push_back(parse_tensor(text));
    logged.tensors.push_back(tensors.back().memory);
  }
  for (const auto pair : words(call.auxiliary)) {
    const std::string key(pair.substr(0, pair.find(':')));
    settings[key] = logged.auxiliary[key] = pair.substr(std::min(pair.size(), key.size() + 1));
  }
  read_direction(call.direction, settings);
  read_attributes(call.attributes, settings);
  if (call.engine.contains("gpu")) settings["engine"] = "gpu";
  primitive.read_log(logged, settings);
  Case c = build_case_in_any_spelling(primitive, settings, logged.descriptor, environment);
  copy_tensors(std::move(logged.tensors), tensors, c);
  // A log says more than a line can, such as the tag of a bias.
  return parse_line(print_line(c), environment);
}

}  // namespace diffdnn

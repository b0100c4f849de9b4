#include "core/batch/old_spellings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/batch/quants.hpp"
#include "core/batch/settings.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kRuntimeMasks = "runtime_dims_masks";

bool has_runtime_masks(const Primitive& primitive) {
  return find_option(primitive, kRuntimeMasks) != nullptr;
}

std::string take(Settings& settings, std::string_view name) {
  auto node = settings.extract(std::string(name));
  return node ? std::move(node.mapped()) : "";
}

void append_entry(std::string& list, std::string_view entry) {
  if (!list.empty()) list += '+';
  list += entry;
}

// "u8s8u8" or "f32_wino".
void rewrite_cfg(const Primitive& primitive, std::string_view cfg, Settings& settings) {
  constexpr auto kTypes = std::to_array<std::string_view>({"f32", "f64", "bf16", "f16", "s32", "s8", "u8"});
  std::vector<std::string_view> types;
  for (std::string_view rest = cfg.substr(0, cfg.find('_')); !rest.empty() || types.empty();) {
    const auto* type = std::ranges::find_if(kTypes, [&](auto name) { return rest.starts_with(name); });
    if (type == kTypes.end()) {
      throw SettingError("cfg",
                         fmt::format("--cfg={}: expected data types, such as f32 or u8s8u8", excerpt(cfg)));
    }
    types.push_back(*type);
    rest.remove_prefix(type->size());
  }
  settings["dt"] = fmt::format("{}", fmt::join(types, ":"));
  // The bias of these was not f32, which is all that FWD_B and BWD_WB give today.
  if ((cfg != "bf16bf16bf16" && cfg != "f16") || find_option(primitive, "bia-dt") == nullptr) return;
  const Option* direction = find_option(primitive, "dir");
  if (direction == nullptr) return;
  std::string& text = settings["dir"];
  if (text.empty()) text = direction->default_text;
  const bool forward = same_ignoring_case(text, "FWD_B");
  if (!forward && !same_ignoring_case(text, "BWD_WB")) return;
  text = forward ? "FWD_D" : "BWD_W";
  settings["bia-dt"] = types.front();
}

// "oscale=common:2;post_ops='sum;relu'". The shell may have removed the quotes.
void split_attr(std::string_view attr, Settings& settings) {
  constexpr auto kOld = std::to_array<std::string_view>({"oscale", "post_ops", "scales", "zero_points"});
  constexpr auto kNew =
      std::to_array<std::string_view>({"attr-oscale", "attr-post-ops", "attr-scales", "attr-zero-points"});
  std::string* current = nullptr;
  for (std::string_view part : split(attr, ';')) {
    if (part.empty()) continue;
    if (const std::size_t equals = part.find('='); equals != std::string_view::npos || current == nullptr) {
      const auto* key = std::ranges::find(kOld, part.substr(0, equals));
      if (key == kOld.end() || equals == std::string_view::npos) {
        throw SettingError("attr", fmt::format("--attr={}: expected parts that start with one of: {}=",
                                               excerpt(attr), fmt::join(kOld, "=, ")));
      }
      current = &settings[std::string(kNew[key - kOld.begin()])];
      current->clear();
      part.remove_prefix(equals + 1);
    }
    append_entry(*current, part);
  }
}

// `fields` start at the type. The scale that may follow it is now an attribute.
std::string rewrite_depthwise(std::string_view sizes, std::span<const std::string_view> fields,
                              Settings& settings) {
  if (fields.size() > 1) {
    append_entry(settings["attr-scales"],
                 fmt::format("attr_post_op_dw_wei:{}", fmt::join(fields.subspan(1), ":")));
  }
  return fields.empty() ? fmt::format("dw:{}", sizes) : fmt::format("dw:{}:{}", sizes, fields.front());
}

std::string rewrite_post_op(std::string_view entry, Settings& settings) {
  const auto fields = split(entry, ':');
  std::string_view name = fields.front();
  if (name.starts_with("eltwise_")) name.remove_prefix(name.find('_') + 1);
  const auto is = [&](std::string_view other) { return same_ignoring_case(name, other); };
  if (name.starts_with("dw_k"))
    return rewrite_depthwise(name.substr(3), std::span(fields).subspan(1), settings);
  if (is("dw") && fields.size() > 3)
    return rewrite_depthwise(fields[1], std::span(fields).subspan(2), settings);
  if (is("brelu") || is("bounded_relu")) return fmt::format("clip:0:{}", fields.size() > 1 ? fields[1] : "0");
  if (is("logsigmoid")) return "soft_relu:-1";
  return std::string(entry);
}

void rewrite_post_ops(Settings& settings) {
  std::string text = take(settings, "attr-post-ops");
  std::erase_if(text, [](char letter) { return letter == '"' || letter == '\''; });
  std::ranges::replace(text, ';', '+');
  std::string rewritten;
  for (const auto entry : split_entries(text)) {
    if (!entry.empty()) append_entry(rewritten, rewrite_post_op(entry, settings));
  }
  settings["attr-post-ops"] = std::move(rewritten);
}

// A matmul was once "mb2m3n4k5", and later had a third shape, for dst.
std::string rewrite_matmul_descriptor(std::string_view descriptor) {
  if (!descriptor.starts_with('m')) {
    const auto shapes = split(descriptor.substr(0, descriptor.find_first_of("_n")), ':');
    return shapes.size() == 3 ? fmt::format("{}:{}", shapes[0], shapes[1]) : std::string(descriptor);
  }
  std::string_view rest = descriptor;
  const auto take_size = [&](std::string_view key) {
    if (!rest.starts_with(key)) return std::string_view();
    rest.remove_prefix(key.size());
    const std::string_view size = rest.substr(0, rest.find_first_not_of("0123456789"));
    rest.remove_prefix(size.size());
    if (rest.starts_with('_')) rest.remove_prefix(1);
    return size;
  };
  const std::string_view batch = take_size("mb");
  const std::string_view m = take_size("m");
  std::string_view n = take_size("n");
  const std::string_view k = take_size("k");
  if (n.empty()) n = take_size("n");
  if (m.empty() || n.empty() || k.empty()) return std::string(descriptor);
  return fmt::format("{0}{1}{2}x{3}:{0}{1}{3}x{4}", batch, batch.empty() ? "" : "x", m, k, n);
}

void rewrite_runtime_dims(std::string_view descriptor, Settings& settings) {
  const std::size_t rank = std::ranges::count(descriptor.substr(0, descriptor.find(':')), 'x') + 1;
  if (rank < 2 || rank > kMaxRank) return;
  const auto bits = [&](const std::string& name, Mask mask) {
    const std::string text = take(settings, name);
    try {
      return !text.empty() && parse_bool(text) ? mask : 0;
    } catch (const InputError& error) {
      throw SettingError(name, fmt::format("--{}: {}", name, error.what()));
    }
  };
  const Mask rows = Mask{1} << (rank - 2);
  const Mask columns = rows << 1;
  const Mask batch = bits("runtime_mb", rows - 1);
  const Mask k = bits("runtime_k", rows | columns);
  const Mask src = batch | bits("runtime_m", rows) | (k & columns);
  const Mask weights = batch | (k & rows) | bits("runtime_n", columns);
  if ((src | weights) != 0) settings[std::string(kRuntimeMasks)] = fmt::format("{}:{}", src, weights);
}

bool has_old_post_ops(const Settings& settings) {
  const auto found = settings.find("attr-post-ops");
  if (found == settings.end()) return false;
  if (found->second.find_first_of("\"';") != std::string::npos) return true;
  Settings unused;
  return std::ranges::any_of(split_entries(found->second),
                             [&](auto entry) { return rewrite_post_op(entry, unused) != entry; });
}

}  // namespace

bool is_old_option(const Primitive& primitive, std::string_view name) {
  if (name == "cfg") return find_option(primitive, "dt") != nullptr;
  if (name == "bia_dt") return find_option(primitive, "bia-dt") != nullptr;
  return std::ranges::contains(kOldOptions, name) &&
         (name.starts_with("attr") || has_runtime_masks(primitive));
}

Case build_case_in_any_spelling(const Primitive& primitive, const Settings& settings,
                                std::string_view descriptor, const Environment& environment) {
  std::string shapes;
  if (has_runtime_masks(primitive)) descriptor = shapes = rewrite_matmul_descriptor(descriptor);
  if (!has_old_post_ops(settings) &&
      std::ranges::none_of(kOldOptions, [&](auto name) { return settings.contains(name); })) {
    return build_case(primitive, settings, descriptor, environment);
  }
  Settings modern = settings;
  if (const std::string type = take(modern, "bia_dt"); !type.empty()) modern["bia-dt"] = type;
  if (const std::string cfg = take(modern, "cfg"); !cfg.empty()) rewrite_cfg(primitive, cfg, modern);
  split_attr(take(modern, "attr"), modern);
  if (const std::string scale = take(modern, "attr-oscale"); !scale.empty() && !scale.starts_with("none")) {
    const bool has_weights =
        std::ranges::contains(primitive.operand_specs, DNNL_ARG_WEIGHTS, &OperandSpec::arg);
    append_entry(modern["attr-scales"], (has_weights ? "wei:" : "src:") + scale);
  }
  rewrite_post_ops(modern);
  if (has_runtime_masks(primitive)) rewrite_runtime_dims(descriptor, modern);
  return build_case(primitive, modern, descriptor, environment);
}

}  // namespace diffdnn

#include "core/batch/settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/batch/post_ops.hpp"
#include "core/batch/quants.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// An option that is false by default, with a name for each value.
Option switch_option(std::string name, Field<bool> field, std::string_view off, std::string_view on) {
  return {std::move(name), std::string(off),
          [=, set = std::move(field.set)](Case& c, std::string_view text) {
            set(c, parse_index(std::array{off, on}, text, "value") == 1);
          },
          [=, get = std::move(field.get)](const Case& c) { return std::string(get(c) ? on : off); }};
}

Option fpmath_option() {
  const auto parse = [](Case& c, std::string_view text) {
    const std::size_t colon = text.find(':');
    c.attributes.fpmath = parse_name<FpMath>(kFpMathNames, text.substr(0, colon), "fpmath mode");
    c.attributes.fpmath_on_integers = colon != std::string_view::npos && parse_bool(text.substr(colon + 1));
  };
  return {"attr-fpmath", "strict", parse, [](const Case& c) {
            return std::string(name_in(kFpMathNames, c.attributes.fpmath)) +
                   (c.attributes.fpmath_on_integers ? ":true" : "");
          }};
}

Option accumulation_option() {
  return {"attr-acc-mode", "strict",
          [](Case& c, std::string_view text) {
            c.attributes.accumulation =
                parse_name<Accumulation>(kAccumulationNames, text, "accumulation mode");
          },
          [](const Case& c) { return std::string(name_in(kAccumulationNames, c.attributes.accumulation)); }};
}

Option deterministic_option() {
  return {"attr-deterministic", "false",
          [](Case& c, std::string_view text) { c.attributes.deterministic = parse_bool(text); },
          [](const Case& c) { return c.attributes.deterministic ? "true" : "false"; }};
}

Option filter_option(std::string name, bool skip) {
  const auto parse = [=](Case& c, std::string_view text) {
    ImplFilter filter;
    for (const auto field : split(text, ',')) {
      std::string part(field);
      std::erase_if(part, [](char letter) { return letter == '"' || letter == '\''; });
      if (!part.empty()) filter.parts.push_back(std::move(part));
    }
    filter.skip = skip && !filter.parts.empty();
    c.environment.filter = std::move(filter);
  };
  const auto print = [=](const Case& c) {
    const ImplFilter& filter = c.environment.filter;
    return filter.skip == skip ? fmt::format("{}", fmt::join(filter.parts, ",")) : "";
  };
  return {std::move(name), "", parse, print, false};
}

Option hints_option() {
  return {"cpu-isa-hints", "none",
          [](Case& c, std::string_view text) {
            constexpr auto kHints = std::to_array<std::string_view>({"prefer_ymm", "none", "no_hints"});
            c.environment.prefer_ymm = parse_index(kHints, text, "hint") == 0;
          },
          [](const Case& c) { return c.environment.prefer_ymm ? "prefer_ymm" : "none"; }, false};
}

Option engine_option() {
  Option option = unchecked_option("engine", "cpu");
  option.parse = [keep = option.parse](Case& c, std::string_view text) {
    constexpr auto kEngines = std::to_array<std::string_view>({"cpu", "gpu"});
    keep(c, kEngines[parse_index(kEngines, text.substr(0, text.find(':')), "engine")]);
  };
  option.is_list = false;
  return option;
}

// A case has one thread count, for creation and execution alike.
Option context_option(std::string name) {
  Option option = ignored_option(std::move(name));
  option.parse = [](Case& c, std::string_view text) {
    text = text.substr(0, text.find(':'));
    if (text != "auto") c.environment.threads = parse_integer(text, "the thread count", 1, kMaxThreads);
  };
  return option;
}

// Read like `option`, and never printed.
Option read_only(Option option) {
  option.print = ignored_option("").print;
  return option;
}

// No key holds an 'n', so the first one starts the name.
std::string_view without_name(std::string_view descriptor) {
  const std::size_t name = descriptor.find('n');
  if (name == std::string_view::npos || name == 0) return descriptor;
  return descriptor.substr(0, descriptor[name - 1] == '_' ? name - 1 : name);
}

void apply(const Option& option, std::string_view text, Case& c) {
  try {
    option.parse(c, text);
  } catch (const InputError& error) {
    throw SettingError(option.name, fmt::format("--{}={}: {}", option.name, excerpt(text), error.what()));
  }
}

}  // namespace

const Options& shared_options() {
  static const Options options{
      scales_option(),
      zero_points_option(),
      reductions_option(),
      post_ops_option(),
      fpmath_option(),
      accumulation_option(),
      switch_option(
          "attr-scratchpad", [](auto& c) -> auto& { return c.attributes.user_scratchpad; }, "library",
          "user"),
      deterministic_option(),
      unchecked_option("attr-dropout", "0"),
      unchecked_option("attr-rounding-mode", "dst:environment"),
      context_option("ctx-init"),
      context_option("ctx-exe"),
      filter_option("impl", false),
      filter_option("skip-impl", true),
      read_only(filter_option("global-impl", false)),
      read_only(filter_option("global-skip-impl", true)),
      hints_option(),
      engine_option(),
  };
  return options;
}

const Option* find_option(const Primitive& primitive, std::string_view name) {
  for (const Options* options : {&primitive.options, &shared_options()}) {
    const auto found = std::ranges::find(*options, name, &Option::name);
    if (found != options->end()) return &*found;
  }
  return nullptr;
}

Case build_case(const Primitive& primitive, const Settings& settings, std::string_view descriptor,
                const Environment& environment) {
  Case c{.primitive = &primitive, .environment = environment};
  c.operands.resize(primitive.operand_specs.size());
  try {
    primitive.parse_descriptor(c, without_name(descriptor));
  } catch (const InputError& error) {
    throw SettingError("", fmt::format("descriptor '{}': {}", excerpt(descriptor), error.what()));
  }
  const auto text_of = [&](const Option& option) {
    const auto found = settings.find(option.name);
    return found == settings.end() ? std::string_view() : std::string_view(found->second);
  };
  for (const Option& option : primitive.options) {
    const std::string_view text = text_of(option);
    apply(option, text.empty() ? option.default_text : text, c);
  }
  for (const Option& option : shared_options()) {
    if (const std::string_view text = text_of(option); !text.empty()) apply(option, text, c);
  }
  return c;
}

Case default_case(const Primitive& primitive) {
  return build_case(primitive, {}, primitive.simplest_descriptor());
}

std::string excerpt(std::string_view text, std::size_t longest) {
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace diffdnn

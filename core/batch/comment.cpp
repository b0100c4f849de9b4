#include "core/batch/comment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/batch/settings.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

enum class Key : std::uint8_t { data, seed, guard, runs, concurrent, cache, stage, offsets };
constexpr auto kKeyNames = std::to_array<std::string_view>(
    {"data", "seed", "guard", "runs", "concurrent", "cache", "stage", "offsets"});

bool is_second(std::string_view text, std::string_view first, std::string_view second) {
  return parse_index(std::array{first, second}, text, "value") == 1;
}

void parse_offsets(Case& c, std::string_view text) {
  std::vector<std::string> names;
  names.reserve(c.operands.size());
  for (std::size_t i = 0; i < c.operands.size(); ++i) names.push_back(c.primitive->operand_name(i));
  const std::vector<std::string_view> views(names.begin(), names.end());
  for (const auto entry : split(text, '+')) {
    const auto fields = split(entry, ':');
    if (fields.size() != 2) refuse("expected TENSOR:SLICES, such as {}:1", names.front());
    c.operands[parse_index(views, fields[0], "tensor")].layout.offset =
        parse_integer(fields[1], "an offset", 0, kMaxDim);
  }
}

void parse_value(Case& c, Key key, std::string_view text) {
  Environment& environment = c.environment;
  switch (key) {
    case Key::data: environment.data = parse_name<DataMode>(kDataModeNames, text, "data mode"); break;
    case Key::seed:
      environment.seed = parse_integer(text, "the seed", 0, std::numeric_limits<std::uint32_t>::max());
      break;
    case Key::guard: environment.guard = parse_name<Guard>(kGuardNames, text, "guard side"); break;
    case Key::runs: environment.runs = parse_integer(text, "the number of runs", 1, kMaxRuns); break;
    case Key::concurrent: environment.concurrent = is_second(text, "no", "yes"); break;
    case Key::cache: environment.cached = is_second(text, "off", "on"); break;
    case Key::stage: environment.create_only = is_second(text, "execute", "create"); break;
    case Key::offsets: parse_offsets(c, text); break;
  }
}

}  // namespace

void parse_comment(Case& c, std::string_view comment) {
  const auto all = words(comment);
  const bool has_prose = !std::ranges::all_of(all, [](auto word) { return word.contains('='); });
  for (const auto word : all) {
    const std::string_view key = word.substr(0, word.find('='));
    if (key == word || (has_prose && !std::ranges::contains(kKeyNames, key))) continue;
    try {
      parse_value(c, parse_name<Key>(kKeyNames, key, "key"), word.substr(key.size() + 1));
    } catch (const InputError& error) {
      refuse("{} in the comment: {}", excerpt(word), error.what());
    }
  }
}

std::string print_comment(const Case& c) {
  const Environment& environment = c.environment;
  std::string text;
  const auto add = [&](Key key, const auto& value) {
    fmt::format_to(std::back_inserter(text), "{} {}={}", text.empty() ? " #" : "", name_in(kKeyNames, key),
                   value);
  };
  if (environment.data != DataMode::exact) add(Key::data, name_in(kDataModeNames, environment.data));
  if (environment.seed != 0) add(Key::seed, environment.seed);
  if (environment.guard != Guard::after) add(Key::guard, name_in(kGuardNames, environment.guard));
  if (environment.runs != 1) add(Key::runs, environment.runs);
  if (environment.concurrent) add(Key::concurrent, "yes");
  if (environment.cached) add(Key::cache, "on");
  if (environment.create_only) add(Key::stage, "create");
  std::string offsets;
  for (std::size_t i = 0; i < c.operands.size(); ++i) {
    if (const Dim offset = c.operands[i].layout.offset; offset != 0) {
      offsets += fmt::format("{}{}:{}", offsets.empty() ? "" : "+", c.primitive->operand_name(i), offset);
    }
  }
  if (!offsets.empty()) add(Key::offsets, offsets);
  return text;
}

}  // namespace diffdnn

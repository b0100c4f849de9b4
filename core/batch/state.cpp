#include "core/batch/state.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "core/batch/comment.hpp"
#include "core/batch/line.hpp"
#include "core/batch/old_spellings.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// These steer benchdnn itself, and leave the case alone.
constexpr auto kIgnored = std::to_array<std::string_view>({"allow-enum-tags-only",
                                                           "mode",
                                                           "mode-modifier",
                                                           "verbose",
                                                           "canonical",
                                                           "fast-ref",
                                                           "fast-ref-gpu",
                                                           "mem-check",
                                                           "summary",
                                                           "start",
                                                           "max-ms-per-prb",
                                                           "fix-times-per-prb",
                                                           "repeats-per-prb",
                                                           "cold-cache",
                                                           "num-streams",
                                                           "stream-kind",
                                                           "memory-kind",
                                                           "execution-mode",
                                                           "check-ref-impl",
                                                           "attr-same-pd-check",
                                                           "buffer-prefix",
                                                           "perf-template"});
constexpr auto kSurviveReset =
    std::to_array<std::string_view>({"engine", "cpu-isa-hints", "global-impl", "global-skip-impl"});
// Each pair shares one slot.
constexpr auto kRivals = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"impl", "skip-impl"}, {"global-impl", "global-skip-impl"}, {"cfg", "dt"}, {"bia_dt", "bia-dt"}});

bool is_verbosity(std::string_view token) {
  return token.starts_with("-v") && token.find_first_not_of("0123456789", 2) == std::string_view::npos;
}

[[noreturn]] void refuse_option(const Primitive& primitive, std::string_view token) {
  if (driver_of(token) != nullptr)
    refuse("{}: a command takes one driver, and a batch file names none", token);
  if (token.starts_with("--batch=")) refuse("--batch is not allowed here; give one case");
  const std::string_view flag = token.substr(0, token.find('='));
  std::vector<std::string> flags{"--reset", "--batch", "--match"};
  for (const Options* options : {&primitive.options, &shared_options()}) {
    for (const Option& option : *options) flags.push_back("--" + option.name);
  }
  if (std::ranges::contains(flags, flag))
    refuse("expected {}", flag == "--reset" ? "no value" : fmt::format("{}=VALUE", flag));
  refuse_name(std::vector<std::string_view>(flags.begin(), flags.end()), flag,
              fmt::format("{} option", primitive.name));
}

// One option's list, and the item that the current combination takes from it.
struct Wheel {
  std::string_view name;
  std::vector<std::string_view> items;
  std::size_t at = 0;
};

// In the order of parsing, so that the last turns fastest.
std::vector<Wheel> wheels_of(const Primitive& primitive, const Settings& settings) {
  std::vector<Wheel> wheels;
  if (std::ranges::none_of(settings, [](const auto& entry) { return entry.second.contains(','); }))
    return wheels;
  const auto add = [&](std::string_view name) {
    const auto found = settings.find(name);
    if (found != settings.end() && found->second.contains(','))
      wheels.push_back({name, split(found->second, ',')});
  };
  for (const std::string_view name : kOldOptions) {
    if (find_option(primitive, name) == nullptr) add(name);
  }
  for (const Options* options : {&primitive.options, &shared_options()}) {
    for (const Option& option : *options) {
      if (option.is_list) add(option.name);
    }
  }
  return wheels;
}

// Without a bias, benchdnn takes one case for the whole list of its masks.
bool only_varies_absent_bias(const std::vector<Wheel>& wheels, const Settings& chosen) {
  const auto masks = std::ranges::find(wheels, "bia_mask", &Wheel::name);
  return masks != wheels.end() && masks->at > 0 && std::ranges::none_of(chosen, [](const auto& setting) {
           const auto& [name, text] = setting;
           return (name == "bia-dt" || name == "bia_dt") && !text.empty() && text != "undef";
         });
}

// False after the last combination.
bool turn(std::vector<Wheel>& wheels) {
  for (std::size_t i = wheels.size(); i-- > 0;) {
    if (++wheels[i].at < wheels[i].items.size()) return true;
    wheels[i].at = 0;
  }
  return false;
}

}  // namespace

void BatchState::take(std::string_view token, const Place& place) {
  if (!token.starts_with('-')) {
    has_seen_descriptor_ = true;
    if (!is_spoiled(place)) expand(token, place);
    return;
  }
  if (token == "--reset") return reset();
  if (is_verbosity(token)) return;
  const Primitive& primitive = *command_->primitive;
  const std::size_t equals = token.find('=');
  try {
    if (!token.starts_with("--") || equals == std::string_view::npos) refuse_option(primitive, token);
    const std::string_view name = token.substr(2, equals - 2);
    const std::string_view text = token.substr(equals + 1);
    if (find_option(primitive, name) != nullptr || is_old_option(primitive, name)) {
      set(name, text, place);
    } else if (name == "match") {
      set_pattern(std::string(text));
    } else if (!std::ranges::contains(kIgnored, name)) {
      refuse_option(primitive, token);
    }
  } catch (const InputError& error) {
    spoiled_ = place;
    report(place, error.what());
  }
}

void BatchState::report(const Place& place, std::string_view cause) {
  constexpr std::size_t kMostRemembered = 1000;
  if (reported_.size() == kMostRemembered) reported_.clear();
  const auto [message, is_new] = reported_.insert(message_at(place, cause));
  if (is_new) sink_->on_error(*message);
}

void BatchState::finish(Place place) {
  if (has_seen_descriptor_ || !reported_.empty()) return;
  const std::vector<Word>& arguments = command_->arguments;
  if (!arguments.empty() && arguments.back().text.starts_with("--batch="))
    return report(place, fmt::format("{}: the file holds no descriptor", arguments.back().text));
  if (!arguments.empty()) place.column = arguments.back().column + arguments.back().text.size();
  report(place, fmt::format("expected a descriptor, such as {}", command_->primitive->simplest_descriptor()));
}

void BatchState::set(std::string_view name, std::string_view text, const Place& place) {
  for (const auto& [one, other] : kRivals) {
    if (name == one || name == other) settings_.erase(std::string(name == one ? other : one));
  }
  settings_.insert_or_assign(std::string(name), text);
  places_.insert_or_assign(std::string(name), place);
}

void BatchState::set_pattern(const std::string& text) {
  // Counted repeats and back-references can take exponential time or memory.
  constexpr std::size_t kLongest = 256;
  if (text.size() > kLongest || text.contains('\\')) {
    refuse("--match takes at most {} characters, and no backslash; write [.] for a dot", kLongest);
  }
  auto pattern = std::make_unique<regex_t>();
  if (regcomp(pattern.get(), text.c_str(), REG_NOSUB) != 0) {
    refuse("--match={}: this is not a POSIX basic regular expression", text);
  }
  pattern_.reset(pattern.release(), [](regex_t* compiled) {
    regfree(compiled);
    delete compiled;
  });
}

void BatchState::reset() {
  std::erase_if(settings_,
                [](const auto& entry) { return !std::ranges::contains(kSurviveReset, entry.first); });
  pattern_.reset();
  spoiled_.reset();
}

void BatchState::expand(std::string_view descriptor, const Place& place) {
  std::vector<Wheel> wheels = wheels_of(*command_->primitive, settings_);
  if (wheels.empty()) return emit(settings_, descriptor, place);
  Dim count = 1;
  for (const Wheel& wheel : wheels) count = saturating_product(count, std::ssize(wheel.items));
  if (count > kMaxCombinations) {
    return report(place,
                  fmt::format("the lists give this descriptor {} cases, and the limit is {}; shorten them",
                              count, kMaxCombinations));
  }
  Settings chosen = settings_;
  do {
    for (const Wheel& wheel : wheels) chosen.find(wheel.name)->second = wheel.items[wheel.at];
    if (!only_varies_absent_bias(wheels, chosen)) emit(chosen, descriptor, place);
  } while (turn(wheels));
}

void BatchState::emit(const Settings& settings, std::string_view descriptor, const Place& place) {
  std::optional<Case> c;
  try {
    c = build_case_in_any_spelling(*command_->primitive, settings, descriptor, command_->environment);
    parse_comment(*c, command_->comment.text);
  } catch (const SettingError& error) {
    return report(settings.contains(error.option) ? places_.at(error.option) : place, error.what());
  } catch (const InputError& error) {
    return report({place.file, place.line, command_->comment.column}, error.what());
  }
  if (pattern_) {
    // The descriptor as written follows, since it holds the name.
    const std::string text = fmt::format("--{} {} {}", c->primitive->name, print_arguments(*c), descriptor);
    if (regexec(pattern_.get(), text.c_str(), 0, nullptr, 0) != 0) return;
  }
  sink_->on_case(std::move(*c), place);
}

}  // namespace diffdnn

#include "core/batch/command.hpp"

#include <algorithm>

#include "core/batch/settings.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

[[noreturn]] void refuse_at(std::size_t column, std::string_view cause) {
  throw InputError(message_at({.column = column}, cause));
}

bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }
bool is_quote(char letter) { return letter == '"' || letter == '\''; }

// Moves `at` past the word. A quote that is never closed stays in the text, as it would in a batch file.
std::string take_word(std::string_view line, std::size_t& at) {
  std::string text;
  while (at < line.size() && !is_blank(line[at])) {
    const std::size_t start = at;
    while (at < line.size() && !is_blank(line[at]) && !is_quote(line[at]) && line[at] != '\\') ++at;
    text += line.substr(start, at - start);
    if (at == line.size() || is_blank(line[at])) break;
    const char special = line[at++];
    const std::size_t close = is_quote(special) ? line.find(special, at) : std::string_view::npos;
    if (close != std::string_view::npos) {
      text += line.substr(at, close - at);
      at = close + 1;
    } else {
      text += special == '\\' && at < line.size() && is_quote(line[at]) ? line[at++] : special;
    }
  }
  return text;
}

bool ends_arguments(const Word& word) {
  const std::string_view text = word.text;
  return text.starts_with('|') || text.starts_with('>') || text.starts_with('&') || text.starts_with("2>") ||
         text == ";";
}

}  // namespace

std::vector<Word> shell_words(std::string_view line) {
  constexpr std::size_t kUsualCount = 16;
  std::vector<Word> all;
  all.reserve(kUsualCount);
  for (std::size_t at = 0; at < line.size();) {
    const std::size_t column = at + 1;
    if (is_blank(line[at])) {
      ++at;
    } else if (line[at] == '#') {
      all.push_back({std::string(line.substr(at)), column});
      break;
    } else {
      all.push_back({take_word(line, at), column});
    }
  }
  return all;
}

const Primitive* driver_of(std::string_view word) {
  if (!word.starts_with("--")) return nullptr;
  const auto all = primitives();
  const auto found = std::ranges::find(all, word.substr(2), &Primitive::name);
  return found == all.end() ? nullptr : *found;
}

bool is_program(std::string_view word) {
  return !word.starts_with('-') && !word.starts_with('#') && !word.contains('=') &&
         (word.ends_with("benchdnn") || word.ends_with("benchdnn.exe") || word == "__REPRO:");
}

void assign_variable(Environment& environment, std::string_view assignment) {
  const std::string_view name = assignment.substr(0, assignment.find('='));
  if (name.size() + 1 >= assignment.size()) return;
  const std::string_view value = assignment.substr(name.size() + 1);
  try {
    if (name == "ONEDNN_MAX_CPU_ISA" || name == "DNNL_MAX_CPU_ISA") environment.isa = parse_isa(value);
    if (name == "ONEDNN_CPU_ISA_HINTS" || name == "DNNL_CPU_ISA_HINTS") {
      environment.prefer_ymm = same_ignoring_case(value, "prefer_ymm");
    }
    // OpenMP takes a list, with a count for each level of nesting.
    if (name == "OMP_NUM_THREADS") {
      environment.threads =
          parse_integer(value.substr(0, value.find(',')), "the thread count", 1, kMaxThreads);
    }
  } catch (const InputError& error) {
    refuse("{}: {}", excerpt(assignment), error.what());
  }
}

std::string missing_driver(const std::vector<Word>& all) {
  std::vector<std::string> flags;
  for (const Primitive* primitive : primitives()) flags.push_back(fmt::format("--{}", primitive->name));
  for (const Word& word : all) {
    if (!word.text.starts_with("--") || word.text.contains('=') || word.text == "--reset") continue;
    try {
      refuse_name(std::vector<std::string_view>(flags.begin(), flags.end()), word.text, "driver");
    } catch (const InputError& error) {
      return message_at({.column = word.column}, error.what());
    }
  }
  return "column 1: no driver, such as --conv; a batch file names none, so give it as --conv --batch=FILE";
}

ShellCommand parse_command(std::vector<Word> all, const Environment& defaults) {
  ShellCommand command{.environment = defaults};
  if (!all.empty() && all.back().text.starts_with('#')) {
    command.comment = {all.back().text.substr(1), all.back().column};
    all.pop_back();
  }
  auto driver = std::ranges::find_if(all, driver_of, &Word::text);
  auto first = std::ranges::find_if(all.begin(), driver, is_program, &Word::text);
  if (first != driver) {
    ++first;
  } else {
    first = std::ranges::find_if(all, [](const Word& word) { return word.text.starts_with('-'); });
  }
  for (const Word& word : std::span(all.begin(), first)) {
    try {
      assign_variable(command.environment, word.text);
    } catch (const InputError& error) {
      refuse_at(word.column, error.what());
    }
  }
  if (driver == all.end()) throw InputError(missing_driver(all));
  command.primitive = driver_of(driver->text);
  all.erase(std::find_if(driver, all.end(), ends_arguments), all.end());
  const auto skipped = first - all.begin();
  all.erase(driver);
  all.erase(all.begin(), all.begin() + skipped);
  command.arguments = std::move(all);
  return command;
}

}  // namespace diffdnn

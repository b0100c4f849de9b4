#include "core/support/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "core/support/error.hpp"

namespace diffdnn {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    fields.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  fields.push_back(text);
  return fields;
}

std::vector<std::string_view> words(std::string_view text) {
  const auto blank = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  std::vector<std::string_view> found;
  for (const auto* at = text.begin(); (at = std::find_if_not(at, text.end(), blank)) != text.end();) {
    const auto* end = std::find_if(at, text.end(), blank);
    found.emplace_back(at, end);
    at = end;
  }
  return found;
}

bool same_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

std::int64_t parse_integer(std::string_view text, std::string_view what, std::int64_t least,
                           std::int64_t most) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) {
    refuse("{} must be a whole number, not '{}'", what, text);
  }
  if (error != std::errc() || value < least || value > most) {
    refuse("{} must be from {} to {}, not {}", what, least, most, text);
  }
  return value;
}

float parse_real(std::string_view text, std::string_view what) {
  std::string_view digits = text;
  if (digits.ends_with('f')) digits.remove_suffix(1);
  float value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc() || end != digits.end() || !std::isfinite(value)) {
    refuse("{} must be a finite number, not '{}'", what, text);
  }
  return value;
}

bool parse_bool(std::string_view text) {
  constexpr std::array<std::string_view, 4> kNames{"false", "true", "0", "1"};
  return parse_index(kNames, text, "boolean") % 2 == 1;
}

std::string print_real(float value) {
  std::string text = fmt::format("{}", value);
  std::erase(text, '+');
  return text;
}

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("_-+=:,./@%").contains(static_cast<char>(letter));
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  return fmt::format("'{}'", fmt::join(split(text, '\''), R"('\'')"));
}

void refuse_name(Names names, std::string_view text, std::string_view what) {
  constexpr std::size_t kLongest = 60;  // Keeps the message, and the search for a near name, small.
  text = text.substr(0, kLongest);
  const auto nearest =
      std::ranges::min_element(names, {}, [&](auto name) { return edit_distance(name, text); });
  if (nearest != names.end() && edit_distance(*nearest, text) <= std::min<std::size_t>(2, text.size() / 2)) {
    refuse("unknown {} '{}'; did you mean '{}'?", what, text, *nearest);
  }
  refuse("unknown {} '{}'; expected one of: {}", what, text, fmt::join(names, ", "));
}

std::size_t parse_index(Names names, std::string_view text, std::string_view what) {
  const auto found = std::ranges::find_if(names, [&](auto name) { return same_ignoring_case(name, text); });
  if (found == names.end()) refuse_name(names, text, what);
  return found - names.begin();
}

}  // namespace diffdnn

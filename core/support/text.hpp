// Small pieces of parsing and printing. The parsers throw InputError, naming `what` was expected.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace diffdnn {

// Keeps empty fields; an empty text has one.
std::vector<std::string_view> split(std::string_view text, char separator);
// Splits at runs of white space.
std::vector<std::string_view> words(std::string_view text);
bool same_ignoring_case(std::string_view a, std::string_view b);

std::int64_t parse_integer(std::string_view text, std::string_view what, std::int64_t least,
                           std::int64_t most);
float parse_real(std::string_view text, std::string_view what);
bool parse_bool(std::string_view text);
// The shortest text that reads back the same. Never holds a '+', which separates post-ops.
std::string print_real(float value);
// Quotes only where a POSIX shell needs it.
std::string shell_word(std::string_view text);

// The names of a dense enum, in order.
using Names = std::span<const std::string_view>;

[[noreturn]] void refuse_name(Names names, std::string_view text, std::string_view what);
std::size_t parse_index(Names names, std::string_view text, std::string_view what);

template <class Enum>
Enum parse_name(Names names, std::string_view text, std::string_view what) {
  return static_cast<Enum>(parse_index(names, text, what));
}

template <class Enum>
std::string_view name_in(Names names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

// FNV-1a: the same in every process and release, unlike std::hash.
constexpr std::uint64_t stable_hash(std::string_view text, std::uint64_t hash = 0xcbf29ce484222325) {
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash;
}

}  // namespace diffdnn

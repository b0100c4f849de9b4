#include "core/batch/text_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace diffdnn {
namespace {

constexpr int kEnd = std::char_traits<char>::eof();

void undo_typography(std::string& line) {
  constexpr auto kPlain = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"\ufeff", ""},
      {"\u200b", ""},
      {"\u00a0", " "},
      {"\u202f", " "},
      {"\u2013", "--"},
      {"\u2014", "--"},
      {"\u2018", "'"},
      {"\u2019", "'"},
      {"\u201c", "\""},
      {"\u201d", "\""},
  });
  if (std::ranges::all_of(line, [](unsigned char byte) { return byte < 0x80; })) return;
  std::string plain;
  for (std::string_view rest = line; !rest.empty();) {
    const auto* found =
        std::ranges::find_if(kPlain, [&](const auto& row) { return rest.starts_with(row.first); });
    plain += found == kPlain.end() ? rest.substr(0, 1) : found->second;
    rest.remove_prefix(found == kPlain.end() ? 1 : found->first.size());
  }
  line = std::move(plain);
}

}  // namespace

int TextLines::take_byte() {
  try {
    int byte = bytes_->sbumpc();
    if (after_return_ && byte == '\n') byte = bytes_->sbumpc();
    after_return_ = byte == '\r';
    return after_return_ ? '\n' : byte;
  } catch (const std::ios_base::failure& error) {
    sink_->on_error(message_at(place_, fmt::format("cannot read: {}", error.code().message())));
    return kEnd;
  }
}

bool TextLines::next(std::string& line) {
  line.clear();
  if (ended_) return false;
  ++place_.line;
  std::size_t length = 0;
  int byte = 0;
  while ((byte = take_byte()) != kEnd && byte != '\n' && (byte != 0 || place_.line > 1)) {
    if (++length <= kMaxLineLength) line += static_cast<char>(byte);
    if (length == kMaxLineLength + 1) {
      sink_->on_error(
          message_at(place_, fmt::format("the line is longer than the limit of {} bytes", kMaxLineLength)));
    }
  }
  ended_ = byte != '\n';
  if (byte == 0) {
    sink_->on_error(message_at(place_,
                               "a NUL byte, so this is not UTF-8 text, and the rest is not read; unpack a "
                               "compressed file, or convert UTF-16 with iconv -f UTF-16 -t UTF-8"));
    return false;
  }
  const bool has_nul = line.contains('\0');
  if (has_nul) sink_->on_error(message_at(place_, "the line holds a NUL byte, and is left out"));
  if (has_nul || length > kMaxLineLength) line.clear();
  undo_typography(line);
  return true;
}

}  // namespace diffdnn

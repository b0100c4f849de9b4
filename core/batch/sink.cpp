#include "core/batch/sink.hpp"

#include <fmt/format.h>

#include "core/batch/settings.hpp"

namespace diffdnn {

std::string message_at(const Place& place, std::string_view cause) {
  // Causes quote the input, which may be huge or binary.
  constexpr std::size_t kLongestCause = 800;
  std::string text(place.file);
  if (place.line != 0) text += fmt::format(":{}", place.line);
  if (!text.empty()) text += ": ";
  if (place.column != 0) text += fmt::format("column {}: ", place.column);
  return text + excerpt(cause, kLongestCause);
}

}  // namespace diffdnn

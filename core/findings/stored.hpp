// Checks on whatever is read back from disk. Both throw InputError.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <string>

#include "core/support/error.hpp"

namespace diffdnn {

inline void require_known_format(std::int64_t format, int newest) {
  if (format < 1 || format > newest) {
    refuse("format {} is unknown to this diffdnn, which reads up to {}; use a newer release", format, newest);
  }
}

// An id names a folder, so it must not be a path.
inline std::string checked_id(std::string id) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (id.empty() || !std::ranges::all_of(id, allowed)) {
    refuse("'{}' is not an id: use only letters, digits, '_' and '-'", id);
  }
  return id;
}

}  // namespace diffdnn

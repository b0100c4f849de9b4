// How the result of one case differs between two builds of the library.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/case/result.hpp"

namespace diffdnn {

enum class Change : std::uint8_t {
  newly_fails,
  fixed,
  now_unsupported,
  now_supported,
  fell_back_to_ref,
  still_fails,
  none,
};
inline constexpr auto kChangeNames =
    std::to_array<std::string_view>({"newly fails", "fixed", "became unsupported", "became supported",
                                     "fell back to ref", "still fails", "unchanged"});

// A failure whose kernel gave way to a reference kernel, or to none, is not called fixed.
Change change_between(const Result& before, const Result& after);

}  // namespace diffdnn

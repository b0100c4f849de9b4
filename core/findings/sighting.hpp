#pragma once

#include <cstdint>

#include "core/execute/library.hpp"
#include "core/findings/finding.hpp"
#include "core/findings/host.hpp"

namespace diffdnn {

// What real benchdnn made of a finding's line.
enum class Replayed : std::uint8_t { untried, fails, fails_on_dirty_heap, not_shown };

// A finding, and where it was made.
struct Sighting {
  Finding finding;
  LibraryInfo library;
  Host host = this_host();
  // From replay_in_benchdnn().
  Replayed benchdnn = Replayed::untried;
};

}  // namespace diffdnn

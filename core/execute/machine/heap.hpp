// The library's own allocations: poisoned, so that it cannot rely on their contents, and followed by a red
// zone.
#pragma once

#include <cstddef>
#include <optional>

#include "core/execute/machine/image.hpp"

namespace diffdnn {

// A larger allocation fails, as it would on a smaller machine.
inline constexpr std::size_t kLargestAllocation = std::size_t{2} << 30;

void watch_heap(const Image& image);
// How far past the end of a block the library wrote, if any block freed since the last call shows that.
std::optional<std::size_t> take_heap_overrun();
// Whether an allocation was refused for its size since the last call.
bool take_heap_refusal();

}  // namespace diffdnn

// Memory for one tensor, with an inaccessible page at one end and a red zone at the other.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "core/case/environment.hpp"

namespace diffdnn {

struct Slot;

class Buffer {
 public:
  // The contents are whatever an earlier buffer left. `name` outlives this. Touch few pages of a `sparse`
  // one.
  Buffer(std::string_view name, std::size_t size, Guard guard, bool sparse = false);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::span<std::byte> bytes() const { return bytes_; }
  // Throws a Setback if the red zone was written.
  void check_red_zone() const;

 private:
  Slot* slot_;
  std::span<std::byte> bytes_;
  std::span<std::byte> red_zone_;
};

// "12 bytes past src", as its parts.
struct Overrun {
  std::size_t distance;
  std::string_view side;
  std::string_view buffer;
};

// For an address near a live buffer. Safe in a signal handler.
std::optional<Overrun> overrun_at(const void* address);

}  // namespace diffdnn

#include "core/execute/buffer.hpp"

#include <fmt/format.h>

#include <bit>
#include <deque>

#include "core/execute/channel.hpp"
#include "core/execute/machine/poison.hpp"

namespace diffdnn {

// Accessible pages between two inaccessible margins. Slots are reused, so a buffer costs no system call.
struct Slot {
  Mapping mapping;
  std::span<std::byte> room;
  // Empty while the slot is free.
  std::string_view name;
  std::span<std::byte> bytes;
};

namespace {

constexpr std::size_t kRedZone = 512;
constexpr std::size_t kLeastRoom = std::size_t{1} << 20;
// Wide, so that even a wild offset is put down to the right buffer.
constexpr std::size_t kLeastMargin = std::size_t{64} << 20;
// A larger slot is unmapped after use.
constexpr std::size_t kMostKept = std::size_t{64} << 20;

std::deque<Slot> slots;

Slot& take_slot(std::size_t size, bool sparse) {
  const auto found = std::ranges::find_if(slots, [](const Slot& slot) { return slot.name.empty(); });
  Slot& slot = found == slots.end() ? slots.emplace_back() : *found;
  if (slot.room.size() >= size && !sparse) return slot;
  const std::size_t room = std::max(std::bit_ceil(size), sparse ? 2 * kMostKept : kLeastRoom);
  const std::size_t margin = std::max(room, kLeastMargin);
  slot.mapping = Mapping(room + (2 * margin), PROT_NONE, MAP_PRIVATE);
  slot.room = {slot.mapping.data() + margin, room};
  require_system(mprotect(slot.room.data(), room, PROT_READ | PROT_WRITE) == 0,
                 "reserve memory for a tensor");
  if (room > kLeastRoom) madvise(slot.room.data(), room, sparse ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  return slot;
}

}  // namespace

Buffer::Buffer(std::string_view name, std::size_t size, Guard guard, bool sparse)
    : slot_(&take_slot(size + kRedZone, sparse)) {
  const auto room = slot_->room;
  bytes_ = guard == Guard::after ? room.last(size) : room.first(size);
  red_zone_ =
      guard == Guard::after ? room.last(size + kRedZone).first(kRedZone) : room.subspan(size, kRedZone);
  poison(red_zone_);
  slot_->name = name;
  slot_->bytes = bytes_;
}

Buffer::~Buffer() {
  slot_->name = {};
  if (slot_->room.size() > kMostKept) *slot_ = {};
}

void Buffer::check_red_zone() const {
  const std::size_t intact = first_unpoisoned(red_zone_);
  if (intact == kRedZone) return;
  const Overrun overrun = *overrun_at(&red_zone_[intact]);
  throw Setback{Verdict::fail, Kind::stray_write,
                fmt::format("write {} bytes {} {}", overrun.distance, overrun.side, overrun.buffer)};
}

std::optional<Overrun> overrun_at(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  for (const Slot& slot : slots) {
    if (slot.name.empty() || !slot.mapping.contains(address)) continue;
    const std::byte* start = slot.bytes.data();
    if (byte < start) return Overrun{static_cast<std::size_t>(start - byte), "before", slot.name};
    return Overrun{static_cast<std::size_t>(byte - start) - slot.bytes.size(), "past", slot.name};
  }
  return std::nullopt;
}

}  // namespace diffdnn

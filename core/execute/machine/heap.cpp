#include "core/execute/machine/heap.hpp"

#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "core/execute/machine/poison.hpp"

namespace diffdnn {
namespace {

constexpr std::size_t kRedZone = 1024;
// Poisoning more would only make huge scratchpads resident.
constexpr std::size_t kMostPoisoned = std::size_t{64} << 20;
constexpr std::size_t kNoOverrun = ~std::size_t{0};

// Stands just before each block. In a block from plain malloc, `seal` overlays the chunk's size, so it
// differs.
struct Header {
  std::uint32_t size;
  std::uint32_t lead;
  std::uintptr_t seal;
};
static_assert(kLargestAllocation <= UINT32_MAX);

std::atomic<std::size_t> overrun = kNoOverrun;
std::atomic<bool> refused = false;

Header& header_of(void* block) { return static_cast<Header*>(block)[-1]; }
std::uintptr_t seal_of(void* block) { return ~reinterpret_cast<std::uintptr_t>(block); }

int allocate(void** result, std::size_t alignment, std::size_t size) {
  // Aligned as asked and never better, so that the slack which hides an overrun is the same in every run.
  const std::size_t lead = (2 * alignment) + sizeof(Header);
  auto* start =
      static_cast<std::byte*>(size > kLargestAllocation ? nullptr : std::malloc(lead + size + kRedZone));
  if (start == nullptr) {
    refused = true;
    return ENOMEM;
  }
  std::byte* block =
      start + lead - (reinterpret_cast<std::uintptr_t>(start + lead + alignment) % (2 * alignment));
  header_of(block) = {static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(block - start),
                      seal_of(block)};
  poison({block, std::min(size, kMostPoisoned)});
  poison({block + size, kRedZone});
  *result = block;
  return 0;
}

void release(void* block) {
  if (block == nullptr || header_of(block).seal != seal_of(block)) return std::free(block);
  const Header header = std::exchange(header_of(block), {});
  const std::size_t intact = first_unpoisoned({static_cast<std::byte*>(block) + header.size, kRedZone});
  if (intact < kRedZone) {
    overrun = intact;
    return;  // The heap beyond may be damaged too, and free() would abort on it.
  }
  std::free(static_cast<std::byte*>(block) - header.lead);
}

}  // namespace

void watch_heap(const Image& image) {
  // Memory that stays with the process need not be faulted in again for each case.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  mallopt(M_ARENA_MAX, 1);
  redirect_import(image, "posix_memalign", reinterpret_cast<void*>(allocate));
  redirect_import(image, "free", reinterpret_cast<void*>(release));
}

std::optional<std::size_t> take_heap_overrun() {
  const std::size_t offset = overrun.exchange(kNoOverrun);
  return offset == kNoOverrun ? std::nullopt : std::optional(offset);
}

bool take_heap_refusal() { return refused.exchange(false); }

}  // namespace diffdnn

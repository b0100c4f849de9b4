#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace diffdnn {

// Fills memory that nothing may rely on. It is a NaN as f32, bf16 or f16, and far from zero as s32.
inline constexpr std::uint32_t kPoison = 0xffa5ffa5;

inline std::byte poison_at(const std::byte* address) {
  return static_cast<std::byte>(kPoison >> (8 * (reinterpret_cast<std::uintptr_t>(address) % 2)));
}

inline void poison(std::span<std::byte> bytes) {
  constexpr std::size_t kChunk = 16384;
  std::size_t done = std::min<std::size_t>(bytes.size(), 64);
  for (std::byte& byte : bytes.first(done)) byte = poison_at(&byte);
  while (done < bytes.size()) {
    const std::size_t count = std::min({done, kChunk, bytes.size() - done});
    std::memcpy(bytes.data() + done, bytes.data(), count);
    done += count;
  }
}

// The offset of the first byte that is no longer poison; the size if there is none.
inline std::size_t first_unpoisoned(std::span<const std::byte> bytes) {
  const auto is_poison = [](const std::byte& byte) { return byte == poison_at(&byte); };
  const bool whole = bytes.size() > 2 && is_poison(bytes[0]) && is_poison(bytes[1]) &&
                     std::memcmp(bytes.data(), bytes.data() + 2, bytes.size() - 2) == 0;
  return whole ? bytes.size() : std::ranges::find_if_not(bytes, is_poison) - bytes.begin();
}

}  // namespace diffdnn

// Raw access to code, which is neither aligned nor writable.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace diffdnn {

inline constexpr std::size_t kPageSize = 4096;

template <class T>
T read_bytes(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class T>
void write_bytes(void* destination, const T& value) {
  std::memcpy(destination, &value, sizeof value);
}

inline std::uint8_t* page_of(const void* address) {
  return reinterpret_cast<std::uint8_t*>(reinterpret_cast<std::uintptr_t>(address) & -kPageSize);
}

// The code stays executable, since other threads may be in it.
inline bool make_code_writable(const std::uint8_t* begin, const std::uint8_t* end) {
  return mprotect(page_of(begin), end - page_of(begin), PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

}  // namespace diffdnn

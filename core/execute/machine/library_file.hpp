// oneDNN as it lies on disk, where no breakpoint or patch has touched it.
#pragma once

#include <elf.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace diffdnn {

// Addresses are those of the file: relative to the image's base.
struct AddressRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct Code {
  std::uint32_t address = 0;
  std::span<const std::uint8_t> bytes;
  // Sorted, and all within `bytes`. A function's cold part is a function of its own.
  std::vector<AddressRange> functions;

  const std::uint8_t* at(std::uint32_t where) const { return bytes.data() + (where - address); }
};

struct Symbol {
  // Mangled, and followed by a zero byte.
  std::string_view name;
  AddressRange range;
};

// What it returns points into the file's mapping. Everything throws SetupError.
class LibraryFile {
 public:
  explicit LibraryFile(std::filesystem::path path);

  // The executable segment, with the functions that the unwind tables list. Stripping keeps those.
  Code code() const;
  // Of functions. Empty if the library is stripped.
  std::vector<Symbol> symbols() const;

 private:
  [[noreturn]] void fail(std::string_view cause) const;
  template <class T>
  std::span<const T> table(std::uint64_t offset, std::uint64_t count) const;
  std::span<const Elf64_Phdr> segments() const;
  std::span<const std::int32_t> words_at(std::uint64_t address, std::uint64_t count) const;
  std::vector<AddressRange> functions() const;

  std::filesystem::path path_;
  std::size_t size_ = 0;
  std::shared_ptr<void> mapping_;
};

}  // namespace diffdnn

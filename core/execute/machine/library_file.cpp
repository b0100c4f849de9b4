#include "core/execute/machine/library_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/support/error.hpp"

namespace diffdnn {

LibraryFile::LibraryFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  size_ = std::filesystem::file_size(path_, error);
  if (error) fail(error.message());
  const int file = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) fail(std::strerror(errno));
  void* const start = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  if (start == MAP_FAILED) fail("it is empty, or cannot be mapped");
  mapping_.reset(start, [size = size_](void* mapping) { munmap(mapping, size); });
  const auto& header = table<Elf64_Ehdr>(0, 1).front();
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_X86_64) {
    fail("it is not an x86-64 shared library");
  }
}

void LibraryFile::fail(std::string_view cause) const {
  throw SetupError(fmt::format("cannot read the code of {}: {}", path_.string(), cause));
}

template <class T>
std::span<const T> LibraryFile::table(std::uint64_t offset, std::uint64_t count) const {
  if (offset > size_ || count > (size_ - offset) / sizeof(T)) fail("it is cut short or damaged");
  return {reinterpret_cast<const T*>(static_cast<const char*>(mapping_.get()) + offset), count};
}

std::span<const Elf64_Phdr> LibraryFile::segments() const {
  const auto& header = table<Elf64_Ehdr>(0, 1).front();
  return table<Elf64_Phdr>(header.e_phoff, header.e_phnum);
}

std::span<const std::int32_t> LibraryFile::words_at(std::uint64_t address, std::uint64_t count) const {
  for (const auto& segment : segments()) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
      return table<std::int32_t>(segment.p_offset + address - segment.p_vaddr, count);
    }
  }
  fail("its unwind tables are damaged");
}

// The formats are in the Linux Standard Base, under "Exception Frames".
std::vector<AddressRange> LibraryFile::functions() const {
  // Version 1, and every field four bytes wide: what all linkers write.
  constexpr std::int32_t kUsualEncodings = 0x3b031b01;
  const auto all = segments();
  const auto segment = std::ranges::find(all, PT_GNU_EH_FRAME, &Elf64_Phdr::p_type);
  if (segment == all.end() || words_at(segment->p_vaddr, 1)[0] != kUsualEncodings) {
    fail("it has no index of unwind tables; link it with --eh-frame-hdr");
  }
  const std::uint64_t origin = segment->p_vaddr;
  const auto index = words_at(origin + 12, 2 * static_cast<std::uint64_t>(words_at(origin, 3)[2]));
  std::vector<AddressRange> found;
  for (std::size_t row = 0; row < index.size(); row += 2) {
    const std::uint32_t begin = origin + index[row];
    const std::uint64_t entry = origin + index[row + 1];
    // Its length, its parent, the function's start and the function's size. If the start disagrees with the
    // index, the entry has another encoding.
    const auto fields = words_at(entry, 4);
    if (entry + 8 + fields[2] == begin) found.push_back({begin, begin + fields[3]});
  }
  return found;
}

Code LibraryFile::code() const {
  const auto all = segments();
  const auto segment = std::ranges::max_element(all, {}, [](const Elf64_Phdr& candidate) {
    return candidate.p_type == PT_LOAD && (candidate.p_flags & PF_X) != 0 ? candidate.p_filesz : 0;
  });
  if (segment == all.end()) fail("it has no segments");
  Code found{static_cast<std::uint32_t>(segment->p_vaddr),
             table<std::uint8_t>(segment->p_offset, segment->p_filesz), functions()};
  std::erase_if(found.functions, [&](AddressRange function) {
    return function.begin < found.address || function.end <= function.begin ||
           function.end - found.address > found.bytes.size();
  });
  return found;
}

std::vector<Symbol> LibraryFile::symbols() const {
  const auto& header = table<Elf64_Ehdr>(0, 1).front();
  const auto sections = table<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  const auto section = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  if (section == sections.end() || section->sh_link >= sections.size()) return {};
  const auto names = table<char>(sections[section->sh_link].sh_offset, sections[section->sh_link].sh_size);
  if (names.empty() || names.back() != '\0') return {};
  std::vector<Symbol> found;
  for (const auto& symbol : table<Elf64_Sym>(section->sh_offset, section->sh_size / sizeof(Elf64_Sym))) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_name >= names.size()) continue;
    const auto begin = static_cast<std::uint32_t>(symbol.st_value);
    found.push_back({&names[symbol.st_name], {begin, begin + static_cast<std::uint32_t>(symbol.st_size)}});
  }
  return found;
}

}  // namespace diffdnn

#include "core/execute/machine/image.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <map>

namespace diffdnn {

Image image_containing(const void* address) {
  struct Search {
    std::uintptr_t address;
    Image image;
  } search{reinterpret_cast<std::uintptr_t>(address), {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* state) {
        auto& [wanted, image] = *static_cast<Search*>(state);
        const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
        for (const auto& segment : segments) {
          if (segment.p_type == PT_LOAD && wanted - object->dlpi_addr - segment.p_vaddr < segment.p_memsz) {
            image = {object->dlpi_name, reinterpret_cast<std::byte*>(object->dlpi_addr), segments};
            return 1;
          }
        }
        return 0;
      },
      &search);
  return search.image;
}

void redirect_import(const Image& image, std::string_view name, void* replacement) {
  // The loader has already turned the addresses in this table into absolute ones.
  std::map<ElfW(Sxword), std::uintptr_t> table;
  for (const auto& segment : image.segments) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(image.base + segment.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      table[entry->d_tag] = entry->d_un.d_ptr;
    }
  }
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(table[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(table[DT_STRTAB]);
  const auto relocations = [&](int start, int size) {
    return std::span(reinterpret_cast<const ElfW(Rela)*>(table[start]), table[size] / sizeof(ElfW(Rela)));
  };
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  for (const auto list :
       {relocations(DT_JMPREL, DT_PLTRELSZ), relocations(DT_RELA, DT_RELASZ).subspan(table[DT_RELACOUNT])}) {
    for (const auto& relocation : list) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      if (name != names + symbols[ELF64_R_SYM(relocation.r_info)].st_name) continue;
      auto* slot = reinterpret_cast<void**>(image.base + relocation.r_offset);
      mprotect(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(slot) & -page), page,
               PROT_READ | PROT_WRITE);
      *slot = replacement;
    }
  }
}

}  // namespace diffdnn

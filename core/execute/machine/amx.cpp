#include "core/execute/machine/amx.hpp"

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "core/execute/machine/blocks.hpp"
#include "core/execute/machine/bytes.hpp"
#include "core/execute/machine/halves.hpp"
#include "core/execute/machine/rewriting.hpp"
#include "core/execute/machine/tiles.hpp"
#include "core/execute/machine/traps.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

// CPUID becomes UD2 by a change of its second byte, which leaves the first to coverage's breakpoints.
constexpr std::array<std::uint8_t, 2> kCpuid{0x0f, 0xa2};
constexpr std::uint8_t kSecondByteOfUd2 = 0x0b;

// Sorted.
std::vector<std::uint8_t*> cpuid_sites;

[[noreturn]] void fail(const Image& image, std::string_view cause) {
  throw SetupError(fmt::format("cannot emulate AMX for {}: {}", image.path, cause));
}

// The host's answer, with what the first CPUs that had AMX add to it.
std::array<unsigned, 4> emulated_cpuid(unsigned leaf, unsigned subleaf) {
  constexpr unsigned kTileBytes = sizeof(Tile);
  if (leaf == 0x1d && subleaf == 1) {
    return {kTileBytes << 16 | kTileCount * kTileBytes, kTileCount << 16 | kTileRowBytes, kTileRows, 0};
  }
  // The highest palette.
  if (leaf == 0x1d) return {subleaf == 0 ? 1U : 0U, 0, 0, 0};
  // The limits of a product.
  if (leaf == 0x1e) return {0, subleaf == 0 ? unsigned{kTileRowBytes << 8 | kTileRows} : 0U, 0, 0};
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  // AMX-BF16, AVX512-FP16, AMX-TILE and AMX-INT8; then AVX-VNNI. oneDNN's AMX level needs them all.
  if (leaf == 7 && subleaf == 0) edx |= 0xfU << 22;
  if (leaf == 7 && subleaf == 1) eax |= 1U << 4;
  return {eax, ebx, ecx, edx};
}

bool on_cpuid(int signal, const siginfo_t& /*info*/, ucontext_t& context) {
  auto& registers = context.uc_mcontext.gregs;
  if (signal != SIGILL ||
      !std::ranges::binary_search(cpuid_sites, reinterpret_cast<std::uint8_t*>(registers[REG_RIP]))) {
    return false;
  }
  const auto [eax, ebx, ecx, edx] = emulated_cpuid(registers[REG_RAX], registers[REG_RCX]);
  registers[REG_RAX] = eax;
  registers[REG_RBX] = ebx;
  registers[REG_RCX] = ecx;
  registers[REG_RDX] = edx;
  registers[REG_RIP] += kCpuid.size();
  return true;
}

// Stands in for syscall(), to say that this process may use tiles. On Linux, oneDNN asks that and not XCR0.
long emulated_syscall(long number, long a, long b, long c, long d, long e, long f) {
  constexpr int kGetStatePermissions = 0x1022;
  constexpr std::uint64_t kTileState = 3 << 17;
  if (number != SYS_arch_prctl || static_cast<int>(a) != kGetStatePermissions)
    return syscall(number, a, b, c, d, e, f);
  *reinterpret_cast<std::uint64_t*>(b) = kTileState;
  return 0;
}

// Under coverage the code is shared with processes that do not emulate, so the page is swapped for a copy.
bool make_page_private(std::uint8_t* page) {
  const auto contents = read_bytes<std::array<std::uint8_t, kPageSize>>(page);
  if (mmap(page, kPageSize, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
           0) != page) {
    return false;
  }
  write_bytes(page, contents);
  return true;
}

}  // namespace

void prepare_amx(const Image& image) {
  if (!cpuid_sites.empty()) return;
  const LibraryFile file(image.path);
  std::vector<std::uint8_t*> sites;
  for (const std::uint32_t address : find_instructions(file.code(), kCpuid)) {
    sites.push_back(reinterpret_cast<std::uint8_t*>(image.base + address));
    if (sites.back()[1] != kCpuid[1]) fail(image, "the file has changed since it was loaded");
  }
  if (sites.empty()) fail(image, "it never asks what the CPU can do; is it a build for x86-64 CPUs?");
  cpuid_sites = std::move(sites);
}

void emulate_amx(const Image& image) {
  prepare_amx(image);
  const std::uint8_t* private_page = nullptr;
  for (std::uint8_t* const site : cpuid_sites) {
    std::uint8_t* const page = page_of(site + 1);
    if (page != private_page && !make_page_private(page)) fail(image, std::strerror(errno));
    private_page = page;
    site[1] = kSecondByteOfUd2;
  }
  redirect_import(image, "syscall", reinterpret_cast<void*>(emulated_syscall));
  add_trap_handler(on_cpuid);
  emulate_instructions();
}

bool is_not_emulated(int signal, const ucontext_t& context) {
  if (signal != SIGILL || cpuid_sites.empty() || !tile_fault().empty()) return false;
  const auto* code = reinterpret_cast<const std::uint8_t*>(context.uc_mcontext.gregs[REG_RIP]);
  if (code[0] == kEvexLead) {
    // AVX512-FP16 has maps 5 and 6 to itself, and the opcodes of map 3 that take no prefix or F3.
    const int map = code[1] & 7;
    return map == 5 || map == 6 || (map == 3 && (code[2] & 1) == 0);
  }
  // AVX-VNNI: VEX.66.0F38 50 to 53.
  return code[0] == kVexLead && (code[1] & 0x1f) == 2 && (code[2] & 3) == 1 && (code[3] & 0xfc) == 0x50;
}

}  // namespace diffdnn

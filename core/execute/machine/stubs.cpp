#include "core/execute/machine/stubs.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <vector>

#include "core/execute/machine/bytes.hpp"

extern "C" {
[[gnu::visibility("hidden")]] void diffdnn_stub_entry();
[[gnu::visibility("hidden"), gnu::used]] diffdnn::StubHandler diffdnn_stub_handler = nullptr;
}

// Completes the StubCall that the call and the stub began. The slot of rsp gets its value before the call.
asm(R"(
  .pushsection .text
  .type diffdnn_stub_entry, @function
diffdnn_stub_entry:
  pushfq
  .irp name, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rsp, rbx, rdx, rcx, rax
    push %\name
  .endr
  lea 152(%rsp), %rax
  mov %rax, 32(%rsp)
  mov %rsp, %rbx
  sub $2112, %rsp
  and $-64, %rsp
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    vmovdqa64 %zmm\n, 64*\n(%rsp)
  .endr
  .irp n, 0,1,2,3,4,5,6,7
    kmovq %k\n, 2048+8*\n(%rsp)
  .endr
  vzeroupper
  mov %rbx, %rdi
  mov %rsp, %rsi
  call *diffdnn_stub_handler(%rip)
  .irp n, 0,1,2,3,4,5,6,7
    kmovq 2048+8*\n(%rsp), %k\n
  .endr
  .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    vmovdqa64 64*\n(%rsp), %zmm\n
  .endr
  mov %rbx, %rsp
  # rbp is popped twice, to step over the slot of rsp.
  .irp name, rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    pop %\name
  .endr
  popfq
  lea 8(%rsp), %rsp
  ret
  .size diffdnn_stub_entry, . - diffdnn_stub_entry
  .popsection
)");

namespace diffdnn {
namespace {

static_assert(sizeof(StubCall) == 152 && sizeof(Vectors) == 2112);

struct [[gnu::packed]] Stub {
  std::uint8_t push = 0x68;
  std::uint32_t head = 0;
  // jmp [rip]
  std::array<std::uint8_t, 6> jump{0xff, 0x25};
  void (*entry)() = diffdnn_stub_entry;
};

// One stub for each distinct head. Kernels use a few thousand.
constexpr std::size_t kPoolSize = 65536 * sizeof(Stub);
// A little short of what a 32-bit offset reaches.
constexpr std::intptr_t kReach = std::intptr_t{2000} << 20;
constexpr std::intptr_t kSearchStep = std::intptr_t{32} << 20;

struct Pool {
  std::uint8_t* start;
  std::map<std::uint32_t, const std::uint8_t*> stubs;
};

std::uint8_t* map_near(const std::uint8_t* site) {
  const auto origin = reinterpret_cast<std::intptr_t>(page_of(site));
  for (std::intptr_t distance = kSearchStep; distance < kReach; distance += kSearchStep) {
    for (const std::intptr_t address : {origin - distance, origin + distance}) {
      void* const start = mmap(reinterpret_cast<void*>(address), kPoolSize,
                               PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (start == MAP_FAILED) return nullptr;
      if (std::abs(reinterpret_cast<std::intptr_t>(start) - origin) < kReach)
        return static_cast<std::uint8_t*>(start);
      munmap(start, kPoolSize);
    }
  }
  return nullptr;
}

}  // namespace

const std::uint8_t* stub_for(std::uint32_t head, const std::uint8_t* site, StubHandler handler) {
  static std::vector<Pool> pools;
  // A failed search is slow, and would be repeated for each instruction that runs.
  static bool has_room = true;
  auto pool =
      std::ranges::find_if(pools, [&](const Pool& known) { return std::abs(known.start - site) < kReach; });
  if (pool == pools.end()) {
    std::uint8_t* const start = has_room ? map_near(site) : nullptr;
    has_room = start != nullptr;
    if (!has_room) return nullptr;
    diffdnn_stub_handler = handler;
    pool = pools.insert(pool, {start, {}});
  }
  std::uint8_t* const unused = pool->start + pool->stubs.size() * sizeof(Stub);
  if (unused == pool->start + kPoolSize) return nullptr;
  const auto [entry, is_new] = pool->stubs.try_emplace(head, unused);
  if (is_new) write_bytes(unused, Stub{.head = head});
  return entry->second;
}

}  // namespace diffdnn

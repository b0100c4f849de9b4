#include "core/execute/machine/jit_memory.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include "core/execute/machine/traps.hpp"
#include "core/support/posix.hpp"

namespace diffdnn {
namespace {

// The size that every generator starts with.
constexpr std::size_t kBufferSize = std::size_t{256} << 10;
constexpr std::size_t kBuffers = 1024;
constexpr std::string_view kPause = "\xf3\x90";
constexpr std::string_view kTrap = "\x0f\x0b";

Mapping pool;
std::mutex pool_mutex;
std::vector<void*> free_buffers;
bool barriers_expected = false;

// Whether the two bytes here are followed by a 64-bit compare, and a `je` back to them.
bool starts_spin_loop(const unsigned char* code) {
  if ((code[2] & 0xf8) != 0x48 || code[3] != 0x3b) return false;
  for (int jump = 5; jump <= 10; ++jump) {
    if (code[jump] == 0x74 && static_cast<signed char>(code[jump + 1]) == -(jump + 2)) return true;
  }
  return false;
}

void trap_spin_loops(unsigned char* code, std::size_t size) {
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kLongestLoop = 12;
  // Code ends before the first page that starts with zeros.
  std::size_t used = 0;
  while (used < size && std::any_of(code + used, code + used + 64, std::identity{})) used += kPage;
  const unsigned char* end = code + std::min(used, size - kLongestLoop);
  while (code < end &&
         (code = static_cast<unsigned char*>(memmem(code, end - code, kPause.data(), kPause.size())))) {
    if (starts_spin_loop(code)) std::ranges::copy(kTrap, code);
    code += kPause.size();
  }
}

bool yield_at_trap(int signal, const siginfo_t& /*info*/, ucontext_t& context) {
  greg_t& address = context.uc_mcontext.gregs[REG_RIP];
  const auto* code = reinterpret_cast<const unsigned char*>(address);
  if (signal != SIGILL || std::memcmp(code, kTrap.data(), kTrap.size()) != 0 || !starts_spin_loop(code))
    return false;
  // On a busy machine, yielding alone would burn the CPU time that decides what is a hang.
  thread_local unsigned spins = 0;
  if (++spins % 4 == 0) {
    usleep(100);
  } else {
    sched_yield();
  }
  address += kTrap.size();
  return true;
}

void* map(void* address, std::size_t size, int protection, int flags, int file, off_t offset) {
  const std::scoped_lock lock(pool_mutex);
  if (address != nullptr || size != kBufferSize || (flags & MAP_ANONYMOUS) == 0 || free_buffers.empty()) {
    return mmap(address, size, protection, flags, file, offset);
  }
  void* buffer = free_buffers.back();
  free_buffers.pop_back();
  return buffer;
}

int protect(void* address, std::size_t size, int protection) {
  // One barrier is a small kernel of its own, which may be generated for one thread and then serve many.
  constexpr std::size_t kSharedBarrierSize = 128;
  if ((protection & PROT_EXEC) != 0)
    trap_spin_loops(static_cast<unsigned char*>(address),
                    barriers_expected ? size : std::min(size, kSharedBarrierSize));
  return pool.contains(address) ? 0 : mprotect(address, size, protection);
}

int unmap(void* address, std::size_t size) {
  if (!pool.contains(address)) return munmap(address, size);
  const std::scoped_lock lock(pool_mutex);
  free_buffers.push_back(address);
  return 0;
}

}  // namespace

void pool_jit_memory(const Image& image) {
  pool = Mapping(kBuffers * kBufferSize, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE);
  madvise(pool.data(), pool.size(), MADV_NOHUGEPAGE);
  for (std::size_t buffer = kBuffers; buffer-- > 0;)
    free_buffers.push_back(pool.data() + (buffer * kBufferSize));
  redirect_import(image, "mmap", reinterpret_cast<void*>(map));
  redirect_import(image, "mprotect", reinterpret_cast<void*>(protect));
  redirect_import(image, "munmap", reinterpret_cast<void*>(unmap));
  add_trap_handler(yield_at_trap);
}

void expect_spin_barriers(bool expected) { barriers_expected = expected; }

}  // namespace diffdnn

#include "core/execute/machine/coverage.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <memory>

#include "core/execute/machine/blocks.hpp"
#include "core/execute/machine/bytes.hpp"
#include "core/execute/machine/traps.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// Both are over five times what a release build of oneDNN needs. They cost address space, not memory.
constexpr std::size_t kMaxBlocks = std::size_t{8} << 20;
constexpr std::size_t kMaxCodeSize = std::size_t{384} << 20;
constexpr std::uint8_t kBreakpoint = 0xcc;
// The worker of the blocks that were hit before a resume.
constexpr std::uint16_t kNobody = 0;

struct Site {
  Block block;
  // The byte under the breakpoint.
  std::uint8_t original;
  bool in_reorder;
  std::atomic<bool> hit;
};

// All zero until it is written, since no block has address 0.
struct alignas(8) Hit {
  Block block;
  std::uint16_t worker;
  std::uint16_t in_reorder;
};

}  // namespace

// Starts as zero pages. Only arming takes a lock, so that a process may die at any instruction.
struct Coverage::Shared {
  pthread_mutex_t arming;
  std::atomic<bool> armed;
  std::atomic<std::uint16_t> workers;
  BlockCount count;
  std::uint64_t fingerprint;
  // The file address of code[0], and the size in use. Both are whole pages.
  std::size_t code_address;
  std::size_t code_size;
  // Every entry of the log before this one is written.
  std::atomic<std::size_t> log_hint;
  std::array<Site, kMaxBlocks> sites;
  std::array<std::atomic<Hit>, kMaxBlocks + 1> log;
  // Mapped a second time, in place of the library's own code.
  alignas(kPageSize) std::array<std::uint8_t, kMaxCodeSize> code;

  std::span<Site> used_sites() { return std::span(sites).first(count.all); }
  std::uint8_t& first_byte(const Site& site) { return code[site.block - code_address]; }

  Site* find(std::uintptr_t address) {
    const auto site = std::ranges::lower_bound(used_sites(), address, {}, &Site::block);
    return site != used_sites().end() && site->block == address ? &*site : nullptr;
  }

  void record(Site& site, std::uint16_t worker) {
    if (!site.hit.exchange(true)) {
      std::size_t slot = log_hint;
      while (true) {
        Hit empty{};
        if (log[slot++].compare_exchange_strong(empty, {site.block, worker, site.in_reorder})) break;
      }
      log_hint = slot;
    }
    std::atomic_ref(first_byte(site)) = site.original;
  }

  // Calls `visit` on the hits from `first` on, and returns where the log ends.
  std::size_t read_log(std::size_t first, auto visit) const {
    if (!armed) return first;
    for (; first < count.all; ++first) {
      const Hit hit = log[first];
      if (hit.block == 0) break;
      visit(hit);
    }
    return first;
  }

  void list_sites(const LibraryFile& file, const Code& original);
};

void Coverage::Shared::list_sites(const LibraryFile& file, const Code& original) {
  auto blocks = find_blocks(original);
  std::erase_if(blocks, [&](Block block) { return *original.at(block) == kBreakpoint; });
  if (blocks.size() > kMaxBlocks) throw SetupError("the library has too many blocks; use a release build");
  fingerprint = stable_hash({reinterpret_cast<const char*>(blocks.data()), blocks.size() * sizeof(Block)});
  count.all = blocks.size();
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    std::construct_at(&sites[index], blocks[index], *original.at(blocks[index]), false, false);
  }
  for (const auto& [name, range] : file.symbols()) {
    if (!name.contains("reorder")) continue;
    auto site = std::ranges::lower_bound(used_sites(), range.begin, {}, &Site::block);
    for (; site != used_sites().end() && site->block < range.end; ++site) site->in_reorder = true;
  }
  count.outside_reorders = std::ranges::count(used_sites(), false, &Site::in_reorder);
}

namespace {

// What the signal handler needs, in the process that armed and in its forks.
struct {
  Coverage::Shared* shared = nullptr;
  std::uintptr_t base = 0;
  std::uint16_t worker = kNobody;
} reporter;

bool on_breakpoint(int signal, const siginfo_t& info, ucontext_t& context) {
  if (signal != SIGTRAP || info.si_code != SI_KERNEL) return false;
  greg_t& next = context.uc_mcontext.gregs[REG_RIP];
  Site* const site = reporter.shared->find(next - 1 - reporter.base);
  if (site == nullptr) return false;
  reporter.shared->record(*site, reporter.worker);
  // Emulation gives a process its own writable copy of a few pages.
  const std::atomic_ref seen(*reinterpret_cast<std::uint8_t*>(--next));
  if (seen == kBreakpoint) seen = site->original;
  return true;
}

[[noreturn]] void fail(std::string_view step) {
  throw SetupError(fmt::format("block coverage cannot {}: {}", step, std::strerror(errno)));
}

}  // namespace

Coverage::Coverage(std::vector<Block> already_hit)
    : shared_(static_cast<Shared*>(mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE,
                                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      already_hit_(std::move(already_hit)) {
  if (shared_ == MAP_FAILED) fail("reserve shared memory");
  madvise(shared_, sizeof(Shared), MADV_DONTDUMP);
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&shared_->arming, &kind);
  join();
}

Coverage::~Coverage() { munmap(shared_, sizeof(Shared)); }

void Coverage::join() {
  do worker_ = ++shared_->workers;
  while (worker_ == kNobody);
  taken_ = shared_->read_log(taken_, [](Hit) {});
}

void Coverage::arm(const Image& image) {
  Shared& shared = *shared_;
  const LibraryFile file(image.path);
  const Code original = file.code();
  const std::size_t address = original.address & -kPageSize;
  const std::size_t size = (original.address - address + original.bytes.size() + kPageSize - 1) & -kPageSize;
  if (size > kMaxCodeSize) throw SetupError(image.path + " is too large for coverage; use a release build");

  if (pthread_mutex_lock(&shared.arming) == EOWNERDEAD) pthread_mutex_consistent(&shared.arming);
  const std::unique_ptr<pthread_mutex_t, int (*)(pthread_mutex_t*)> lock(&shared.arming,
                                                                         pthread_mutex_unlock);
  if (!shared.armed) {
    // A process may have died halfway through these steps, so each starts afresh.
    for (std::size_t slot = 0; slot < already_hit_.size() && slot < kMaxBlocks; ++slot)
      shared.log[slot] = Hit{};
    shared.log_hint = 0;
    shared.list_sites(file, original);
    shared.code_address = address;
    shared.code_size = size;
    std::memcpy(shared.code.data(), page_of(original.bytes.data()), size);
    for (const Site& site : shared.used_sites()) shared.first_byte(site) = kBreakpoint;
    for (const Block block : already_hit_) {
      if (Site* const site = shared.find(block)) shared.record(*site, kNobody);
    }
    shared.armed = true;
  }
  if (shared.code_address != address || shared.code_size != size) {
    throw SetupError(image.path + " is not the library whose blocks are being counted; was it rebuilt?");
  }

  // With an old size of 0, mremap makes a second view of shared pages.
  void* const place = image.base + address;
  if (mremap(shared.code.data(), 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) != place ||
      mprotect(place, size, PROT_READ | PROT_EXEC) != 0) {
    fail("replace the library's code");
  }
  reporter = {shared_, reinterpret_cast<std::uintptr_t>(image.base), worker_};
  add_trap_handler(on_breakpoint);
}

BlockCount Coverage::blocks() const { return shared_->armed ? shared_->count : BlockCount{}; }

BlockCount Coverage::hit() const {
  BlockCount count;
  count.all = shared_->read_log(0, [&](Hit hit) { count.outside_reorders += hit.in_reorder == 0 ? 1 : 0; });
  return count;
}

std::uint64_t Coverage::fingerprint() const { return shared_->armed ? shared_->fingerprint : 0; }

std::vector<Block> Coverage::hit_blocks(std::size_t skip) const {
  std::vector<Block> found;
  shared_->read_log(skip, [&](Hit hit) { found.push_back(hit.block); });
  return found;
}

std::vector<Block> Coverage::take_new() {
  std::vector<Block> found;
  taken_ = shared_->read_log(taken_, [&](Hit hit) {
    if (hit.worker == worker_) found.push_back(hit.block);
  });
  return found;
}

bool Coverage::is_in_reorder(Block block) const {
  const Site* const site = shared_->armed ? shared_->find(block) : nullptr;
  return site != nullptr && site->in_reorder;
}

}  // namespace diffdnn

#include "core/execute/machine/rewriting.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "core/execute/machine/amx.hpp"
#include "core/execute/machine/bytes.hpp"
#include "core/execute/machine/halves.hpp"
#include "core/execute/machine/instruction.hpp"
#include "core/execute/machine/stubs.hpp"
#include "core/execute/machine/tiles.hpp"
#include "core/execute/machine/traps.hpp"

namespace diffdnn {
namespace {

constexpr std::uint8_t kCall = 0xe8;
// Raises SIGILL whatever follows it.
constexpr std::uint8_t kInvalid = 0x06;

constinit thread_local Tiles tiles;
constinit thread_local std::string_view fault_reason;
std::mutex rewriting_lock;
bool may_rewrite = false;

// Returns the size of the instruction.
int run(std::uint32_t head, const std::uint8_t* tail, const Registers& registers) {
  const TileInstruction instruction = *decode_tile_instruction(head, tail, registers);
  if (const auto fault = execute(instruction, tiles)) {
    fault_reason = fault->reason;
    std::raise(fault->signal);
  }
  return instruction.size;
}

void on_call(StubCall& call, Vectors& vectors) {
  // The two kinds are in different opcode maps, which the head names.
  call.next += is_half_instruction(call.head)
                   ? run_half_instruction(call.head, call.next, call.registers, vectors)
                   : run(call.head, call.next, call.registers) - kHeadEnd;
}

std::uint32_t head_of(const std::uint8_t* code) { return read_bytes<std::uint32_t>(code + 1); }

bool is_tile_instruction(const std::uint8_t* code) {
  return *code == kVexLead && decode_tile_instruction(head_of(code), code + kHeadEnd, {});
}

bool is_emulated_instruction(const std::uint8_t* code) {
  return is_tile_instruction(code) || (*code == kEvexLead && is_half_instruction(head_of(code)));
}

struct Rewrite {
  std::uint8_t* site;
  const std::uint8_t* stub;
};

// Follows the code only as far as it surely runs on, since kernels keep their constants among it.
std::vector<Rewrite> plan_rewrites(std::uint8_t* code) {
  std::vector<Rewrite> rewrites;
  while (true) {
    const Instruction instruction = decode_instruction(code);
    if (instruction.flow == Flow::call || instruction.flow > Flow::branch) break;
    if (is_emulated_instruction(code)) {
      const std::uint8_t* stub = stub_for(head_of(code), code, on_call);
      if (stub == nullptr) break;
      rewrites.push_back({code, stub});
    }
    code += instruction.size;
  }
  return rewrites;
}

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

// Other threads may be running this code, and must never see half of a call. So each site first becomes
// invalid, then gets the call's offset, then its opcode, and all cores refetch between the steps.
bool rewrite_from(std::uint8_t* code) {
  const auto rewrites = plan_rewrites(code);
  if (rewrites.empty() || !make_code_writable(code, rewrites.back().site + kHeadEnd)) return false;
  for (const auto& [site, stub] : rewrites) std::atomic_ref(*site).store(kInvalid, std::memory_order_relaxed);
  membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
  for (const auto& [site, stub] : rewrites) {
    write_bytes(site + 1, static_cast<std::int32_t>(stub - (site + kHeadEnd)));
  }
  membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
  for (const auto& [site, stub] : rewrites) std::atomic_ref(*site).store(kCall, std::memory_order_relaxed);
  return true;
}

Registers registers_of(const ucontext_t& context) {
  constexpr std::array kOrder{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                              REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  Registers registers;
  std::ranges::transform(kOrder, registers.begin(),
                         [&](int name) { return context.uc_mcontext.gregs[name]; });
  return registers;
}

// The signal is synchronous and comes from a kernel, which holds no lock, so this may lock and allocate.
bool on_illegal_instruction(int signal, const siginfo_t& info, ucontext_t& context) {
  if (signal != SIGILL || info.si_code != ILL_ILLOPN) return false;
  greg_t& next = context.uc_mcontext.gregs[REG_RIP];
  auto* const code = reinterpret_cast<std::uint8_t*>(next);
  std::unique_lock lock(rewriting_lock);
  // No call is illegal: another thread has rewritten this site meanwhile.
  if (*code == kCall) return true;
  if (may_rewrite && is_emulated_instruction(code) && rewrite_from(code)) return true;
  if (!is_tile_instruction(code)) return false;
  const std::uint32_t head = head_of(code);
  lock.unlock();
  next += run(head, code + kHeadEnd, registers_of(context));
  return true;
}

}  // namespace

void emulate_instructions(Rewriting rewriting) {
  may_rewrite = rewriting == Rewriting::on && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
  add_trap_handler(on_illegal_instruction);
}

std::string_view tile_fault() { return fault_reason; }

}  // namespace diffdnn

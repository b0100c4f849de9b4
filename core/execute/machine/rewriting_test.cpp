// Runs real tile instructions: on the hardware where there is some, and through the traps elsewhere.
#include "core/execute/machine/rewriting.hpp"

#include <gmock/gmock.h>
#include <sys/syscall.h>

#include <barrier>
#include <random>
#include <thread>

#include "core/execute/library.hpp"
#include "core/execute/machine/amx.hpp"
#include "core/execute/machine/bytes.hpp"
#include "core/execute/machine/tiles.hpp"
#include "core/execute/machine/traps.hpp"
#include "core/testing/child.hpp"

// Between them, the kernels use all twelve instructions and each form of address.
asm(R"(
  .pushsection .text
  .irp op, tdpbssd, tdpbsud, tdpbusd, tdpbuud, tdpbf16ps
diffdnn_\op:
    mov %rsi, %r13
    lea -1000(%rdx), %r8
    mov $16, %r12d
    ldtilecfg -64(%rdi,%r12,4)
    tilezero %tmm0
    tileloadd (%r13,%r12,4), %tmm0
    tileloadd 1000(%r8,%r12,4), %tmm1
    lea 8(%rcx), %rax
    mov $64, %r9d
    tileloaddt1 -8(%rax,%r9), %tmm7
    \op %tmm7, %tmm1, %tmm0
    tilestored %tmm0, (%rsi,%r9)
    sttilecfg (%rdi)
    tilerelease
    ret
  .endr

  # Calls kernel r8, keeping the registers that the ABI says to keep.
diffdnn_call_kernel:
  push %r12
  push %r13
  call *%r8
  pop %r13
  pop %r12
  ret

  # Returns 1 if the carry flag and some of each kind of register survive.
diffdnn_keeps_registers:
  vpternlogd $0xff, %zmm0, %zmm0, %zmm0
  vmovdqa64 %zmm0, %zmm16
  kxnorq %k1, %k1, %k1
  mov $1, %r11d
  xor %eax, %eax
  stc
  ldtilecfg diffdnn_one_tile(%rip)
  tileloadd (%rsp), %tmm0
  tilerelease
  setc %al
  and %r11d, %eax
  vpcmpeqb %zmm0, %zmm16, %k2{%k1}
  vpmovb2m %zmm0, %k3
  kandq %k2, %k3, %k2
  kortestq %k2, %k2
  setc %cl
  and %cl, %al
  vzeroupper
  ret
  .section .rodata
diffdnn_one_tile:
  .quad 1, 0, 4, 0, 0, 0, 1, 0
  .popsection
)");

extern "C" {
using Kernel = void();
Kernel diffdnn_tdpbssd, diffdnn_tdpbsud, diffdnn_tdpbusd, diffdnn_tdpbuud, diffdnn_tdpbf16ps;
void diffdnn_call_kernel(diffdnn::TileConfig* config, void* sum, const void* left, const void* right,
                         Kernel* kernel);
int diffdnn_keeps_registers();
}

namespace diffdnn {
namespace {

constexpr auto kKernels = std::to_array<std::pair<TileOp, Kernel*>>({{TileOp::tdpbssd, diffdnn_tdpbssd},
                                                                     {TileOp::tdpbsud, diffdnn_tdpbsud},
                                                                     {TileOp::tdpbusd, diffdnn_tdpbusd},
                                                                     {TileOp::tdpbuud, diffdnn_tdpbuud},
                                                                     {TileOp::tdpbf16ps, diffdnn_tdpbf16ps}});

struct Problem {
  explicit Problem(unsigned seed) {
    std::mt19937 random(seed);
    config.rows[0] = config.rows[1] = 1 + random() % 16;
    config.row_bytes[0] = config.row_bytes[7] = 4 * (1 + random() % 16);
    config.rows[7] = 1 + random() % 16;
    config.row_bytes[1] = 4 * config.rows[7];
    // As reals, the values are below 2 and so never sum to a NaN, whose payload nothing specifies. Some
    // seeds keep them close in size, so that rounding matters.
    const std::uint32_t close = seed % 2 == 0 ? 0x3c003c00 : 0;
    for (Tile* tile : {&sum, &left, &right}) {
      for (auto& row : *tile) {
        for (int byte = 0; byte < kTileRowBytes; byte += 4) {
          write_bytes<std::uint32_t>(&row[byte], (random() & 0xbfffbfff) | close);
        }
      }
    }
  }

  void run(Kernel* kernel) { diffdnn_call_kernel(&config, &sum, &left, &right, kernel); }

  void emulate(TileOp op) {
    Tiles tiles;
    const auto access = [&](TileOp kind, int tile, void* memory) {
      execute({.op = kind, .tile = tile, .memory = static_cast<std::uint8_t*>(memory), .stride = 64}, tiles);
    };
    access(TileOp::ldtilecfg, 0, &config);
    access(TileOp::tileloadd, 0, &sum);
    access(TileOp::tileloadd, 1, &left);
    access(TileOp::tileloadd, 7, &right);
    execute({.op = op, .tile = 0, .left = 1, .right = 7}, tiles);
    access(TileOp::tilestored, 0, &sum);
  }

  bool operator==(const Problem&) const = default;

  TileConfig config{.palette = 1};
  Tile sum, left, right;
};

class TileKernels : public testing::TestWithParam<Rewriting> {
 protected:
  void SetUp() override {
    if (!can_run(Isa::amx)) GTEST_SKIP() << "this host has neither AMX nor what the emulator needs";
  }

  static int with_tiles(const auto& body) {
    return run_in_child([&] {
      constexpr int kRequestStatePermission = 0x1023, kTileData = 18;
      if (is_emulated(Isa::amx)) {
        emulate_instructions(GetParam());
      } else {
        ASSERT_EQ(syscall(SYS_arch_prctl, kRequestStatePermission, kTileData), 0);
      }
      body();
    });
  }
};

TEST_P(TileKernels, AgreeWithTheEmulatorOnSeveralThreadsAtOnce) {
  EXPECT_EQ(with_tiles([] {
              std::barrier start(4);
              std::array<std::jthread, 4> threads;
              for (unsigned index = 0; index < threads.size(); ++index) {
                threads[index] = std::jthread([&, index] {
                  start.arrive_and_wait();
                  for (unsigned seed = 100 * index; seed < 100 * (index + 1); ++seed) {
                    const auto [op, kernel] = kKernels[seed % kKernels.size()];
                    Problem actual(seed), expected = actual;
                    actual.run(kernel);
                    expected.emulate(op);
                    ASSERT_TRUE(actual == expected) << "seed " << seed;
                  }
                });
              }
            }),
            0);
}

TEST_P(TileKernels, KeepRegistersAndFlagsAndAreRewrittenOnlyIfAsked) {
  EXPECT_EQ(
      with_tiles([] {
        const auto code = [] {
          return read_bytes<std::array<std::uint8_t, 64>>(reinterpret_cast<void*>(diffdnn_keeps_registers));
        };
        const auto before = code();
        EXPECT_EQ(diffdnn_keeps_registers(), 1);
        EXPECT_EQ(diffdnn_keeps_registers(), 1);
        EXPECT_EQ(code() != before, is_emulated(Isa::amx) && GetParam() == Rewriting::on);
      }),
      0);
}

TEST_P(TileKernels, FaultWithTheHardwaresSignals) {
  Problem mismatched(1), too_large(1);
  mismatched.config.rows[0] = mismatched.config.rows[1] % 16 + 1;
  too_large.config.rows[0] = 17;
  EXPECT_EQ(with_tiles([&] { mismatched.run(diffdnn_tdpbssd); }), SIGILL);
  EXPECT_EQ(with_tiles([&] { too_large.run(diffdnn_tdpbssd); }), SIGSEGV);
  if (!is_emulated(Isa::amx)) return;
  EXPECT_EQ(with_tiles([&] {
              set_last_trap_handler([](int signal, const siginfo_t&, ucontext_t& context) -> bool {
                _exit(tile_fault().contains("do not match") && !is_not_emulated(signal, context) ? 7 : 1);
              });
              mismatched.run(diffdnn_tdpbssd);
            }),
            -7);
}

TEST_P(TileKernels, TouchAGuardPageOnlyIfARowReachesIt) {
  for (const int overrun : {0, 1}) {
    EXPECT_EQ(with_tiles([&] {
                auto* const page = static_cast<std::uint8_t*>(
                    mmap(nullptr, 2 * kPageSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
                mprotect(page + kPageSize, kPageSize, PROT_NONE);
                Problem problem(1);
                problem.config.row_bytes[0] = problem.config.row_bytes[7] = 12;
                const int size = 64 * (problem.config.rows[0] - 1) + 12;
                diffdnn_call_kernel(&problem.config, page + kPageSize - size + overrun, &problem.left,
                                    &problem.right, diffdnn_tdpbusd);
              }),
              overrun == 0 ? 0 : SIGSEGV);
  }
}

INSTANTIATE_TEST_SUITE_P(, TileKernels, testing::Values(Rewriting::on, Rewriting::off), [](const auto& test) {
  return test.param == Rewriting::on ? "rewritten" : "trapped";
});

TEST(TileInstruction, EncodingsThatTheHardwareRefusesAreNotDecoded) {
  const std::array<std::uint8_t, 5> tail{};
  const auto decodes = [&](std::array<std::uint8_t, 4> head) {
    return decode_tile_instruction(read_bytes<std::uint32_t>(&head), tail.data(), {}).has_value();
  };
  EXPECT_TRUE(decodes({0xe2, 0x7b, 0x4b, 0x04}));
  EXPECT_FALSE(decodes({0xe2, 0x7b, 0x4b, 0x00})) << "a load without SIB";
  EXPECT_FALSE(decodes({0x62, 0x7b, 0x4b, 0x04})) << "tile 8";
  EXPECT_FALSE(decodes({0xe2, 0x73, 0x4b, 0x04})) << "a third operand";
  EXPECT_FALSE(decodes({0xe2, 0x7f, 0x4b, 0x04})) << "VEX.L";
  EXPECT_TRUE(decodes({0xe2, 0x6a, 0x5c, 0xc1}));
  EXPECT_FALSE(decodes({0xe2, 0x6b, 0x5c, 0xc1})) << "TDPFP16PS, which came later";
}

}  // namespace
}  // namespace diffdnn

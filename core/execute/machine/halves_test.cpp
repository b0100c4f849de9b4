// Runs real AVX512-FP16 instructions: on the hardware where there is some, and through the emulator
// elsewhere. The expected values are worked out from Intel's instruction reference.
#include <gmock/gmock.h>

#include <array>
#include <csignal>

#include "core/execute/library.hpp"
#include "core/execute/machine/bytes.hpp"
#include "core/execute/machine/rewriting.hpp"
#include "core/testing/child.hpp"

namespace diffdnn {
namespace {

using Halves = std::array<std::uint16_t, 32>;
using Words = std::array<std::uint32_t, 16>;

// Gives zmm25 after `text`, which finds `source` at %[in], `mask` in k1, and all ones in zmm25.
#define DIFFDNN_RUN(Result, text, source, mask)                                           \
  [](const void* in, unsigned bits) __attribute__((target("avx512bw"))) {                 \
    Result out;                                                                           \
    asm volatile("kmovd %[bits], %%k1; vpternlogd $0xff, %%zmm25, %%zmm25, %%zmm25;" text \
                 "; vmovdqu64 %%zmm25, %[out]"                                            \
                 : [out] "=m"(out)                                                        \
                 : [in] "r"(in), [bits] "r"(bits)                                         \
                 : "memory", "rax", "k1", "k2", "xmm17", "xmm25");                        \
    return out;                                                                           \
  }(source, mask)
#define DIFFDNN_LOAD "vmovdqu64 (%[in]), %%zmm17;"

class HalfInstructions : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_run(Isa::amx)) GTEST_SKIP() << "this host has neither AMX nor what the emulator needs";
  }

  static int with_halves(const auto& body) {
    return run_in_child([&] {
      emulate_instructions();
      body();
    });
  }
};

// 1, -2, the least denormal, and infinity.
constexpr Halves kHalves{0x3c00, 0xc000, 0x0001, 0x7c00};
constexpr std::uint32_t kOne = 0x3f800000, kMinusTwo = 0xc0000000, kUntouched = 0xffffffff;

TEST_F(HalfInstructions, WideningMasksBroadcastsAndZeroesTheRest) {
  EXPECT_EQ(
      with_halves([] {
        EXPECT_EQ(DIFFDNN_RUN(Words, DIFFDNN_LOAD "vcvtph2psx %%ymm17, %%zmm25", &kHalves, 0),
                  (Words{kOne, kMinusTwo, 0x33800000, 0x7f800000}));
        EXPECT_EQ(DIFFDNN_RUN(Words, "vcvtph2psx 8(%[in]), %%xmm25%{%%k1%}", kHalves.data() - 4, 0xfff2),
                  (Words{kUntouched, kMinusTwo, kUntouched, kUntouched}));
        EXPECT_EQ(DIFFDNN_RUN(Words, "vcvtph2psx 2(%[in])%{1to16%}, %%zmm25%{%%k1%}%{z%}", &kHalves, 0b101),
                  (Words{kMinusTwo, 0, kMinusTwo}));
        EXPECT_EQ(DIFFDNN_RUN(Words, DIFFDNN_LOAD "vcvtsh2ss 2(%[in]), %%xmm17, %%xmm25", &kHalves, 0),
                  (Words{kMinusTwo, 0x7c000001}));
      }),
      0);
}

TEST_F(HalfInstructions, NarrowingAndAddingRoundAsTheyAreTold) {
  EXPECT_EQ(
      with_halves([] {
        // Half a step and one and a half steps above 1, then 65536.
        const Words floats{0x3f801000, 0x3f803000, 0x47800000};
        EXPECT_EQ(DIFFDNN_RUN(Halves, "vcvtps2phx (%[in]), %%ymm25", &floats, 0),
                  (Halves{0x3c00, 0x3c02, 0x7c00}));
        EXPECT_EQ(DIFFDNN_RUN(Halves, DIFFDNN_LOAD "vcvtps2phx %{rz-sae%}, %%zmm17, %%ymm25", &floats, 0),
                  (Halves{0x3c00, 0x3c01, 0x7bff}));
        EXPECT_EQ(DIFFDNN_RUN(Halves, DIFFDNN_LOAD "vcvtps2phx %%xmm17, %%xmm25%{%%k1%}", &floats, 0b0110),
                  (Halves{0xffff, 0x3c02, 0x7c00, 0xffff}));
        // The last is half a step of 1.
        Halves terms{0x3c00, 0x3c01};
        terms[31] = 0x1000;
        Halves sums{0x3c00, 0x3c02};
        sums[31] = 0x1400;
        EXPECT_EQ(DIFFDNN_RUN(Halves, DIFFDNN_LOAD "vaddph 62(%[in])%{1to32%}, %%zmm17, %%zmm25%{%%k1%}%{z%}",
                              &terms, 0x80000003),
                  sums);
      }),
      0);
}

TEST_F(HalfInstructions, ClassifyingAndMovingReachMaskAndGeneralRegisters) {
  EXPECT_EQ(
      with_halves([] {
        // One of each class, in the order of the immediate's bits.
        const Halves values{0x7e00, 0x0000, 0x8000, 0x7c00, 0xfc00, 0x0001, 0xbc00, 0x7c01};
        EXPECT_EQ(
            DIFFDNN_RUN(Words, "vfpclassphx $0xa5, (%[in]), %%k2; kmovd %%k2, %%eax; vmovd %%eax, %%xmm25",
                        &values, 0),
            Words{0xa5});
        EXPECT_EQ(
            DIFFDNN_RUN(Words,
                        DIFFDNN_LOAD
                        "vfpclassph $0x5a, %%zmm17, %%k2%{%%k1%}; kmovd %%k2, %%eax; vmovd %%eax, %%xmm25",
                        &values, 0x1fd),
            Words{0x158});
        EXPECT_EQ(DIFFDNN_RUN(Words, "vmovw 2(%[in]), %%xmm25", &kHalves, 0), Words{0xc000});
        EXPECT_EQ(
            DIFFDNN_RUN(Words, "mov $-1, %%rax; vmovw %%xmm25, %%eax; vmovq %%rax, %%xmm25", &kHalves, 0),
            Words{0xffff});
        Halves stored{};
        DIFFDNN_RUN(Words, "vmovw %%xmm25, 2(%[in])", &stored, 0);
        EXPECT_EQ(stored, (Halves{0, 0xffff}));
      }),
      0);
}

TEST_F(HalfInstructions, OnlyActiveLanesTouchAGuardPage) {
  for (const unsigned mask : {0b011, 0b111}) {
    EXPECT_EQ(with_halves([&] {
                auto* const page = static_cast<std::uint8_t*>(
                    mmap(nullptr, 2 * kPageSize, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
                mprotect(page + kPageSize, kPageSize, PROT_NONE);
                DIFFDNN_RUN(Words, "vcvtph2psx (%[in]), %%zmm25%{%%k1%}", page + kPageSize - 4, mask);
              }),
              mask == 0b011 ? 0 : SIGSEGV);
  }
}

}  // namespace
}  // namespace diffdnn

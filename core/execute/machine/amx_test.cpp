// The library's own AMX kernels, checked like any others: on the hardware where there is some, and emulated
// elsewhere.
#include <gmock/gmock.h>

#include "core/batch/line.hpp"
#include "core/check/checker.hpp"
#include "core/execute/machine/coverage.hpp"
#include "core/testing/planted.hpp"

namespace diffdnn {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;

class AmxKernels : public testing::Test {
 protected:
  void SetUp() override {
    if (!can_run(Isa::amx)) GTEST_SKIP() << "this host has neither AMX nor what the emulator needs";
  }

  static Result check(Checker& checker, const std::string& arguments, int threads = 1) {
    return checker.check(parse_line(fmt::format(
        "ONEDNN_MAX_CPU_ISA=AVX512_CORE_AMX OMP_NUM_THREADS={} benchdnn {}", threads, arguments)));
  }

  static auto passes_on(const std::string& impl) {
    return AllOf(Field(&Result::verdict, Verdict::pass),
                 Field(&Result::checks, Contains(AllOf(Field(&Check::impl, HasSubstr(impl)),
                                                       Field(&Check::verdict, Verdict::pass)))));
  }
};

TEST_F(AmxKernels, DeconvolutionPassesWithChannelTailsAndEveryBiasType) {
  Checker checker;
  const std::string int8 = "--dt=u8:s8:f32 --attr-scales=src:common:0.5+wei:per_oc+dst:common:2 --bia-dt=";
  const std::string bf16 = "--dt=bf16 --bia-dt=";
  for (const std::string& types :
       {int8 + "undef", int8 + "f32", int8 + "s32", int8 + "s8", int8 + "u8", bf16 + "f32", bf16 + "bf16"}) {
    for (const char* guard : {"after", "before"}) {
      EXPECT_THAT(check(checker, fmt::format("--deconv --impl=amx --dir=FWD_I --stag=axb --dtag=axb {} "
                                             "mb2ic33oc19ih7oh9kh3ph0 # guard={}",
                                             types, guard)),
                  passes_on("jit_deconvolution"))
          << types << ' ' << guard;
    }
  }
}

TEST_F(AmxKernels, EachDriverPassesInEachDirectionOnSeveralThreadsUnderCoverage) {
  Coverage coverage;
  Checker checker({.coverage = &coverage});
  for (const char* direction : {"FWD_I", "BWD_D", "BWD_W"}) {
    for (const auto& [driver, problem] : {std::pair{"conv", "mb2ic64oc48ih6kh3ph1"},
                                          {"deconv", "mb2ic64oc48ih6kh3ph1"},
                                          {"ip", "mb40ic70oc50"}}) {
      EXPECT_THAT(
          check(checker,
                fmt::format("--{} --impl=amx --dt=bf16 --dir={} {} # data=wide", driver, direction, problem),
                3),
          passes_on("amx"))
          << driver << ' ' << direction;
    }
  }
  coverage.take_new();
  EXPECT_THAT(check(checker, "--matmul --impl=amx --dt=s8:s8:s32 40x70:70x50", 3), passes_on("amx"));
  EXPECT_FALSE(coverage.take_new().empty());
}

TEST_F(AmxKernels, F16AndF8KernelsRunToo) {
  Checker checker;
  EXPECT_THAT(check(checker, "--matmul --impl=brg --dt=f16 5x33:33x19 # data=wide"), passes_on("brg_matmul"));
  EXPECT_THAT(check(checker, "--reorder --sdt=f32 --ddt=f8_e4m3 --stag=ab --dtag=ba 16x24 # data=wide"),
              passes_on("jit"));
}

TEST_F(AmxKernels, AFaultInOneIsCaught) {
  for (const auto& [effect, kind] :
       {std::pair{"one-step", Kind::wrong_result}, {"over-read", Kind::stray_read}}) {
    Checker checker(plant(fmt::format("{} uncapped kind=matmul", effect)));
    const Result result = check(checker, "--matmul --impl=amx --dt=bf16 40x70:70x50");
    ASSERT_EQ(result.verdict, Verdict::fail) << effect << ": " << result.reason;
    EXPECT_EQ(result.first_failure()->kind, kind);
  }
}

}  // namespace
}  // namespace diffdnn

// Each kind of fault is found among drawn cases, named, and shrunk to one line whichever case found it.
#include <gtest/gtest.h>

#include "core/batch/line.hpp"
#include "core/findings/triage.hpp"
#include "core/generate/generate.hpp"
#include "core/testing/planted.hpp"

namespace diffdnn {
namespace {

struct Planting {
  std::string name;
  // One kernel family, a size threshold, and two more knobs.
  std::string fault;
  Kind kind;
  std::string reason;
  std::string minimum;
};

const std::vector<Planting> kPlantings{
    {"wrong_element", "wrong-element impl=brgconv_1x1:avx2 src.0>=2 bias.type=f32 threads>=2",
     Kind::wrong_result, "dst[0,0,0] is",
     "OMP_NUM_THREADS=2 benchdnn --conv --dir=FWD_I --bia-dt=f32 mb2ic1oc1_iw1kw1"},
    {"over_read", "over-read impl~brg src.0>=3 src.rank>=3 bias.type=f32", Kind::stray_read,
     "read 0 bytes past src", "--matmul --bia-dt=f32 --bia_mask=0 3x1x1:3x1x1"},
    {"over_write", "over-write impl~jit dst.0>=5 dst.type=u8 post-op.eltwise>=1", Kind::stray_write,
     "write 0 bytes past dst", "--binary --ddt=u8 --attr-post-ops=relu 5:5"},
    {"crash", "crash impl~brg src.1>=9 prop=backward_weights threads>=2", Kind::crash, "SIGABRT",
     "OMP_NUM_THREADS=2 benchdnn --ip --dir=BWD_W mb1ic9oc1"},
    {"error", "error impl=jit:avx2 src.1>=9 prop~forward user-scratchpad=1", Kind::error,
     "execution gives runtime_error", "--pool --dir=FWD_I --attr-scratchpad=user mb1ic9_iw1kw1"},
    {"hang", "hang impl~jit src.0>=3 in-place=1 user-scratchpad=1", Kind::hang, "every thread is blocked",
     "--softmax --dir=FWD_I --axis=0 --inplace=true --attr-scratchpad=user 3"},
};

class EveryFailingCase : public testing::TestWithParam<std::size_t> {};

TEST_P(EveryFailingCase, shrinks_to_the_same_finding) {
  constexpr int kCases = 3;
  constexpr int kMostDraws = 20000;
  // Enough for any case that does not hang.
  const CheckOptions impatient{.stop_at_failure = true, .patience = 0.03};
  const Planting& planting = kPlantings[GetParam()];
  const Case minimum = parse_line(planting.minimum);
  Checker control(plant("none"));
  Checker faulty(plant(planting.fault));
  const Space space{.primitives = {minimum.primitive}, .threads = {1, 2}, .large_share = 0};
  Random random(1);
  int found = 0;
  // Each confirmation of a hang waits out the whole time limit.
  const int wanted = planting.kind == Kind::hang ? 1 : kCases;
  for (int draw = 0; draw < kMostDraws && found < wanted; ++draw) {
    const Case c = draw_case(space, random);
    const Result result = faulty.check(c, impatient);
    if (result.verdict != Verdict::fail || control.check(c, impatient).verdict != Verdict::pass) continue;
    ++found;
    SCOPED_TRACE(print_line(c));
    Findings findings;
    const auto indexes =
        Triage(faulty, findings, {.limit = std::chrono::minutes(2)}).examine(c, *result.first_failure());
    ASSERT_FALSE(indexes.empty());
    const Finding& finding = findings[indexes.front()];
    EXPECT_EQ(print_line(finding.minimal), print_line(minimum));
    EXPECT_EQ(finding.check.kind, planting.kind);
    EXPECT_TRUE(finding.check.reason.starts_with(planting.reason)) << finding.check.reason;
    EXPECT_EQ(finding.confirmations, finding.attempts);
    EXPECT_TRUE(has_trigger(c, finding.trigger)) << describe(finding.trigger);
  }
  EXPECT_EQ(found, wanted);
}

INSTANTIATE_TEST_SUITE_P(Planted, EveryFailingCase, testing::Range<std::size_t>(0, kPlantings.size()),
                         [](const auto& test) { return kPlantings[test.param].name; });

}  // namespace
}  // namespace diffdnn

// Shrinking, triggers and grouping, on bugs that are plain predicates: no library runs here.
#include <gmock/gmock.h>

#include "core/batch/line.hpp"
#include "core/findings/finding.hpp"
#include "core/findings/trigger.hpp"
#include "core/generate/generate.hpp"
#include "core/shrink/shrink.hpp"

namespace diffdnn {
namespace {

// An int8 dst, a sum post-op, and more than 16 output channels with a tail.
bool has_tail_bug(const Case& c) {
  const Dim channels = c.geometry.out_channels / std::max<Dim>(c.geometry.groups, 1);
  return c.primitive->name == "conv" && is_int8(c.operands[2].type) &&
         c.attributes.find(PostOpKind::sum) != nullptr && channels > 16 && channels % 16 != 0;
}

Finding finding_of(const std::string& line, const std::string& impl, const Facts& facts) {
  const Case c = parse_line(line);
  return {.id = line + impl,
          .minimal = c,
          .check = {.impl = impl},
          .trigger = {std::string(c.primitive->name), {kernel_family(impl)}, facts},
          .hits = 1};
}

TEST(Shrinking, EndsAtOneLineFromAnyFailingCase) {
  Random random(1);
  for (int found = 0; found < 30;) {
    const Case c = draw_case({.primitives = {&find_primitive("conv")}, .threads = {1, 3}}, random);
    if (!has_tail_bug(c)) continue;
    ++found;
    EXPECT_EQ(shrink(c, has_tail_bug).back(),
              parse_line("--conv --dir=FWD_I --dt=u8:s8:s8 --attr-post-ops=sum mb1ic1oc17_iw1kw1"))
        << print_line(c);
  }
}

TEST(Triggers, NameWhatTheBugNeedsAndNothingElse) {
  const Case c = parse_line("--conv --dt=s8:s8:u8 --attr-post-ops=relu+sum:2 mb2ic5oc35_ih9kh3ph1");
  const Lesson lesson = learn_trigger(shrink(c, has_tail_bug), [](const Case& probe) {
    return has_tail_bug(probe) ? Outcome::fails : Outcome::passes;
  });
  const Trigger trigger{"conv", {}, lesson.facts};
  EXPECT_THAT(lesson.facts, testing::IsSupersetOf({"sum post-op", "oc > 16"}));
  EXPECT_TRUE(has_trigger(c, trigger)) << describe(trigger);
  for (const Case& passing : lesson.passing_cases) EXPECT_FALSE(has_trigger(passing, trigger));
}

TEST(Triggers, TakeAKernelThatIsGoneForNoEvidence) {
  const Case c = parse_line("--matmul --attr-post-ops=relu 5x3:3x2");
  const Lesson lesson = learn_trigger({&c, 1}, [](const Case&) { return Outcome::gone; });
  EXPECT_THAT(lesson.facts, testing::ElementsAre("eltwise post-op", "relu post-op"));
  EXPECT_THAT(lesson.passing_cases, testing::IsEmpty());
}

TEST(Grouping, JoinsOneFamilyAcrossIsasAndPartsOtherFeatures) {
  Findings findings;
  const Facts sum{"sum post-op"};
  EXPECT_EQ(findings.merge(finding_of("--conv --attr-post-ops=sum ic1oc9iw1kw1", "jit:avx2", sum)), 0);
  EXPECT_EQ(findings.merge(finding_of("--conv --attr-post-ops=sum ic1oc17iw1kw1", "jit:avx512_core", sum)),
            0);
  EXPECT_EQ(findings.merge(finding_of("--conv ic1oc1iw3kw2dw1", "jit:avx2", {"dilation"})), 1);
  EXPECT_EQ(findings.merge(finding_of("--conv --attr-post-ops=sum ic4oc2iw1kw1", "gemm:jit", sum)), 2);
  EXPECT_EQ(findings[0].hits, 2);

  EXPECT_EQ(findings.match(parse_line("--conv --attr-post-ops=relu+sum ic8oc8ih5kh3"), "jit:sse41"), 0);
  EXPECT_EQ(findings.match(parse_line("--conv --attr-post-ops=relu ic8oc8ih5kh3"), "jit:sse41"),
            std::nullopt);
}

TEST(Grouping, MatchesFailuresOfEachDriverThatWasJoined) {
  const Facts facts{"comparison post-op", "varying post-op operand"};
  Findings findings;
  findings.merge(finding_of("--binary --attr-post-ops=ge:f32:1 3:3", "jit:uni", facts));
  const Case later = parse_line("--matmul --attr-post-ops=lt:f32:2 4x2:2x5");
  EXPECT_EQ(findings.match(later, "brg_matmul:avx2"), std::nullopt);
  findings.merge(finding_of("--matmul --attr-post-ops=ge:f32:2 1x1:1x3", "brg_matmul:avx2", facts));
  EXPECT_EQ(findings.match(later, "brg_matmul:avx2"), 0);
}

TEST(Grouping, JoinsAPostOpBugAcrossDrivers) {
  const Facts facts{"comparison post-op", "varying post-op operand"};
  EXPECT_TRUE(same_bug(finding_of("--matmul --attr-post-ops=ge:f32:2 1x1:1x3", "brg_matmul:avx2", facts),
                       finding_of("--binary --attr-post-ops=ge:f32:1 3:3", "jit:uni", facts)));
}

}  // namespace
}  // namespace diffdnn

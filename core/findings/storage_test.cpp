// Findings as they are stored, compared and put into words. Nothing here runs the library.
#include <gmock/gmock.h>

#include "core/batch/line.hpp"
#include "core/findings/benchdnn.hpp"
#include "core/findings/bug_report.hpp"
#include "core/findings/change.hpp"
#include "core/findings/json.hpp"
#include "core/findings/known_bug.hpp"

namespace diffdnn {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Finding example() {
  return {.id = "matmul-gemm-123abc",
          .minimal = parse_line("ONEDNN_MAX_CPU_ISA=AVX2 --matmul 2x3:3x4 # seed=7"),
          .check = {.impl = "gemm:jit:f32",
                    .position = 1,
                    .verdict = Verdict::fail,
                    .reason = "dst[1,0] is nan",
                    .mismatch = Mismatch{"dst", DNNL_ARG_DST, {2, 4}, 0, 3, {4, 6, 7}, NAN, {1, 2}}},
          .original = parse_line("--matmul 9x3:3x4"),
          .trigger = {"matmul", {"gemm:jit"}, {"m >= 2", "src is f32"}},
          .hits = 5,
          .culprit = parse_line("--matmul --dt=bf16 1x1:1x1"),
          .dispatched_on = {Isa::native, Isa::avx2},
          .filter = {{"gemm:jit"}},
          .passing_cases = {parse_line("--matmul 1x3:3x4")}};
}

TEST(Sighting, SurvivesItsJson) {
  const std::string text = print_sighting({example(), {"lib.so", "3.13.4", "abc", "OpenMP"}});
  EXPECT_EQ(print_sighting(parse_sighting(text)), text);
  EXPECT_EQ(parse_sighting(text).finding.minimal, example().minimal);
}

TEST(Sighting, AnIdCannotLeaveItsFolder) {
  Finding finding = example();
  finding.id = "../x";
  EXPECT_THAT([&] { parse_sighting(print_sighting({finding})); },
              ThrowsMessage<InputError>(HasSubstr("not an id")));
}

TEST(Sighting, BenchdnnRunsTheCulpritFirst) {
  EXPECT_EQ(
      benchdnn_command({.finding = example(), .benchdnn = Replayed::fails_on_dirty_heap}),
      "ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=1 MALLOC_PERTURB_=165 benchdnn --matmul --fast-ref=false "
      "--dt=bf16 1x1:1x1 --reset --impl=gemm:jit 2x3:3x4 # seed=7");
}

TEST(Report, LocatesTheWrongElements) {
  EXPECT_EQ(locate(*example().check.mismatch), "dim 0, of 2: 1\ndim 1, of 4: 0, 2-3");
}

TEST(KnownBug, SurvivesItsText) {
  const std::string text =
      print_known_bug({example(), "Two\nlines.", "a link", {"3.11.1"}, {"3.13.4"}, this_host()});
  const KnownBug bug = parse_known_bug("\xef\xbb\xbf" + text, "bugs/name.txt");
  EXPECT_EQ(print_known_bug(bug), text);
  EXPECT_EQ(bug.finding.id, "name");
  EXPECT_EQ(bug.finding.trigger, example().trigger);
  EXPECT_EQ(bug.note, "Two lines.");
}

TEST(KnownBug, ErrorsGiveTheLine) {
  const std::vector<std::pair<std::string, std::string>> texts_and_messages{
      {"format: 2", "a.txt:1: format 2 is unknown"},
      {"format: 1\n\nfails on: latest", "a.txt:3: "},
      {"note: a\nnote: b", "a.txt:2: 'note' is given twice"},
      {"format: 1", "without a 'line:' line"}};
  for (const auto& [text, message] : texts_and_messages)
    EXPECT_THAT([&] { parse_known_bug(text, "a.txt"); }, ThrowsMessage<InputError>(HasSubstr(message)));
}

TEST(KnownBug, AFixHoldsForLaterReleases) {
  KnownBug bug{.fails_on = {"3.9.1"}, .fixed_on = {"3.11.1"}};
  EXPECT_FALSE(is_recorded_fixed(bug, "3.10.0"));
  EXPECT_TRUE(is_recorded_fixed(bug, "3.11.1"));
  EXPECT_TRUE(is_recorded_fixed(bug, "3.14.0"));
  record(bug, "3.13.4", true);
  EXPECT_FALSE(is_recorded_fixed(bug, "3.14.0"));
}

TEST(Change, AKernelThatIsGoneIsNotAFix) {
  const auto result = [](Verdict verdict, const char* impl) {
    return Result{.verdict = verdict, .checks = {{.impl = impl, .verdict = verdict}}};
  };
  const Result failed = result(Verdict::fail, "jit:avx2");
  const Result passed = result(Verdict::pass, "jit:avx2");
  EXPECT_EQ(change_between(failed, passed), Change::fixed);
  EXPECT_EQ(change_between(failed, result(Verdict::pass, "ref:any")), Change::fell_back_to_ref);
  EXPECT_EQ(change_between(failed, {}), Change::now_unsupported);
  EXPECT_EQ(change_between({}, passed), Change::now_supported);
  EXPECT_EQ(change_between({}, failed), Change::newly_fails);
  EXPECT_EQ(change_between(failed, {.verdict = Verdict::skipped}), Change::none);
}

}  // namespace
}  // namespace diffdnn

// `run`, `gen` and `info`, through the real program.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "core/support/files.hpp"
#include "core/support/locations.hpp"
#include "core/testing/planted.hpp"
#include "core/testing/program.hpp"

namespace diffdnn {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;

const std::string kSmall = "ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=1 benchdnn --matmul 2x3:3x4";
const std::string kLarge = "ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=1 benchdnn --matmul 8x3:3x4";
const std::string kUnsupported = "--conv --alg=wino ic4ih5oc4kh3";
const std::string kSkipped = "--matmul --attr-dropout=0.5 2x3:3x4";

// It spoils kLarge, and not kSmall.
std::string faulty(const std::string& effect = "wrong-element") {
  return plant(effect + " kind=matmul src.0>=5").path;
}

TEST(RunCommand, TakesBenchdnnsArgumentsOrWholeLines) {
  EXPECT_THAT(
      run_diffdnn({"run", "--matmul", "--dt=f32", "2x3:3x4"}),
      exits(0, AllOf(StartsWith("pass: OMP_NUM_THREADS=1 benchdnn --matmul 2x3:3x4"), HasSubstr("1 pass"))));
  EXPECT_THAT(run_diffdnn({"run", "--matmul 2x3:3x4", kSmall}), exits(0, HasSubstr("2 pass")));
  EXPECT_THAT(run_diffdnn({"run", "-v1", "--mode=C", "--matmul", "2x3:3x4", "--quiet"}),
              exits(0, StartsWith("oneDNN ")));
}

TEST(RunCommand, NamesTheKernelAndTheWrongElement) {
  EXPECT_THAT(
      run_diffdnn({"run", "--lib", faulty(), "-"}, kSmall + '\n' + kLarge),
      exits(1, AllOf(HasSubstr("fail: " + kLarge), HasSubstr("avx2 fails, wrong-result: dst[0,0] is "),
                     HasSubstr("1 pass, 1 fail"))));
}

TEST(RunCommand, GoesOnAfterACrash) {
  EXPECT_THAT(run_diffdnn({"run", "--lib", faulty("crash"), kLarge, kSmall}),
              exits(1, AllOf(HasSubstr("fails, crash: "), HasSubstr("pass: " + kSmall))));
}

TEST(RunCommand, AFailureOutranksBadInputWhichOutranksAnEmptyTest) {
  const std::string bad = "--matmul --dt=fp32 2x3:3x4";
  EXPECT_EQ(run_diffdnn({"run", "--lib", faulty(), bad, kLarge}).status, 1);
  EXPECT_THAT(run_diffdnn({"run", "-"}, kSmall + '\n' + bad + '\n' + kLarge),
              exits(2, HasSubstr("2 pass"), HasSubstr("stdin:2: column 10: --dt=fp32: unknown data type")));
  EXPECT_EQ(run_diffdnn({"run", bad, kSkipped}).status, 2);
  EXPECT_THAT(run_diffdnn({"run", kUnsupported, kSkipped}),
              exits(125, HasSubstr("1 unsupported, 1 skipped")));
  EXPECT_THAT(run_diffdnn({"run", "-"}), exits(125, HasSubstr("no cases")));
}

TEST(RunCommand, APrimitiveWithoutADriverIsNoError) {
  EXPECT_THAT(run_diffdnn({"run", kSmall, "-"},
                          "onednn_verbose,v1,primitive,exec,cpu,rnn,ref,forward_inference,,,,l1t1,0.1\n"),
              exits(0, HasSubstr("1 pass"), HasSubstr("no driver for 'rnn'")));
}

TEST(RunCommand, ChecksALoggedLayoutThatHasNoPublicTag) {
  EXPECT_THAT(
      run_diffdnn({"run", "-"},
                  "onednn_verbose,v1,primitive,exec,cpu,reorder,jit:uni,undef,src:f32::blocked:abcde::f0 "
                  "dst:f32:p:blocked:debcA16a::f0,,,24x1x1x3x3,0.1\n"),
      exits(0, HasSubstr("1 pass")));
}

TEST(RunCommand, JsonHasAnObjectForEachCaseAndLibrary) {
  const std::string real = default_library();
  const auto lines =
      lines_of(run_diffdnn({"run", "--json", "--lib", real, "--lib", faulty(), kLarge, kSkipped}).out);
  ASSERT_THAT(lines, SizeIs(4));
  const auto passed = nlohmann::json::parse(lines[0]);
  const auto failed = nlohmann::json::parse(lines[1]);
  EXPECT_EQ(passed["lib"], real);
  EXPECT_EQ(passed["verdict"], "pass");
  EXPECT_GT(passed["impls"].size(), 1);
  EXPECT_EQ(failed["line"], kLarge);
  EXPECT_EQ(failed["verdict"], "fail");
  EXPECT_EQ(failed["impls"][0]["name"], passed["impls"][0]["name"]);
  EXPECT_EQ(failed["impls"][0]["kind"], "wrong-result");
  EXPECT_THAT(lines[3], AllOf(HasSubstr(R"("verdict":"skipped")"), HasSubstr("dropout")));
  EXPECT_EQ(nlohmann::json::parse(run_diffdnn({"run", "--json", "--first-impl", kLarge}).out)["impls"].size(),
            1);
}

TEST(RunCommand, TwoLibrariesFailOnlyOnWhatIsNew) {
  const std::string real = default_library();
  EXPECT_THAT(run_diffdnn({"run", "--lib", real, "--lib", faulty(), kSmall, kLarge}),
              exits(1, AllOf(StartsWith("newly fails: " + kLarge), HasSubstr("1 newly fails, 1 unchanged"))));
  EXPECT_THAT(run_diffdnn({"run", "--lib", faulty(), "--lib", real, kLarge}),
              exits(0, StartsWith("fixed: ")));
  EXPECT_THAT(run_diffdnn({"run", "--lib", faulty(), "--lib", faulty(), kLarge}),
              exits(0, StartsWith("still fails: ")));
}

TEST(RunCommand, JUnitCountsAndEscapes) {
  const ScratchFolder folder;
  run_diffdnn({"run", "--lib", faulty(), "--junit", folder / "ci/out.xml", kLarge, kSkipped,
               "--matmul --skip-impl='<&>' 2x3:3x4"});
  EXPECT_THAT(
      read_file(folder / "ci/out.xml"),
      AllOf(HasSubstr(R"(tests="3" failures="1" errors="0" skipped="1")"), HasSubstr("<failure message="),
            HasSubstr("&#60;&#38;&#62;"), testing::EndsWith("</testsuites>\n")));
  EXPECT_THAT(run_diffdnn({"run", "--junit", folder.path(), kSmall}), exits(2, "", HasSubstr("--junit")));
}

TEST(RunCommand, ListsWithoutALibraryAndInheritsTheEnvironment) {
  const auto result =
      run_diffdnn({"run", "--list", "--lib", "absent", "--matmul", "--dt=f32,bf16", "2x3:3x4"}, {},
                  {"OMP_NUM_THREADS=3", "ONEDNN_MAX_CPU_ISA=avx2"});
  EXPECT_THAT(lines_of(result.out),
              ElementsAre("ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=3 benchdnn --matmul 2x3:3x4",
                          "ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=3 benchdnn --matmul --dt=bf16 2x3:3x4"));
}

TEST(Program, RefusesBadUsage) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> uses{
      {{}, "SUBCOMMANDS"},
      {{"rnu"}, "rnu"},
      {{"run"}, "no cases"},
      {{"run", "--jsno", "cases.txt"}, "'--jsno'"},
      {{"run", "absent.txt"}, "absent.txt: cannot open"},
      {{"run", "--list", "--json", kSmall}, "excludes"},
      {{"shrink", "--corpus", "absent", kSmall}, "no such corpus"},
      {{"gen", "--count", "-1"}, "--count"},
      {{"gen", "--driver", "matmull"}, "did you mean 'matmul'"},
      {{"gen", "--threads", "0"}, "thread count"},
      {{"corpus"}, "export"},
      {{"corpus", "add", "absent"}, "no finding here"},
  };
  for (const auto& [arguments, cause] : uses) {
    const ProcessResult result = run_diffdnn(arguments);
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
}

TEST(Program, AnUnloadableLibraryMeansUntested) {
  const ScratchFolder folder;
  write_file(folder / "libdnnl.so", "not a library");
  EXPECT_THAT(run_diffdnn({"run", "--lib", folder.path(), kSmall}), exits(125, "", HasSubstr("libdnnl.so")));
  EXPECT_THAT(run_diffdnn({"info", "--lib", folder / "absent"}), exits(125, "", HasSubstr("absent")));
}

TEST(GenCommand, PrintsDistinctLinesThatTheSeedDecides) {
  const std::string lines = run_diffdnn({"gen", "--count", "300", "--seed", "5"}).out;
  EXPECT_THAT(lines_of(lines) | std::ranges::to<std::set>(), SizeIs(300));
  EXPECT_EQ(run_diffdnn({"gen", "--count", "300", "--seed", "5"}).out, lines);
  EXPECT_NE(run_diffdnn({"gen", "--count", "300", "--seed", "6"}).out, lines);
  EXPECT_THAT(run_diffdnn({"run", "--list", "-"}, lines), exits(0, lines));
  EXPECT_THAT(
      lines_of(run_diffdnn({"gen", "--driver", "ip", "--isa", "avx2", "--threads", "3"}).out),
      AllOf(SizeIs(100), Each(StartsWith("ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=3 benchdnn --ip "))));
}

TEST(InfoCommand, ShowsTheLibraryAndTheIsas) {
  EXPECT_THAT(run_diffdnn({"info"}),
              exits(0, AllOf(HasSubstr("libdnnl.so"), HasSubstr("version    3."), HasSubstr("native"),
                             HasSubstr("matmul"), Not(HasSubstr("()")))));
}

}  // namespace
}  // namespace diffdnn

// Compiles reproducers against the real library, and runs them with and without a planted fault.
#include "core/findings/reproducer.hpp"

#include <gmock/gmock.h>

#include "core/batch/line.hpp"
#include "core/check/checker.hpp"
#include "core/support/files.hpp"
#include "core/testing/planted.hpp"
#include "core/testing/program.hpp"

namespace diffdnn {
namespace {

using testing::HasSubstr;

class Reproducer : public testing::Test {
 protected:
  // As if the first implementation that the line reaches gave a wrong result.
  static Finding finding_for(const std::string& line) {
    Finding finding{.id = "example", .minimal = parse_line("ONEDNN_MAX_CPU_ISA=AVX2 " + line)};
    finding.check = Checker().check(finding.minimal, {.first_only = true}).checks.at(0);
    finding.check.mismatch.emplace();
    return finding;
  }
  void compile(const Finding& finding) {
    write_file(folder / "reproducer.cpp", print_reproducer({finding}));
    const std::string libraries = default_library().parent_path();
    ASSERT_THAT(run_process({DIFFDNN_COMPILER, "-std=c++17", "-Wall", "-Werror", folder / "reproducer.cpp",
                             "-o", folder / "reproducer", "-I", DIFFDNN_ONEDNN_INCLUDE, "-L" + libraries,
                             "-Wl,-rpath," + libraries, "-ldnnl", "-ldl", "-pthread"}),
                exits(0, "", ""));
  }
  ProcessResult run(const std::string& fault) const {
    return run_process(
        {"env", "LD_PRELOAD=" + plant(fault + " uncapped").path.string(), folder / "reproducer"});
  }

  ScratchFolder folder;
};

TEST_F(Reproducer, FailsOnEachKindOfFaultAndPassesWithout) {
  compile(
      finding_for("--conv --dir=FWD_I --dt=s8:s8:u8 --attr-scales=wei:per_oc --attr-zero-points=src:common:2 "
                  "--attr-post-ops=sum+add:s8:2 mb1ic5oc7ih4kh3ph1"));
  EXPECT_THAT(run("none"), exits(0, HasSubstr("passed")));
  const std::vector<std::pair<std::string, std::string>> faults_and_messages{
      {"one-step", "expected"}, {"over-read", "access to byte 80 of src"},
      {"over-write", "of dst"}, {"changed-input", "of src, which is an input"},
      {"crash", "FAILED"},      {"error", "from dnnl_primitive_execute"}};
  for (const auto& [fault, message] : faults_and_messages)
    EXPECT_THAT(run(fault + " kind=convolution"), exits(1, HasSubstr(message))) << fault;
}

TEST_F(Reproducer, ChecksPaddingAndRunsTheCulpritFirst) {
  Finding finding =
      finding_for("OMP_NUM_THREADS=2 --binary --stag=aBx8b:aBx8b 2x3x2:2x3x2 # data=wide runs=2");
  finding.culprit = parse_line("--matmul --runtime_dims_masks=1:0 --stag=ab --wtag=ba --dtag=ab 2x3:3x4");
  compile(finding);
  EXPECT_EQ(run("none").status, 0);
  EXPECT_THAT(run("dirty-padding kind=binary"), exits(1, HasSubstr("padding")));
  EXPECT_THAT(run("corruption kind=matmul"), exits(1, HasSubstr("expected")));
  EXPECT_EQ(run("wrong-element kind=binary execution=2").status, 1);
}

TEST_F(Reproducer, SaysWhenTheKernelIsNotOffered) {
  Finding finding = finding_for("--matmul 2x3:3x4");
  finding.check.impl = "absent\"\n:kernel";
  compile(finding);
  EXPECT_THAT(run("none"), exits(125, HasSubstr("does not offer absent")));
}

}  // namespace
}  // namespace diffdnn

// diffdnn-properties, as a user runs it.
#include "core/testing/program.hpp"

#include <gmock/gmock.h>

#include "core/support/files.hpp"
#include "core/support/locations.hpp"
#include "core/testing/planted.hpp"

namespace diffdnn {
namespace {

using testing::_;
using testing::AllOf;
using testing::HasSubstr;

// A property that the eltwise kernel breaks only with a planted fault.
const std::vector<std::string> kTwice{"--gtest_filter=Reuse.same_bits_twice", "--driver=eltwise",
                                      "--threads=1", "--isa=native", "--large=0"};

ProcessResult run_properties_program(std::vector<std::string> arguments,
                                     const std::string& parameters = "seed=1 max_success=20") {
  arguments.insert(arguments.begin(),
                   {"env", "RC_PARAMS=" + parameters, program_folder() / "diffdnn-properties"});
  return run_process(arguments);
}

ProcessResult run_planted(const std::string& fault, std::vector<std::string> arguments,
                          const std::string& corpus = "none") {
  arguments.append_range(kTwice);
  arguments.insert(arguments.end(), {"--lib", plant(fault).path, "--corpus", corpus});
  return run_properties_program(arguments);
}

TEST(PropertiesProgram, obeys_the_flags_of_googletest_and_rapidcheck) {
  const ScratchFolder folder;
  EXPECT_THAT(run_planted("none", {"--gtest_output=xml:" + (folder / "out.xml")}),
              exits(0, AllOf(HasSubstr("Held for 20 cases"), HasSubstr("[  PASSED  ] 1 test."))));
  EXPECT_THAT(read_file(folder / "out.xml"), HasSubstr(R"(<property name="held" value="20"/>)"));
  EXPECT_THAT(run_properties_program({"--gtest_list_tests"}),
              exits(0, AllOf(HasSubstr("Reference."), HasSubstr("  shuffle"), HasSubstr("  split_groups"))));
}

TEST(PropertiesProgram, takes_a_crash_for_a_counterexample_and_prints_a_command_that_replays_it) {
  const ProcessResult result = run_planted("crash impl=jit:avx2 src.0>=3", {});
  ASSERT_THAT(result,
              exits(1, AllOf(HasSubstr("At fault is jit:avx2: SIGABRT"), HasSubstr("--eltwise 3'\n"))));
  const auto lines = lines_of(result.out);
  const std::string replay = *std::next(std::ranges::find(lines, "Replay:"));
  EXPECT_THAT(run_process({"sh", "-c", replay}), exits(1, HasSubstr("SIGABRT")));
  plant("none");
  EXPECT_THAT(run_process({"sh", "-c", replay}), exits(0, HasSubstr("Held for 1 cases")));
}

TEST(PropertiesProgram, steps_over_known_bugs_and_counts_them) {
  const ScratchFolder folder;
  const std::string fault = "crash impl=jit:avx2 in-place=1";
  const std::string corpus = folder / "corpus";
  std::filesystem::create_directory(corpus);
  ASSERT_THAT(run_diffdnn({"shrink", "--lib", plant(fault).path, "--corpus", "none", "--out", folder / "out",
                           "--eltwise", "--inplace=true", "3"}),
              exits(1, _));
  const std::filesystem::directory_iterator finding(folder / "out/findings");
  ASSERT_THAT(run_diffdnn({"corpus", "add", "--corpus", corpus, finding->path()}), exits(0, _));

  const std::string id = finding->path().filename();
  const std::vector<std::string> line{"--line", "--eltwise --inplace=true 5x7"};
  EXPECT_THAT(run_planted(fault, line), exits(1, HasSubstr("SIGABRT")));
  EXPECT_THAT(run_planted(fault, line, corpus),
              exits(125, HasSubstr("Stepped over 1 with the known bug " + id)));
  EXPECT_THAT(run_planted(fault, {}, corpus), exits(0, HasSubstr("Held for 20 cases")));
  EXPECT_THAT(run_planted("crash impl=jit:avx2 in-place=0", {}, corpus), exits(1, HasSubstr("SIGABRT")));
}

TEST(PropertiesProgram, names_the_cause_of_bad_input) {
  EXPECT_THAT(run_properties_program({"--driver=cnov"}), exits(2, _, HasSubstr("cnov")));
  EXPECT_THAT(run_properties_program({"--line", "--conv --dt=fp32 ic1oc1iw1kw1"}),
              exits(2, _, HasSubstr("fp32")));
  EXPECT_THAT(run_properties_program({"--bogus"}), exits(2, _, HasSubstr("--bogus")));
  EXPECT_THAT(run_properties_program({}, "max_success=many"), exits(2, _, HasSubstr("RC_PARAMS")));
  EXPECT_THAT(run_properties_program({"--lib", "/nowhere"}), exits(125, _, HasSubstr("/nowhere")));
  EXPECT_THAT(run_properties_program({"--gtest_filter=Nothing.*"}), exits(125, _));
}

}  // namespace
}  // namespace diffdnn

// The life of a finding through the real program: `shrink`, its folder, `corpus add` and `replay`.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/findings/corpus.hpp"
#include "core/findings/folder.hpp"
#include "core/support/files.hpp"
#include "core/testing/planted.hpp"
#include "core/testing/program.hpp"

namespace diffdnn {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

const std::string kFailing =
    "ONEDNN_MAX_CPU_ISA=AVX2 benchdnn --matmul --bia-dt=f32 --attr-post-ops=relu 9x7:7x6";

class Shrunk : public testing::Test {
 protected:
  ProcessResult shrink(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"shrink", "--first-impl", "--lib", library});
    return run_diffdnn(arguments);
  }
  // Returns the finding's folder.
  fs::path find() const {
    EXPECT_EQ(shrink({"--corpus", "none", "--out", folder / "out", kFailing}).status, 1);
    return *fs::directory_iterator(folder / "out/findings");
  }
  KnownBug keep() const {
    EXPECT_THAT(run_diffdnn({"corpus", "add", "--corpus", corpus, "--note", "Planted.", find()}),
                exits(0, StartsWith("added ")));
    return load_known_bugs(corpus).at(0);
  }
  // A stand-in for benchdnn that passes the check of --benchdnn, and answers findings with `answer`.
  std::string mock_benchdnn(std::string_view answer) const {
    write_file(folder / "benchdnn",
               fmt::format("#!/bin/sh\ncase \"$*\" in *--matmul*) {};; esac\necho passed:1\n", answer));
    fs::permissions(folder / "benchdnn", fs::perms::owner_all);
    return folder / "benchdnn";
  }

  ScratchFolder folder;
  std::string corpus = folder / "corpus";
  std::string library = plant("wrong-element kind=matmul impl~brg src.0>=5 src.1>=3 bias.type=f32").path;
};

TEST_F(Shrunk, EndsWithOneLineForEachBug) {
  const ProcessResult result =
      shrink({"--corpus", "none", kFailing, "--matmul --bia-dt=f32 20x4:4x2", "--matmul 9x7:7x6"});
  EXPECT_THAT(result, exits(1, AllOf(StartsWith("NEW matmul-"), HasSubstr("2 of 3 cases fail"),
                                     HasSubstr("findings: 1"))));
  const std::string line = lines_of(result.out).back();
  EXPECT_THAT(line, AllOf(HasSubstr("--fast-ref=false"), HasSubstr("--bia-dt=f32"), EndsWith(" 5x3:3x1")));
  EXPECT_EQ(run_diffdnn({"run", "--lib", library, line}).status, 1);
  EXPECT_THAT(shrink({"--matmul 9x7:7x6"}), exits(0, HasSubstr("findings: 0")));
}

TEST_F(Shrunk, TheFolderHoldsAllThatAReportNeeds) {
  const fs::path found = find();
  EXPECT_THAT(read_file(folder / "out/summary.json"), HasSubstr(found.filename().string()));
  EXPECT_THAT(read_file(found / "reproducer.cpp"), HasSubstr("dnnl_matmul_primitive_desc_create"));
  EXPECT_THAT(
      read_file(found / "report.md"),
      AllOf(ContainsRegex("^# Summary.*# Version.*# Environment.*# Steps to reproduce.*# Observed "
                          "behavior.*# Expected behavior"),
            HasSubstr("9x7:7x6"), HasSubstr("dim 0, of 5: 0"), HasSubstr("The nearest cases that pass"),
            HasSubstr("These implementations pass"), HasSubstr("default dispatch reaches it")));
  EXPECT_EQ(run_diffdnn({"run", "--lib", library, found / "line.sh"}).status, 1);
  EXPECT_EQ(
      run_diffdnn({"run", "--lib", library, "--matmul", "--batch=" + (found / "line.batch").string()}).status,
      1);
  EXPECT_THAT(run_diffdnn({"run", "--lib", library, folder / "out"}), exits(1, HasSubstr("1 fail"), ""));
}

TEST_F(Shrunk, LeavesAForeignFolderAlone) {
  write_file(folder / "out/notes.txt", "mine");
  EXPECT_EQ(shrink({"--out", folder / "out", kFailing}).status, 2);
  EXPECT_FALSE(fs::exists(folder / "out/summary.json"));
}

TEST_F(Shrunk, SaysWhatBenchdnnMakesOfTheLine) {
  const auto with = [&](std::string_view answer) {
    return shrink({"--benchdnn", mock_benchdnn(answer), kFailing});
  };
  EXPECT_THAT(with("echo 0:FAILED; exit 1"), exits(1, HasSubstr("fails in benchdnn too\n")));
  EXPECT_THAT(with("[ -z \"$MALLOC_PERTURB_\" ] || exit 139"), exits(1, HasSubstr("on a dirty heap")));
  EXPECT_THAT(with("true"), exits(1, HasSubstr("benchdnn cannot show it")));
  EXPECT_THAT(shrink({"--benchdnn", mock_benchdnn("true;; *) exit 3"), kFailing}),
              exits(2, "", HasSubstr("does not run as benchdnn")));
}

TEST_F(Shrunk, AKeptFindingIsKnown) {
  const KnownBug bug = keep();
  EXPECT_EQ(bug.note, "Planted.");
  EXPECT_THAT(bug.fails_on, SizeIs(1));
  EXPECT_THAT(shrink({"--corpus", corpus, kFailing}), exits(1, StartsWith("KNOWN " + bug.finding.id)));
  EXPECT_THAT(run_diffdnn({"replay", "--lib", library, corpus}),
              exits(0, StartsWith("KNOWN " + bug.finding.id)));
  EXPECT_THAT(run_diffdnn({"corpus", "add", "--corpus", corpus, find()}), exits(0, StartsWith("updated ")));
  EXPECT_EQ(load_known_bugs(corpus).at(0).note, "Planted.");
}

TEST_F(Shrunk, AFixedBugThatComesBackIsAFailure) {
  const KnownBug bug = keep();
  const auto cured =
      run_diffdnn({"replay", "--record", "--lib", library, corpus}, {}, {"DIFFDNN_PLANTED=none"});
  EXPECT_THAT(cured, exits(0, StartsWith("FIXED " + bug.finding.id)));
  EXPECT_EQ(load_known_bugs(corpus).at(0).fixed_on, bug.fails_on);
  EXPECT_THAT(run_diffdnn({"replay", "--lib", library, "--junit", folder / "replay.xml", corpus}),
              exits(1, StartsWith("BACK " + bug.finding.id)));
  EXPECT_THAT(read_file(folder / "replay.xml"), HasSubstr(R"(tests="1" failures="1")"));
  EXPECT_THAT(shrink({"--corpus", corpus, kFailing}), exits(1, StartsWith("NEW ")));
}

TEST_F(Shrunk, AKernelThatIsGoneIsFixedOnlyOnTheSameCpu) {
  KnownBug bug = keep();
  bug.finding.check.impl = "absent:avx512_core";
  save_known_bug(corpus, bug);
  EXPECT_THAT(run_diffdnn({"replay", corpus}), exits(0, StartsWith("FIXED ")));
  bug.host.cpu = "Another CPU";
  save_known_bug(corpus, bug);
  EXPECT_THAT(run_diffdnn({"replay", "--record", corpus}), exits(125, StartsWith("cannot run here ")));
  EXPECT_THAT(load_known_bugs(corpus).at(0).fixed_on, ElementsAre());
}

TEST_F(Shrunk, DamagedFilesAreRefusedByName) {
  write_file(corpus + "/bugs/a.txt", "format: 1\nkind: wrnog-result\n");
  EXPECT_THAT(run_diffdnn({"replay", corpus}), exits(2, "", HasSubstr("a.txt:2: unknown kind")));
  write_file(folder / "found/finding.json", R"({"format": 99})");
  EXPECT_THAT(run_diffdnn({"corpus", "add", "--corpus", folder / "new", folder / "found"}),
              exits(2, "", HasSubstr("finding.json: ")));
  EXPECT_FALSE(fs::exists(folder / "new"));
}

}  // namespace
}  // namespace diffdnn

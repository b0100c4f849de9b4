#include "core/batch/reader.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "core/batch/batch_file.hpp"
#include "core/batch/line.hpp"
#include "core/batch/text_lines.hpp"
#include "core/support/files.hpp"
#include "core/testing/program.hpp"

namespace diffdnn {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

class Reader : public testing::Test {
 protected:
  void read(const std::string& text) {
    std::istringstream stream(text);
    read_cases(stream, "in", {}, sink);
  }
  std::string write(const std::string& name, std::string_view text) const {
    write_file(folder / name, text);
    return folder / name;
  }
  void read_batch(std::string_view text) {
    read_cases(std::vector<std::string>{"--matmul", "--batch=" + write("top", text)}, {}, sink);
  }

  ScratchFolder folder;
  std::vector<Case> cases;
  std::vector<std::string> arguments;
  std::vector<std::string> errors;
  std::vector<std::string> notices;
  CaseSink sink{[this](Case c, const Place&) {
                  arguments.push_back(print_arguments(c));
                  cases.push_back(std::move(c));
                },
                [this](const std::string& message) { errors.push_back(message); },
                [this](const std::string& message) { notices.push_back(message); }};
};

TEST_F(Reader, PastedFormsGiveTheSameCase) {
  for (const std::string text : {
           "\xef\xbb\xbf--matmul --dt=bf16 2x3:3x4\r\n\r\n",
           "# a note\r--matmul --dt=bf16 2x3:3x4\r",
           "$ ./benchdnn --matmul \\\r\n    --dt=bf16 \\ \n> 2x3:3x4",
           "```sh\nbenchdnn\u00a0\u2013matmul --dt=\u201cbf16\u201d\t2x3:3x4\n```\n",
           "`benchdnn --matmul --dt=bf16 2x3:3x4`\n",
       }) {
    arguments.clear();
    read(text);
    EXPECT_THAT(arguments, ElementsAre("--dt=bf16 2x3:3x4")) << text;
  }
  EXPECT_THAT(errors, IsEmpty());
}

TEST_F(Reader, ABadLineSpoilsOnlyItself) {
  read("--matmul --dt=bf16 1x1:1x1\n--matmul --dt=f33 2x2:2x2\nnonsense\n--matmul 3x3:3x3\n");
  EXPECT_THAT(arguments, ElementsAre("--dt=bf16 1x1:1x1", "3x3:3x3"));
  EXPECT_THAT(errors,
              ElementsAre(StartsWith("in:2: column 10: --dt=f33"), StartsWith("in:3: column 1: no driver")));
}

TEST_F(Reader, ExportedVariablesHoldForLaterLines) {
  read("export OMP_NUM_THREADS=3\n--matmul 1x1:1x1\n");
  EXPECT_EQ(cases.at(0).environment.threads, 3);
}

TEST_F(Reader, RefusesWhatIsNotText) {
  const std::string wide("-\0-\0\n", 5);
  read(std::string(kMaxLineLength + 1, 'x') + '\n' + wide + "--matmul 1x1:1x1\n");
  read(wide + "--matmul 1x1:1x1\n");
  EXPECT_THAT(cases, SizeIs(1));
  EXPECT_THAT(errors, ElementsAre(StartsWith("in:1: the line is longer"),
                                  StartsWith("in:2: the line holds a NUL"), HasSubstr("UTF-16")));
}

TEST_F(Reader, TheSinksExceptionsEndTheReading) {
  sink.on_case = [](const Case&, const Place&) { refuse("stop"); };
  EXPECT_THROW(read("--matmul 1x1:1x1\n"), InputError);
  EXPECT_THAT(errors, IsEmpty());
}

TEST_F(Reader, ReadsFoldersInOrderAndWholeLines) {
  write("cases/b/2.txt", "--matmul 2x2:2x2");
  write("cases/a.txt", "--matmul 1x1:1x1");
  write("cases/summary.json", "{}");
  read_cases(std::vector<std::string>{folder / "cases", "--matmul 3x3:3x3", folder / "absent"}, {}, sink);
  EXPECT_THAT(arguments, ElementsAre("1x1:1x1", "2x2:2x2", "3x3:3x3"));
  EXPECT_THAT(errors, ElementsAre(HasSubstr("absent: cannot open")));
}

TEST_F(Reader, BatchOptionsAreStickyAndListsMultiply) {
  read_batch(
      "--dt=f32, \\ # glued\n  bf16 --attr-post-ops=,relu --impl=a,b\n1x1:1x1\n--dt= --attr-post-ops=abs "
      "2x2:2x2\n--reset 3x3:3x3");
  EXPECT_THAT(arguments,
              ElementsAre("--impl=a,b 1x1:1x1", "--attr-post-ops=relu --impl=a,b 1x1:1x1",
                          "--dt=bf16 --impl=a,b 1x1:1x1", "--dt=bf16 --attr-post-ops=relu --impl=a,b 1x1:1x1",
                          "--attr-post-ops=abs --impl=a,b 2x2:2x2", "3x3:3x3"));
}

TEST_F(Reader, MasksMultiplyOnlyABiasThatIsThere) {
  read_batch("--bia-dt=undef,f32 --bia_mask=2,3 2x2:2x2");
  EXPECT_THAT(arguments, ElementsAre("2x2:2x2", "--bia-dt=f32 2x2:2x2", "--bia-dt=f32 --bia_mask=3 2x2:2x2"));
}

TEST_F(Reader, StateFlowsThroughNestedBatchFiles) {
  write("sub/shapes", R"(1x1:1x1_n"keep" 2x2:2x2n"drop" --dt=f16)");
  read_batch(
      "--cpu-isa-hints=prefer_ymm --impl=a --skip-impl=b --match=.*keep --batch=sub/shapes\n--match= 3x3:3x3 "
      "--reset --match=keep --batch=shapes");
  EXPECT_THAT(arguments, ElementsAre("--skip-impl=b --cpu-isa-hints=prefer_ymm 1x1:1x1",
                                     "--dt=f16 --skip-impl=b --cpu-isa-hints=prefer_ymm 3x3:3x3",
                                     "--cpu-isa-hints=prefer_ymm 1x1:1x1"));
}

TEST_F(Reader, BatchErrorsComeOnceWhereTheyWereMade) {
  read_batch("--dt=f33,bf16\n1x1:1x1 2x2:2x2\n--reset --bogus=1 3x3:3x3\n--batch=absent\n4x4:4x4");
  EXPECT_THAT(arguments, ElementsAre("--dt=bf16 1x1:1x1", "--dt=bf16 2x2:2x2", "4x4:4x4"));
  EXPECT_THAT(errors,
              ElementsAre(HasSubstr("top:1: column 1: --dt=f33"), HasSubstr("top:3: column 9: unknown"),
                          HasSubstr("top:4: column 1: cannot open")));
}

TEST_F(Reader, RefusesACycleBeforeAnyCase) {
  write("other", "--batch=./top");
  read_batch("1x1:1x1 --batch=other");
  EXPECT_THAT(cases, IsEmpty());
  EXPECT_THAT(errors, ElementsAre(HasSubstr("other:1: column 1: include cycle")));
}

TEST_F(Reader, RefusesInputPastItsLimits) {
  for (std::size_t i = 0; i < kMaxBatchDepth; ++i)
    write(std::to_string(i), fmt::format("--batch={0} --batch={0}", i + 1));
  write(std::to_string(kMaxBatchDepth), "1x1:1x1");
  read_batch("--batch=0");
  read_batch("--batch=10");
  read_batch(fmt::format("--dt={0} --stag={0} --wtag={0} 1x1:1x1", std::string(100, ',')));
  read_batch(R"(--match=\(a*\)\1 1x1:1x1)");
  EXPECT_THAT(cases, IsEmpty());
  EXPECT_THAT(errors, ElementsAre(HasSubstr("nest deeper"), HasSubstr("limit of 10000 batch files"),
                                  HasSubstr("1030301 cases"), HasSubstr("--match takes")));
}

TEST_F(Reader, BenchdnnsOutputGivesEachCaseOnce) {
  read(R"($ OMP_NUM_THREADS=2 ./benchdnn --matmul 1x1:1x1
0:PASSED (0 ms) __REPRO: --matmul 1x1:1x1
run: --matmul 2x2:2x2
[   0][DST][0:0] exp_f32: 5 exp: 5 got: 1 diff: 4 rdiff: 0.8
1:FAILED (errors:1 total:4) (1 ms) __REPRO: --matmul 2x2:2x2
= Failed cases summary (--summary=no-failures to disable) =
1:FAILED (errors:1 total:4) (1 ms) __REPRO: --matmul 2x2:2x2
create: --matmul 3x3:3x3
run: --matmul 3x3:3x3
Segmentation fault
)");
  EXPECT_THAT(arguments, ElementsAre("1x1:1x1", "2x2:2x2", "3x3:3x3"));
  EXPECT_EQ(cases.back().environment.threads, 2);
  EXPECT_THAT(errors, IsEmpty());
}

TEST_F(Reader, ALogGivesEachProblemOnce) {
  const std::string call =
      "cpu,matmul,brg_matmul:avx2,undef,src:u8::blocked:ab:8x1:f0 wei:s8:ap:blocked:AB16a64b::f0 "
      "bia:f32:a:blocked:ab::f0_mask1 dst:f32::blocked:ba::f0,attr-scratchpad:user "
      "attr-scales:src0:0:f32:host_scalar+wei:2:f32 attr-zero-points:src0:0:s32 "
      "attr-post-ops:eltwise_relu:0.5+binary_select:f32:2:ab,,4x5:5x6,";
  read(
      "loading the model --sum\nonednn_verbose,v1,info,cpu,runtime:OpenMP,nthr:8\n"
      "onednn_verbose,v1,primitive,create:cache_miss," +
      call +
      "0.3\n"
      "epoch 1: 50%|##   |onednn_verbose,v1,1693533460193.3,primitive,exec," +
      call +
      "0.02\n"
      "onednn_verbose,v1,graph,exec,cpu,100002,conv_post_ops,a;b,,,fpm:strict,,dnnl_backend,0.1\n");
  EXPECT_THAT(cases,
              ElementsAre(parse_line("--matmul --dt=u8:s8:f32 --strides=8x1:: --dtag=ba --bia-dt=f32 "
                                     "--bia_mask=1 --attr-scratchpad=user "
                                     "--attr-scales=src:host_scalar:0.5+wei:2 --attr-zero-points=src:0:1 "
                                     "--attr-post-ops=relu:0.5+select:f32.2.ab 4x5:5x6")));
  EXPECT_THAT(errors, IsEmpty());
}

TEST_F(Reader, ReadsOldLogs) {
  read(
      "dnnl_verbose,exec,cpu,convolution,jit:avx2,backward_weights,src_bf16::blocked:aBcd8b:f0 "
      "wei_f32::blocked:ABcd8b8a:f0 bia_undef::undef::f0 dst_bf16::blocked:aBcd8b:f0,,alg:convolution_direct,"
      "mb2_ic8oc8_ih5oh3kh3sh1dh0ph0_iw5ow3kw3sw1dw0pw0,0.1\n");
  EXPECT_THAT(
      cases,
      ElementsAre(parse_line(
          "--conv --dir=BWD_W --dt=bf16:f32:bf16 --stag=nChw8c --wtag=OIhw8i8o --dtag=nChw8c ic8ih5oc8kh3")));
}

TEST_F(Reader, SaysWhatALogHoldsThatItCannotRead) {
  const std::string rnn = "onednn_verbose,v1,primitive,exec,cpu,rnn,ref,forward_inference,,,,";
  read(rnn + "l1t1,0.1\n" + rnn +
       "l2t2,0.1\nonednn_verbose,v1,primitive,exec,cpu,matmul,ref,undef,,,,4x5:5x6");
  EXPECT_THAT(cases, IsEmpty());
  EXPECT_THAT(notices, ElementsAre(HasSubstr("in:1: diffdnn has no driver for 'rnn'")));
  EXPECT_THAT(errors, ElementsAre(AllOf(StartsWith("in:3: "), HasSubstr("cut short"))));
}

}  // namespace
}  // namespace diffdnn

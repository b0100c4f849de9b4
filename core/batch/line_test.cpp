#include "core/batch/line.hpp"

#include <gmock/gmock.h>

namespace diffdnn {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string arguments_of(std::string_view line) { return print_arguments(parse_line(line)); }

TEST(Line, ReadsEveryPart) {
  const Case c = parse_line(
      "MALLOC_PERTURB_=1 ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=3 benchdnn --matmul --dt=u8:s8:bf16 "
      "--attr-scales=wei:per_oc+src:common:0.5 --attr-zero-points=src:common:-2 --skip-impl=ref,gemm "
      "--attr-post-ops=sum:2:1+clip:-1:4+add:s8:per_oc 2x3x4:2x4x5_n\"fc*2\" # data=wide seed=7");
  EXPECT_EQ(c.primitive->name, "matmul");
  EXPECT_EQ(c.shapes, (std::vector<Dims>{{2, 3, 4}, {2, 4, 5}}));
  EXPECT_EQ(c.attributes.scales, (Quants{{DNNL_ARG_SRC, 0, 0.5}, {DNNL_ARG_WEIGHTS, 4}}));
  EXPECT_EQ(c.attributes.zero_points, (Quants{{DNNL_ARG_SRC, 0, -2, DataType::s32}}));
  EXPECT_EQ(
      c.attributes.post_ops,
      (std::vector<PostOp>{
          {.kind = PostOpKind::sum, .alpha = 2, .beta = 1},
          {.algorithm = dnnl_eltwise_clip, .alpha = -1, .beta = 4},
          {.kind = PostOpKind::binary, .algorithm = dnnl_binary_add, .type = DataType::s8, .mask = 2}}));
  EXPECT_EQ(c.environment, (Environment{.isa = Isa::avx2,
                                        .threads = 3,
                                        .filter = {{"ref", "gemm"}, true},
                                        .data = DataMode::wide,
                                        .seed = 7}));
}

TEST(Line, PrintsWhatItParsed) {
  for (const std::string_view arguments : {
           "--matmul 2x3:3x4",
           "--matmul --attr-scales=src:host_scalar:2+dst:mx:e8m0:1x32+wei:3:bf16:32x1 2x64:64x32",
           "--matmul --attr-zero-points=src:0:3+wei:2:s8 --attr-precomputed-reductions=src:3:s32:1x32 "
           "2x64:64x4",
           "--matmul "
           "--attr-post-ops=sum:1:0:s32+linear:1e20:-0.1+select:bf16.2.abx+mul:f32:3:abx:8x1+prelu:2 2x3:3x4",
           "--matmul --attr-fpmath=bf16:true --attr-acc-mode=relaxed --attr-scratchpad=user "
           "--attr-deterministic=true 2x3:3x4",
           "--matmul --attr-dropout=0.5:1 --impl='a b,$c' --cpu-isa-hints=prefer_ymm --engine=gpu 2x3:3x4",
           "--matmul --allow-enum-tags-only=0 --stag=dcab 2x2x2x3:2x2x3x4",
           "--matmul --mode=I 2x3:3x4 # data=special seed=4294967295 guard=before runs=2 concurrent=yes "
           "cache=on stage=create",
           "--matmul --stag=abx --dtag=abx 2x3:3x4 # offsets=src:1+dst:3",
       }) {
    const std::string line = fmt::format("OMP_NUM_THREADS=1 benchdnn {}", arguments);
    EXPECT_EQ(print_line(parse_line(line)), line);
  }
}

TEST(Line, EveryDriversDefaultCaseSurvivesPrinting) {
  for (const Primitive* primitive : primitives()) {
    const Case c = default_case(*primitive);
    EXPECT_EQ(parse_line(print_line(c)), c) << print_line(c);
  }
}

TEST(Line, TakesWhatItLacksFromTheDefaults) {
  const Environment defaults{.isa = Isa::avx2, .threads = 5};
  EXPECT_EQ(parse_line("--matmul 2x3:3x4", defaults).environment, defaults);
  EXPECT_EQ(parse_line("OMP_NUM_THREADS=2 ONEDNN_MAX_CPU_ISA=DEFAULT --matmul 2x3:3x4", defaults).environment,
            Environment{.threads = 2});
}

TEST(Line, IgnoresWhatDoesNotChangeTheCase) {
  for (const std::string_view line : {
           "$ ./benchdnn --matmul --dt=bf16 2x3:3x4",
           "me@host:~/build$ numactl --cpunodebind=0 tests/benchdnn/benchdnn -v5 --mode=C --matmul --dt=bf16 "
           "2x3:3x4",
           "7:FAILED (errors:1 total:8) (0 ms) __REPRO: --engine=cpu --matmul --dt=bf16:bf16:bf16 "
           "2x3:3x4n\"a:b\"",
           "benchdnn --matmul \"--dt=bf16\" --stag=ba --stag= '2x3:3x4' 2>&1 | tee log",
           "benchdnn --matmul --dt=bf16 2x3:3x4 # fails when alpha=0",
       }) {
    EXPECT_EQ(arguments_of(line), "--dt=bf16 2x3:3x4") << line;
  }
}

TEST(Line, ReadsOldSpellings) {
  const std::vector<std::pair<std::string_view, std::string_view>> old_and_new{
      {"--conv --cfg=u8s8u8 ic4iw4oc4kw1", "--conv --dt=u8:s8:u8 ic4iw4oc4kw1"},
      {"--conv --cfg=bf16bf16bf16 ic4iw4oc4kw1", "--conv --dir=FWD_D --dt=bf16 --bia-dt=bf16 ic4iw4oc4kw1"},
      {"--conv --attr-post-ops=dw_k3s2p1:u8:per_oc:2 ic4ih4oc4kh1",
       "--conv --attr-post-ops=dw:k3s2p1:u8 --attr-scales=attr_post_op_dw_wei:3 ic4ih4oc4kh1"},
      {"--ip --attr-scales=src:common:0.5*+wei:per_oc:2* ic4oc4",
       "--ip --attr-scales=src:0:0.5+wei:1 ic4oc4"},
      {"--ip --attr=\"oscale=common:2;post_ops='sum;brelu:6;logsigmoid'\" ic4oc4",
       "--ip --attr-scales=wei:0:2 --attr-post-ops=sum+clip:0:6+soft_relu:-1 ic4oc4"},
      {"--matmul --bia_dt=f32 --runtime_m=true --runtime_k=true mb2m3n4k5",
       "--matmul --bia-dt=f32 --runtime_dims_masks=6:2 2x3x5:2x5x4"},
      {"--matmul --attr-post-ops=linear:1e+06+relu:1:2:3 2x3:3x4:2x4",
       "--matmul --attr-post-ops=linear:1e6+relu:1:2 2x3:3x4"},
  };
  for (const auto& [old, modern] : old_and_new) EXPECT_EQ(parse_line(old), parse_line(modern)) << old;
}

TEST(Line, ErrorsGiveTheColumnAndTheCause) {
  const std::vector<std::pair<std::string_view, std::string_view>> lines_and_messages{
      {"--matmul --dt=fp32 2x3:3x4", "column 10: --dt=fp32: unknown data type 'fp32'; did you mean 'f32'?"},
      {"--matmul --stagg=ab 2x3:3x4", "column 10: unknown matmul option '--stagg'; did you mean '--stag'?"},
      {"--matmul --dt bf16 2x3:3x4", "column 10: expected --dt=VALUE"},
      {"benchdnn --matmull 2x3:3x4", "column 10: unknown driver '--matmull'; did you mean '--matmul'?"},
      {"--matmul 2x3:3xx4", "column 10: descriptor '2x3:3xx4': "},
      {"--matmul --dt=f32", "column 18: expected a descriptor"},
      {"--matmul --dt=f32,bf16 2x3:3x4", "column 24: expected one case"},
      {"--matmul --ip 2x3:3x4", "column 10: --ip: a command takes one driver"},
      {"--matmul --batch=x", "column 10: --batch is not allowed"},
      {"A=1 OMP_NUM_THREADS=0 --matmul 2x3:3x4",
       "column 5: OMP_NUM_THREADS=0: the thread count must be from 1"},
      {"--matmul 2x3:3x4 # data=wid", "column 18: data=wid in the comment: unknown data mode 'wid'"},
      {"--matmul 2x3:3x4 # sed=1", "did you mean 'seed'?"},
      {"--matmul --attr-post-ops=rleu 2x3:3x4", "unknown post-op 'rleu'"},
      {"--matmul --attr-post-ops=add 2x3:3x4", "needs a data type"},
      {"--matmul --attr-scales=wei:2:f32:0x1 2x3:3x4", "groups are two positive sizes"},
      {"--matmul --attr-scales=src:common:-1 2x3:3x4", "cannot be negative"},
      {"--matmul --cfg=u7 2x3:3x4", "column 10: --cfg=u7: expected data types"},
      {"", "no driver"},
  };
  for (const auto& [line, message] : lines_and_messages) {
    EXPECT_THAT([&] { parse_line(line); }, ThrowsMessage<InputError>(HasSubstr(message))) << line;
  }
}

}  // namespace
}  // namespace diffdnn

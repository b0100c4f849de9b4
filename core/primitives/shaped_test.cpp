// Worked examples for the references of the primitives that take tensors of any rank.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "core/batch/line.hpp"
#include "core/case/primitive.hpp"
#include "core/check/checker.hpp"
#include "core/oracle/eltwise.hpp"
#include "core/oracle/oracle.hpp"
#include "core/primitives/eltwise/derivative.hpp"
#include "core/support/error.hpp"
#include "core/testing/examples.hpp"

namespace diffdnn {
namespace {

using testing::HasSubstr;

constexpr Arg kSrc0 = DNNL_ARG_MULTIPLE_SRC;
constexpr Arg kSrc1 = DNNL_ARG_MULTIPLE_SRC + 1;

void expect_closely_around(Range range, double value) {
  EXPECT_TRUE(range.allows(static_cast<float>(value))) << range.low << " to " << range.high;
  EXPECT_LT(range.high - range.low, 1e-4 * std::fabs(value));
}

TEST(Reorder, RoundsToEvenAndSaturates) {
  EXPECT_EQ(values_for("benchdnn --reorder --ddt=s8 4", {{DNNL_ARG_SRC, {2.5, -3.5, 1024, -200}}}),
            (Floats{2, -4, 127, -128}));
}

TEST(Reorder, AppliesZeroPointsAndScalesOnBothSides) {
  EXPECT_EQ(values_for("benchdnn --reorder --sdt=u8 --ddt=s8 --attr-scales=src:1+dst:0:2 "
                       "--attr-zero-points=src:0:1+dst:0:-3 2x2",
                       {{DNNL_ARG_SRC, {3, 5, 9, 17}}, {scales_arg(DNNL_ARG_SRC), {4, 0.5}}}),
            (Floats{1, 5, -1, 1}));
}

TEST(Reorder, DividesTheOldDstByTheDstScale) {
  EXPECT_EQ(values_for("benchdnn --reorder --attr-scales=src:0:2+dst:0:4 --attr-post-ops=sum:0.5 2",
                       {{DNNL_ARG_SRC, {1, 3}}, {DNNL_ARG_DST, {4, 20}}}),
            (Floats{1, 4}));
}

TEST(Reorder, CompensationSumsTheStoredWeights) {
  const std::string line = "benchdnn --reorder --ddt=s8 --dtag=ba --oflag=s8s8_comp:1+zp_comp:1 2x3";
  const Inputs weights{{DNNL_ARG_SRC, {1, 2, 3, 300, -4, 0.25}}};
  EXPECT_EQ(values_for(line, weights, DNNL_ARG_DST_1), (Floats{-6 * 128, -123 * 128}));
  EXPECT_EQ(values_for(line, weights, DNNL_ARG_DST_2), (Floats{-6, -123}));
  const std::string without_vnni = "ONEDNN_MAX_CPU_ISA=AVX2 " + line;
  EXPECT_EQ(values_for(without_vnni, weights), (Floats{0, 1, 2, 127, -2, 0}));
  EXPECT_EQ(values_for(without_vnni, weights, DNNL_ARG_DST_2), (Floats{-3, -125}));
}

TEST(Reorder, ChecksBlocksOfGroupsOnlyForDepthwiseWeights) {
  const std::string line = "benchdnn --reorder --ddt=s8 --dtag=Abcx4a --oflag=zp_comp:3 ";
  EXPECT_EQ(obstacle_of(line + "8x1x1x3"), "");
  EXPECT_THAT(obstacle_of(line + "8x2x1x3"), HasSubstr("no reference"));
}

TEST(Reorder, TheLibraryAppendsTheSumsThatTheReferenceExpects) {
  Checker checker;
  for (const std::string weights : {"--dtag=ABx4b16a4b --oflag=s8s8_comp:1+zp_comp:1 20x7x3",
                                    "--dtag=aBCx4c16b4c --oflag=s8s8_comp:3 2x5x7x3"}) {
    for (const std::string isa : {"", "ONEDNN_MAX_CPU_ISA=AVX2 "}) {
      const std::string line = fmt::format("{}benchdnn --reorder --ddt=s8 {}", isa, weights);
      const Result result = checker.check(parse_line(line, {}));
      EXPECT_EQ(result.verdict, Verdict::pass) << line << ": " << result.reason;
    }
  }
}

TEST(Reorder, RefusesMalformedFlags) {
  EXPECT_THROW(parse_line("benchdnn --reorder --oflag=zp_comp 2x3", {}), InputError);
  EXPECT_THROW(parse_line("benchdnn --reorder --oflag=comp:1 2x3", {}), InputError);
}

TEST(Eltwise, AppliesTheFormulaAndThenPostOps) {
  EXPECT_EQ(values_for("benchdnn --eltwise --alg=relu --alpha=0.25 --attr-post-ops=add:f32 3",
                       {{DNNL_ARG_SRC, {-8, 0, 3}}, {post_op_arg(0, DNNL_ARG_SRC_1), {10}}}),
            (Floats{8, 10, 13}));
}

TEST(Eltwise, BackwardReadsSrcOrDst) {
  EXPECT_EQ(values_for("benchdnn --eltwise --dir=BWD_D --alg=square 2",
                       {{DNNL_ARG_SRC, {3, -1}}, {DNNL_ARG_DIFF_DST, {2, 5}}}, DNNL_ARG_DIFF_SRC),
            (Floats{12, -10}));
  EXPECT_EQ(values_for("benchdnn --eltwise --dir=BWD_D --alg=exp_dst 2",
                       {{DNNL_ARG_DST, {3, 0.5}}, {DNNL_ARG_DIFF_DST, {2, 5}}}, DNNL_ARG_DIFF_SRC),
            (Floats{6, 2.5}));
}

TEST(Eltwise, EveryDerivativeIsTheSlopeOfItsFormula) {
  constexpr float kAlpha = 0.25;
  constexpr float kBeta = 0.75;
  constexpr double kStep = 1e-6;
  for (const Algorithm algorithm : algorithms_of("eltwise")) {
    for (const float x : {-4.5F, -0.625F, 0.375F, 2.5F}) {
      const auto at = [&](double point) { return eltwise(algorithm, point, kAlpha, kBeta); };
      if (algorithm == dnnl_eltwise_round || std::isnan(at(x))) continue;
      const double slope = (at(x + kStep) - at(x - kStep)) / (2 * kStep);
      const float data = forward_algorithm(algorithm) == algorithm ? x : static_cast<float>(at(x));
      const Range range = eltwise_derivative(algorithm, data, kAlpha, kBeta);
      EXPECT_NEAR(range.low, slope, 2e-5 * (1 + std::fabs(slope))) << name_of(algorithm) << " at " << x;
      EXPECT_NEAR(range.high, slope, 2e-5 * (1 + std::fabs(slope))) << name_of(algorithm) << " at " << x;
    }
  }
}

TEST(Sum, ScalesEachSourceAndRoundsOnce) {
  EXPECT_EQ(values_for("benchdnn --sum --sdt=s8:s8 --ddt=s8 --dtag=abx --scales=2:-1.5 2",
                       {{kSrc0, {100, 1}}, {kSrc1, {100, 1}}}),
            (Floats{50, 0}));
}

TEST(Concat, JoinsAlongTheAxisAndScales) {
  const Inputs sources{{kSrc0, {1, 2}}, {kSrc1, {3, 4, 5, 6}}};
  EXPECT_EQ(values_for("benchdnn --concat --attr-scales=msrc1:0:2 2x1:2x2", sources),
            (Floats{1, 6, 8, 2, 10, 12}));
  EXPECT_EQ(values_for("benchdnn --concat --axis=0 1x2:2x2:0x2", sources), (Floats{1, 2, 3, 4, 5, 6}));
}

TEST(Shuffle, BackwardUndoesForward) {
  const Floats shuffled{0, 2, 4, 1, 3, 5};
  EXPECT_EQ(values_for("benchdnn --shuffle --group=2 1x6", {{DNNL_ARG_SRC, {0, 1, 2, 3, 4, 5}}}), shuffled);
  EXPECT_EQ(values_for("benchdnn --shuffle --dir=BWD_D --group=2 1x6", {{DNNL_ARG_DIFF_DST, shuffled}},
                       DNNL_ARG_DIFF_SRC),
            (Floats{0, 1, 2, 3, 4, 5}));
}

TEST(Prelu, SharesSlopesAndSumsTheirGradients) {
  Inputs inputs{{DNNL_ARG_SRC, {-1, 2, -3, -4}}, {DNNL_ARG_WEIGHTS, {2, 0.5}}};
  EXPECT_EQ(values_for("benchdnn --prelu 2x2:1x2", inputs), (Floats{-2, 2, -6, -2}));
  inputs[DNNL_ARG_DIFF_DST] = {1, 10, 100, 1000};
  const std::string backward = "benchdnn --prelu --dir=BWD_DW 2x2:1x2";
  EXPECT_EQ(values_for(backward, inputs, DNNL_ARG_DIFF_SRC), (Floats{2, 10, 200, 500}));
  EXPECT_EQ(values_for(backward, inputs, DNNL_ARG_DIFF_WEIGHTS), (Floats{-301, -4000}));
}

TEST(Reduction, CombinesTheDimsThatAreCut) {
  const Inputs src{{DNNL_ARG_SRC, {1, -2, 3, 4, 5, -6}}};
  EXPECT_EQ(values_for("benchdnn --reduction --alg=sum 2x3:2x1", src), (Floats{2, 3}));
  EXPECT_EQ(values_for("benchdnn --reduction --alg=mul 2x3:2x1", src), (Floats{-6, -120}));
  EXPECT_EQ(values_for("benchdnn --reduction --alg=max 2x3:1x3", src), (Floats{4, 5, 3}));
  EXPECT_EQ(values_for("benchdnn --reduction --alg=min 2x3:1x1", src), (Floats{-6}));
  EXPECT_EQ(values_for("benchdnn --reduction --alg=mean 2x3:1x3", src), (Floats{2.5, 1.5, -1.5}));
}

TEST(Reduction, NormsTakeEpsilonBeforeTheRoot) {
  const auto norm = [](const std::string& options) {
    return ranges_for("benchdnn --reduction --p=2 " + options + " 2:1", {{DNNL_ARG_SRC, {3, -4}}}).front();
  };
  expect_closely_around(norm("--alg=norm_lp_sum --eps=11"), 6);
  expect_closely_around(norm("--alg=norm_lp_max --eps=11"), 5);
  expect_closely_around(norm("--alg=norm_lp_power_p_sum --eps=11"), 36);
  expect_closely_around(norm("--alg=norm_lp_power_p_max --eps=49"), 49);
}

TEST(ShapedPrimitives, UndefinedUseIsNotChecked) {
  for (const std::string arguments :
       {"--reorder --oflag=zp_comp:1 2x3", "--reorder --ddt=s8 --oflag=zp_comp:4 2x3x4",
        "--reorder --ddt=s8 --attr-zero-points=dst:0:1 --attr-post-ops=sum 2",
        "--eltwise --dir=BWD_D --alg=round 2", "--sum --stag=abx:axb --inplace=true 2x3x4",
        "--concat 2x3:3x3", "--concat --axis=2 2x3:2x3", "--shuffle --group=4 1x6", "--prelu 2x4:1x2",
        "--prelu --dir=BWD_DW 0x2:1x2", "--reduction --sdt=s8 --alg=norm_lp_sum 2:1"}) {
    EXPECT_THAT(obstacle_of("benchdnn " + arguments), HasSubstr("undefined")) << arguments;
  }
}

}  // namespace
}  // namespace diffdnn

// Examples, worked by hand, of the references for pooling, softmax, resampling, LRN and the normalizations.
#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "core/testing/examples.hpp"

namespace diffdnn {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

constexpr Arg kSrc = DNNL_ARG_SRC;
constexpr Arg kDst = DNNL_ARG_DST;
constexpr Arg kDiffSrc = DNNL_ARG_DIFF_SRC;
constexpr Arg kDiffDst = DNNL_ARG_DIFF_DST;
constexpr Arg kMean = DNNL_ARG_MEAN;
constexpr Arg kVariance = DNNL_ARG_VARIANCE;
constexpr Arg kScale = DNNL_ARG_SCALE;
constexpr Arg kShift = DNNL_ARG_SHIFT;

MATCHER(is_exactly, "") { return std::get<0>(arg) == Range::point(std::get<1>(arg)); }

// The range holds the value, and refuses an error of 1e-4: relative, or absolute around 0.
MATCHER(brackets, "") {
  const auto& [range, value] = arg;
  const float error = value == 0 ? 1e-4F : 1e-4F * value;
  *result_listener << "from " << range.low << " to " << range.high;
  return range.allows(value) && !range.allows(value + error) && !range.allows(value - error);
}

Ranges dst(const std::string& line, const Floats& src) { return ranges_for(line, {{kSrc, src}}); }

TEST(Pool, AMaximumIgnoresPadding) {
  EXPECT_THAT(dst("--pool mb1ic1iw3ow4kw2pw1", {-3, -5, -1}),
              Pointwise(is_exactly(), Floats{-3, -3, -1, -1}));
  EXPECT_THAT(dst("--pool mb1ic1ih2kh2iw4kw2dw1", {1, 8, 2, 3, 7, 0, 4, 5}),
              Pointwise(is_exactly(), Floats{7, 8}));
  EXPECT_THAT(dst("--pool --dir=FWD_I --dt=s8 mb1ic1iw1ow2kw1pw1", {5}),
              Pointwise(is_exactly(), Floats{-128, 5}));
}

TEST(Pool, ChannelsStayApart) {
  Floats src;
  Floats maxima;
  for (int channel = 0; channel < 35; ++channel) {
    src.insert(src.end(), {0, static_cast<float>(channel + 1)});
    maxima.push_back(src.back());
  }
  EXPECT_THAT(dst("--pool mb5ic7iw2kw2", src), Pointwise(is_exactly(), maxima));
  for (float& value : src) value *= 2;
  EXPECT_THAT(dst("--pool --alg=avg_p mb5ic7iw2kw2", src), Pointwise(is_exactly(), maxima));
}

TEST(Pool, ANanLeavesOnlyItsOwnWindowsUnchecked) {
  for (const std::string algorithm : {"max", "avg_p"}) {
    const Ranges ranges = dst("--pool --alg=" + algorithm + " mb1ic1iw3kw2", {std::nanf(""), 2, 2});
    EXPECT_TRUE(ranges[0].is_unchecked());
    EXPECT_EQ(ranges[1], Range::point(2));
  }
}

TEST(Pool, AnAverageCountsPaddingOrNot) {
  EXPECT_THAT(dst("--pool --alg=avg_p mb1ic1iw2kw3pw1", {2, 4}), Pointwise(brackets(), Floats{2, 2}));
  EXPECT_THAT(dst("--pool --alg=avg_np mb1ic1iw2kw3pw1", {2, 4}), Pointwise(is_exactly(), Floats{3, 3}));
  EXPECT_THAT(obstacle_of("--pool --alg=avg_np mb1ic1iw1ow2kw1pw1"), HasSubstr("wholly in padding"));
}

TEST(Pool, AnIntegerAverageRoundsTiesToEven) {
  EXPECT_THAT(dst("--pool --dir=FWD_I --dt=u8 --alg=avg_p mb1ic1iw3kw2", {2, 3, 4}),
              Pointwise(is_exactly(), Floats{2, 4}));
}

TEST(Pool, AGradientGoesToTheMaximumOrToAnyThatTies) {
  const auto diff_src = [](const Floats& src) {
    return outputs_for("--pool --dir=BWD_D mb1ic1iw3kw2", {{kSrc, src}, {kDiffDst, {2, 5}}}).at(kDiffSrc);
  };
  EXPECT_THAT(diff_src({1, 9, 4}), Pointwise(is_exactly(), Floats{0, 7, 0}));
  EXPECT_THAT(diff_src({1, 9, 9}), ElementsAre(Range{0, 0}, Range{2, 7}, Range{0, 5}));
}

TEST(Pool, AnAverageSharesItsGradient) {
  EXPECT_THAT(
      outputs_for("--pool --dir=BWD_D --alg=avg_np mb1ic1iw2ow2kw2pw1", {{kDiffDst, {3, 8}}}).at(kDiffSrc),
      Pointwise(is_exactly(), Floats{7, 4}));
}

TEST(Softmax, NormalizesAlongItsAxis) {
  const float log3 = std::log(3.0F);
  EXPECT_THAT(dst("--softmax --axis=1 2x2", {0, log3, 90, 90}),
              Pointwise(brackets(), Floats{0.25, 0.75, 0.5, 0.5}));
  EXPECT_THAT(dst("--softmax --axis=0 2x2", {0, 90, log3, 90}),
              Pointwise(brackets(), Floats{0.25, 0.5, 0.75, 0.5}));
  EXPECT_THAT(dst("--softmax --alg=logsoftmax 1x2", {7, 7}),
              Pointwise(brackets(), Floats(2, -std::numbers::ln2_v<float>)));
}

TEST(Softmax, TheSourceScaleAppliesToTheResult) {
  EXPECT_THAT(dst("--softmax --ddt=u8 --attr-scales=src:common:8+dst:common:0.5 1x2", {0, std::log(3.0F)}),
              Pointwise(is_exactly(), Floats{4, 12}));
}

TEST(Softmax, Gradients) {
  // The weighted sum of diff_dst is 7, and its plain sum 12.
  EXPECT_THAT(
      outputs_for("--softmax --dir=BWD_D 1x2", {{kDst, {0.25, 0.75}}, {kDiffDst, {4, 8}}}).at(kDiffSrc),
      Pointwise(is_exactly(), Floats{-0.75, 0.75}));
  EXPECT_THAT(outputs_for("--softmax --dir=BWD_D --alg=logsoftmax 1x2",
                          {{kDst, {std::log(0.75F), std::log(0.25F)}}, {kDiffDst, {4, 8}}})
                  .at(kDiffSrc),
              Pointwise(brackets(), Floats{-5, 5}));
}

TEST(Resampling, NearestCopiesAndBreaksTiesUpward) {
  EXPECT_THAT(dst("--resampling mb1ic1iw2ow4", {0.1F, 7}), Pointwise(is_exactly(), Floats{0.1F, 0.1F, 7, 7}));
  EXPECT_THAT(dst("--resampling mb1ic1iw4ow2", {1, 2, 3, 4}), Pointwise(is_exactly(), Floats{2, 4}));
}

TEST(Resampling, LinearBlendsNeighboursAndClampsAtTheEdges) {
  EXPECT_THAT(dst("--resampling --alg=linear mb1ic1iw2ow4", {4, 8}),
              Pointwise(is_exactly(), Floats{4, 5, 7, 8}));
  EXPECT_THAT(dst("--resampling --alg=linear mb1ic1ih2oh1", {1, 2, 4, 9}),
              Pointwise(is_exactly(), Floats{4}));
  EXPECT_THAT(outputs_for("--resampling --dir=BWD_D --alg=linear mb1ic1iw2ow4", {{kDiffDst, {1, 4, 8, 2}}})
                  .at(kDiffSrc),
              Pointwise(is_exactly(), Floats{6, 9}));
}

TEST(Lrn, DividesByTheSquaresAround) {
  // Across channels, alpha / n is 1 and the bases are 1 + 5, 1 + 14 and 1 + 13.
  EXPECT_THAT(dst("--lrn mb1ic3ls3alpha3beta1", {1, 2, 3}),
              Pointwise(brackets(), Floats{1 / 6.0, 2 / 15.0, 3 / 14.0}));
  // Within a channel n is 9, and every base is 1 + 15.
  EXPECT_THAT(dst("--lrn --alg=within mb1ic1ih2ls3alpha9", {1, 1, 2, 3}),
              Pointwise(brackets(), Floats{0.125, 0.125, 0.25, 0.375}));
}

TEST(Lrn, AGradientAlsoReachesTheNeighbours) {
  // y0 = x0 / b, with b = 1 + x0^2 + x1^2 = 6. Its slopes are 1 / b - 2 x0^2 / b^2, and -2 x0 x1 / b^2.
  EXPECT_THAT(outputs_for("--lrn --dir=BWD_D mb1ic2ls3alpha3beta1", {{kSrc, {1, 2}}, {kDiffDst, {36, 0}}})
                  .at(kDiffSrc),
              Pointwise(brackets(), Floats{4, -4}));
}

TEST(Normalization, EachKindHasItsOwnStatistics) {
  const Floats src{1, 3, 5, 11};
  const auto statistics = [&](const std::string& arguments, const Floats& means, const Floats& variances) {
    const Expected expected = outputs_for(arguments, {{kSrc, src}});
    EXPECT_THAT(expected.at(kMean), Pointwise(is_exactly(), means)) << arguments;
    EXPECT_THAT(expected.at(kVariance), Pointwise(is_exactly(), variances)) << arguments;
  };
  statistics("--lnorm 2x2", {2, 8}, {1, 9});
  statistics("--bnorm mb2ic2", {3, 7}, {4, 16});
  statistics("--gnorm g1mb1ic2iw2", {5}, {14});
  statistics("--gnorm g2mb1ic4iw1", {2, 8}, {1, 9});
}

TEST(Normalization, ScalesShiftsAndFusesRelu) {
  const std::map<Arg, Floats> inputs{{kSrc, {1, 3, 5, 11}}, {kScale, {2, 5}}, {kShift, {1, 3}}};
  EXPECT_THAT(outputs_for("--bnorm --flags=CH mb2ic2eps0", inputs).at(kDst),
              Pointwise(brackets(), Floats{-1, -2, 3, 8}));
  EXPECT_THAT(outputs_for("--bnorm --flags=CHR mb2ic2eps0", inputs).at(kDst),
              Pointwise(brackets(), Floats{0, 0, 3, 8}));
  EXPECT_THAT(outputs_for("--gnorm --flags=CH g2mb1ic2iw2eps0", inputs).at(kDst),
              Pointwise(brackets(), Floats{-1, 3, -2, 8}));
}

TEST(Normalization, GlobalStatisticsAndRms) {
  EXPECT_THAT(
      outputs_for("--bnorm --flags=G mb2ic1eps1", {{kSrc, {5, 9}}, {kMean, {1}}, {kVariance, {3}}}).at(kDst),
      Pointwise(brackets(), Floats{2, 4}));
  // The mean square is 1.5, and with the epsilon of 1/16 its root is 1.25.
  const Expected rms = outputs_for("--lnorm --flags=M 1x4", {{kSrc, {2, 1, -1, 0}}});
  EXPECT_THAT(rms.at(kDst), Pointwise(brackets(), Floats{1.6, 0.8, -0.8, 0}));
  EXPECT_FALSE(rms.contains(kMean));
}

TEST(Normalization, Gradients) {
  // The normalized values are -1, -1, 1, 1. diff_dst has the mean 3, and its product with them the mean 1.
  const std::map<Arg, Floats> inputs{
      {kSrc, {1, 1, 5, 5}}, {kMean, {3}}, {kVariance, {4}}, {kDiffDst, {1, 3, 2, 6}}, {kScale, {6}}};
  const Expected expected = outputs_for("--bnorm --dir=BWD_DW --flags=CH mb4ic1eps0", inputs);
  EXPECT_THAT(expected.at(kDiffSrc), Pointwise(brackets(), Floats{-3, 3, -6, 6}));
  EXPECT_THAT(expected.at(DNNL_ARG_DIFF_SCALE), Pointwise(brackets(), Floats{4}));
  EXPECT_THAT(expected.at(DNNL_ARG_DIFF_SHIFT), Pointwise(is_exactly(), Floats{12}));
  EXPECT_THAT(outputs_for("--bnorm --dir=BWD_DW --flags=GCR mb4ic1eps0", inputs).at(kDiffSrc),
              Pointwise(brackets(), Floats{0, 0, 6, 18}));
  EXPECT_THAT(obstacle_of("--bnorm --dir=BWD_D --flags=C mb4ic1"), HasSubstr("BWD_DW"));
}

TEST(Normalization, ALongSumOfExactDataKeepsATightBound) {
  const Expected expected = outputs_for("--bnorm mb3ic2iw10007", {});
  for (const Range variance : expected.at(kVariance)) EXPECT_LT(variance.high, variance.low * 1.00001);
}

}  // namespace
}  // namespace diffdnn

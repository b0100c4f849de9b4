// Ranges hold every result that a correct kernel may give, and little else.
#include "core/oracle/oracle.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/batch/line.hpp"
#include "core/generate/generate.hpp"
#include "core/oracle/bounded_sum.hpp"
#include "core/oracle/eltwise.hpp"
#include "core/oracle/range.hpp"
#include "core/testing/examples.hpp"

namespace diffdnn {
namespace {

Range stored(DataType type, Range range) {
  store_as(type, {&range, 1});
  return range;
}

TEST(Ranges, StayPointsOnlyWhileArithmeticIsExact) {
  EXPECT_EQ(Range::point(3) * Range::point(0.5), Range::point(1.5));
  const Range third = Range::point(1) / Range::point(3);
  EXPECT_TRUE(third.allows(1.0F / 3));
  EXPECT_EQ(std::nextafter(third.low, 1.0F), third.high);
  EXPECT_TRUE((Range::point(1) / Range{-1, 1}).is_unchecked());
  EXPECT_FALSE(Range::point(1).allows(NAN));
}

TEST(Ranges, AreRoundedAndSaturatedAsTheirTypeIs) {
  EXPECT_EQ(stored(DataType::s8, {2.4F, 2.5F}), Range::point(2));
  EXPECT_EQ(stored(DataType::s8, {2.4F, 2.6F}), (Range{2, 3}));
  EXPECT_EQ(stored(DataType::u8, {-9, 300}), (Range{0, 255}));
  EXPECT_EQ(stored(DataType::bf16, Range::point(257)), Range::point(256));
  EXPECT_EQ(stored(DataType::s32, Range::point(3e9F)), (Range{2147483520.0F, 0x1p31F}));
}

TEST(Ranges, AComparisonIsOpenOnlyAtItsEdge) {
  const Ranges ranges = ranges_for("--binary --alg=div --attr-post-ops=ge:f32:1 2:2",
                                   {{DNNL_ARG_SRC_0, {1, 1}},
                                    {DNNL_ARG_SRC_1, {3, 3}},
                                    {post_op_arg(0, DNNL_ARG_SRC_1), {1.0F / 3, 0.33F}}});
  EXPECT_EQ(ranges, (Ranges{{0, 1}, {1, 1}}));
}

TEST(BoundedSum, HoldsEveryOrderAndRefusesALostTerm) {
  constexpr Dim kTerms = 1000;
  Random random(1);
  Floats values(kTerms);
  for (float& value : values) value = static_cast<float>(random.unit() + 0.5) * random.pick({-1.0F, 1.0F});
  const Range range = bounded_sum({{kTerms, 1, 0, 0}}, 1, {values}).front();
  EXPECT_TRUE(range.allows(std::accumulate(values.begin(), values.end(), 0.0F)));
  std::ranges::sort(values);
  EXPECT_TRUE(range.allows(std::accumulate(values.begin(), values.end(), 0.0F)));
  EXPECT_FALSE(range.allows(std::accumulate(values.begin() + 1, values.end(), 0.0F)));
}

TEST(EltwiseRanges, FollowTheFormulaThroughItsTurningPoint) {
  EXPECT_EQ(eltwise(dnnl_eltwise_square, Range{-2, 3}, 0, 0), (Range{0, 9}));
  const Range dip = eltwise(dnnl_eltwise_gelu_erf, Range{-2, 0}, 0, 0);
  EXPECT_NEAR(dip.low, -0.16997, 1e-4);
  const Range e = eltwise(dnnl_eltwise_exp, Range::point(1), 0, 0);
  EXPECT_TRUE(e.allows(std::exp(1.0F)));
  EXPECT_FALSE(e.allows(std::exp(1.0001F)));
  EXPECT_TRUE(eltwise(dnnl_eltwise_sqrt, Range::point(-1), 0, 0).is_unchecked());
}

TEST(Obstacles, GiveTheirReason) {
  const std::map<std::string, std::string> reasons{
      {"--matmul --dt=f64 2x2:2x2", "f64"},
      {"--matmul --attr-post-ops=clip:2:1 2x2:2x2", "undefined: clip"},
      {"--matmul --attr-dropout=0.5 2x2:2x2", "attr-dropout"},
      {"--matmul --attr-scales=dst:common:0 2x2:2x2", "dst scale of 0"},
      {"--reorder --ddt=s4 --strides=:2 2", "share bytes"},
      {"--resampling --dir=BWD_D mb1ic1iw337ow32364", "tie"},
      {"--matmul 2x0:0x2", "empty dim"},
      {"--matmul 99999x99999:99999x99999", "too large"},
      {"--binary --inplace=true --ddt=s8 2:2", "in-place"}};
  for (const auto& [line, reason] : reasons) EXPECT_THAT(obstacle_of(line), testing::HasSubstr(reason));
  EXPECT_EQ(obstacle_of("--matmul 2x2:2x2"), "");
}

bool is_vacuous(const Case& c) {
  const Plan plan = make_plan(c);
  Floats storage(Data::floats_for(plan));
  return prepare_run(c, Data(plan, storage.data()), 0).vacuous;
}

TEST(Vacuity, IsNoticedAndRare) {
  EXPECT_TRUE(is_vacuous(parse_line("--matmul --attr-post-ops=linear:0:1 9x9:9x9")));
  Random random(1);
  int vacuous = 0;
  for (int count = 0; count < 1000; ++count) vacuous += is_vacuous(draw_case({.large_share = 0}, random));
  EXPECT_LT(vacuous, 50);
}

}  // namespace
}  // namespace diffdnn

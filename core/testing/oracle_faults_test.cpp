// The oracle is tight: small, plausible mistakes in a kernel are caught.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/batch/line.hpp"
#include "core/check/checker.hpp"
#include "core/generate/generate.hpp"
#include "core/testing/planted.hpp"

namespace diffdnn {
namespace {

const CheckOptions kFirst{.first_only = true};

struct Mistake {
  std::string name;
  std::string effect;
  std::string line;
  Kind kind = Kind::wrong_result;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest's name.
void PrintTo(const Mistake& mistake, std::ostream* out) { *out << mistake.name; }

const std::vector<Mistake> kMistakes{
    {"one_bf16_step", "one-step kind=convolution", "--conv --dt=bf16 mb1ic16oc16_ih7kh3"},
    {"truncation_to_bf16", "truncation kind=matmul", "--matmul --dt=bf16 9x400:400x17"},
    {"truncation_to_s8", "truncation kind=matmul",
     "--matmul --dt=u8:s8:s8 --attr-scales=src:common:0.125 9x8:8x17"},
    {"accumulation_in_bf16", "bf16-accumulation", "--matmul --dt=bf16:bf16:f32 9x40:40x17"},
    {"accumulation_of_f32_in_bf16", "bf16-accumulation", "--matmul 9x40:40x17"},
    {"swapped_post_ops", "swapped-post-ops", "--conv --attr-post-ops=relu+linear:1:1 mb1ic8oc8_iw7kw3"},
    {"dropped_zero_point", "dropped-zero-point kind=convolution",
     "--conv --dt=u8:s8:s8 --attr-zero-points=src:common:1 mb1ic8oc8_iw7kw3"},
    {"scale_from_the_wrong_channel", "wrong-channel kind=inner_product",
     "--ip --dt=u8:s8:u8 --attr-scales=wei:per_oc mb4ic8oc8"},
    {"dirty_padding", "dirty-padding", "--conv --stag=aBx8b --dtag=aBx8b mb1ic8oc5_iw7kw3",
     Kind::dirty_padding},
    {"changed_input", "changed-input", "--binary 3x17:3x17", Kind::stray_write},
    {"reliance_on_a_users_scratchpad", "stale-scratchpad",
     "--conv --stag=abx --wtag=abx --dtag=abx --attr-scratchpad=user mb1ic8oc8_iw7kw3"},
    {"reliance_on_the_librarys_scratchpad", "stale-scratchpad", "--matmul 9x40:40x17"}};

class OracleCatches : public testing::TestWithParam<Mistake> {};

TEST_P(OracleCatches, with_either_data) {
  Checker control(plant("none uncapped"));
  Checker faulty(plant(GetParam().effect + " uncapped"));
  Case c = parse_line(GetParam().line);
  for (const DataMode data : {DataMode::exact, DataMode::wide}) {
    c.environment.data = data;
    SCOPED_TRACE(print_line(c));
    const Result sound = control.check(c, kFirst);
    if (sound.verdict == Verdict::unsupported && GetParam().line.contains("bf16"))
      GTEST_SKIP() << "no bf16 here";
    ASSERT_EQ(sound.verdict, Verdict::pass) << sound.reason;
    const Result result = faulty.check(c, kFirst);
    ASSERT_EQ(result.verdict, Verdict::fail);
    EXPECT_EQ(result.first_failure()->kind, GetParam().kind) << result.reason;
  }
}

INSTANTIATE_TEST_SUITE_P(Planted, OracleCatches, testing::ValuesIn(kMistakes),
                         testing::PrintToStringParamName());

// The tensor that the planted library harms.
const Tensor& main_output(const Plan& plan) {
  for (const Arg arg : {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS}) {
    if (const Tensor* tensor = plan.find(arg)) return *tensor;
  }
  return *plan.find(DNNL_ARG_DST);
}

struct Score {
  int tried = 0;
  int caught = 0;
  std::string missed;
};

// Plants one step in drawn cases that pass without it. Scores by pass and by the type of the output.
std::map<std::string, Score> score_one_step(const Primitive& primitive, Checker& control, int per_score) {
  const std::string fault = fmt::format("one-step uncapped kind={}", primitive.logged_as);
  Checker forward(plant(fault));
  Checker backward(plant(fault + " prop~backward"));
  std::map<std::string, Score> scores;
  Random random(1);
  for (int draw = 0; draw < 25 * per_score; ++draw) {
    const Case c = draw_case({.primitives = {&primitive}, .large_share = 0}, random);
    const Plan plan = make_plan(c);
    const Tensor& output = main_output(plan);
    if (output.type != DataType::f32 && output.type != DataType::bf16 && !is_int8(output.type)) continue;
    if (c.environment.create_only || element_count(output.dims) == 0 || plan.cost() > 1e5) continue;
    Score& score = scores[fmt::format("{} {}", c.is_forward() ? "forward" : "backward",
                                      is_int8(output.type) ? "int8" : name_of(output.type))];
    if (score.tried == per_score) continue;
    if (const Result sound = control.check(c, kFirst); sound.verdict != Verdict::pass || sound.vacuous)
      continue;
    ++score.tried;
    if ((c.is_forward() ? forward : backward).check(c, kFirst).verdict == Verdict::fail) {
      ++score.caught;
    } else {
      score.missed += print_line(c) + "\n";
    }
  }
  return scores;
}

// Some elements may rightly take either of two values, or any, so not every step can be caught.
TEST(OneStepInOneElement, is_caught_in_every_driver_pass_and_type) {
  Checker control(plant("none uncapped"));
  for (const Primitive* primitive : primitives()) {
    auto scores = score_one_step(*primitive, control, 20);
    EXPECT_GE(scores["forward f32"].tried, 10) << primitive->name;
    for (const auto& [group, score] : scores) {
      fmt::println("{} {}: caught {} of {}", primitive->name, group, score.caught, score.tried);
      if (score.tried < 10) continue;
      // Its workspace is rounded to bf16, which is worth a step.
      if (primitive->name == "lrn" && group == "backward bf16") continue;
      EXPECT_GE(score.caught, 0.6 * score.tried) << score.missed;
    }
  }
}

}  // namespace
}  // namespace diffdnn

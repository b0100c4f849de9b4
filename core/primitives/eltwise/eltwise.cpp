#include "core/oracle/eltwise.hpp"

#include "core/case/encoding.hpp"
#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/eltwise/derivative.hpp"
#include "core/primitives/kit/shaped.hpp"

namespace diffdnn {
namespace {

using enum DataType;

// In Case::reals.
constexpr std::size_t kAlpha = 0;
constexpr std::size_t kBeta = 1;
// The accuracy of the approximations was measured up to here.
constexpr float kWidest = 80;

bool is_one_of(const Case& c, std::initializer_list<Algorithm> algorithms) {
  return std::ranges::contains(algorithms, forward_algorithm(c.algorithm));
}
bool uses_dst(const Case& c) { return forward_algorithm(c.algorithm) != c.algorithm; }
bool is_clip(const Case& c) { return is_one_of(c, {dnnl_eltwise_clip, dnnl_eltwise_clip_v2}); }
bool has_beta(const Case& c) {
  return is_clip(c) || is_one_of(c, {dnnl_eltwise_linear, dnnl_eltwise_hardsigmoid, dnnl_eltwise_hardswish,
                                     dnnl_eltwise_pow});
}
bool has_alpha(const Case& c) {
  return has_beta(c) ||
         is_one_of(c, {dnnl_eltwise_relu, dnnl_eltwise_elu, dnnl_eltwise_swish, dnnl_eltwise_soft_relu});
}
bool takes_integers(const Case& c) {
  return c.is_forward() && !uses_dst(c) &&
         is_one_of(c, {dnnl_eltwise_relu, dnnl_eltwise_linear, dnnl_eltwise_clip});
}
bool needs_positive_input(const Case& c) {
  return is_one_of(c, {dnnl_eltwise_sqrt, dnnl_eltwise_log}) ||
         (c.algorithm == dnnl_eltwise_pow && c.reals[kBeta] != std::floor(c.reals[kBeta]));
}
// A kernel must then keep the formula away from padding.
bool moves_zero(const Case& c) { return eltwise(c.algorithm, 0.0, c.reals[kAlpha], c.reals[kBeta]) != 0; }
// The forward tensor that the primitive reads.
Arg data_arg(const Case& c) { return !c.is_forward() && uses_dst(c) ? DNNL_ARG_DST : DNNL_ARG_SRC; }

class Eltwise final : public ShapedPrimitive {
 public:
  Eltwise() : ShapedPrimitive("eltwise", "1") {
    weight = 0.35;
    // Post-ops look for the dims of dst.
    operand_specs = {{"data", "data", DNNL_ARG_DST}};
    attribute_support = {.post_ops = {PostOpKind::binary}};
    options = {direction_option("FWD_D"),
               types_option("dt", {0}),
               tags_option("tag", {0}, "abx"),
               algorithm_option(algorithms_of("eltwise")),
               real_option("alpha", DIFFDNN_FIELD(reals[kAlpha]), 0),
               real_option("beta", DIFFDNN_FIELD(reals[kBeta]), 0),
               batch_option(DIFFDNN_FIELD(shapes[0][0])),
               in_place_option()};

    knobs.push_back(
        direction_knob({{Direction::training, 2}, {Direction::inference, 1}, {Direction::backward_data, 2}}));
    add_shape_knobs(knobs, 1, {1, 1.5, 2, 3, 1, 0.1});
    std::vector<Choice<Algorithm>> algorithms;
    for (const Algorithm algorithm : algorithms_of("eltwise")) algorithms.push_back({algorithm});
    knobs.push_back(algorithm_knob(algorithms));
    knobs.push_back(
        choice_knob<float>("alpha", DIFFDNN_FIELD(reals[kAlpha]),
                           {{0, 0.5}, {1, 2}, {2}, {0.25}, {-1}, {-2, 0.5}, {0.1F}, {1.702F, 0.5}})
            .when(has_alpha));
    knobs.push_back(choice_knob<float>("beta", DIFFDNN_FIELD(reals[kBeta]),
                                       {{0}, {1}, {2}, {0.5, 2}, {3}, {-1}, {1.5}, {6, 0.5}, {-0.3F, 0.5}})
                        .when(has_beta));
    knobs.push_back(
        type_knob("data", 0, {{f32, 6}, {bf16, 2.5}, {s8, 0.5}, {u8, 0.5}, {s32, 0.5}, {f16, 0.15}}));
    knobs.push_back(tag_knob("data", 0, activation_tags()));
    knobs.push_back(offset_knob("data", 0, 0.01));
    knobs.push_back(flag_knob("in place", DIFFDNN_FIELD(in_place), 0.2));
  }

  void repair(Case& c) const override {
    DataType& type = c.operands[0].type;
    float& alpha = c.reals[kAlpha];
    float& beta = c.reals[kBeta];
    if (c.algorithm == dnnl_eltwise_round && !c.is_forward()) c.direction = Direction::training;
    if (c.algorithm == dnnl_eltwise_round || (is_integer(type) && !takes_integers(c))) type = f32;
    if (!has_alpha(c)) alpha = 0;
    if (!has_beta(c)) beta = 0;
    if (is_clip(c) && beta < alpha) std::swap(alpha, beta);
    if (uses_dst(c) && !is_clip(c)) alpha = std::fabs(alpha);
    if (c.algorithm == dnnl_eltwise_soft_relu && alpha == 0) alpha = 1;
    // benchdnn would run the forward pass in place too, and so refuses.
    if (!c.is_forward() && !uses_dst(c)) c.in_place = false;
  }

  void favour(Case& c, Random& random) const override {
    if (is_integer(c.operands[0].type)) {
      c.algorithm = random.pick({dnnl_eltwise_relu, dnnl_eltwise_linear, dnnl_eltwise_clip});
      if (!c.is_forward()) c.direction = Direction::inference;
    }
    // Only the reference kernel has post-ops.
    if (random.chance(0.6)) c.attributes.post_ops.clear();
    // These would make the output a constant.
    float& alpha = c.reals[kAlpha];
    float& beta = c.reals[kBeta];
    if (!has_beta(c)) return;
    if (alpha == 0 && !is_clip(c)) alpha = 0.5;
    if (is_clip(c) ? beta == alpha : beta == 0 && c.algorithm == dnnl_eltwise_pow) beta += 4;
    if (c.algorithm == dnnl_eltwise_hardsigmoid) beta = std::min(beta, 1.0F);
  }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = ShapedPrimitive::smaller_forms(c);
    if (moves_zero(c)) {
      Case& constant = forms.emplace_back(c);
      constant.algorithm = dnnl_eltwise_linear;
      constant.reals = {0, 1};
    }
    return forms;
  }

  void add_facts(const Case& c, Facts& facts) const override {
    if (uses_dst(c)) facts.emplace_back("algorithm uses dst");
    if (moves_zero(c)) facts.emplace_back("moves 0");
    if (c.reals[kAlpha] != 0) facts.emplace_back("alpha != 0");
    if (c.reals[kAlpha] < 0) facts.emplace_back("alpha < 0");
    if (c.reals[kBeta] != 0) facts.emplace_back("beta != 0");
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (c.algorithm == dnnl_eltwise_round && !c.is_forward()) return "undefined: round has no backward pass";
    return std::nullopt;
  }

  Plan plan(const Case& c) const override {
    const Tensor src = tensor_of(c, 0, "src", DNNL_ARG_SRC);
    const Tensor dst = tensor_like(src, "dst", DNNL_ARG_DST, Role::output);
    const auto forward = [&](Direction direction, Argument from, Argument to) {
      return Call{"dnnl_eltwise_forward_primitive_desc_create",
                  {Handle::result, Handle::engine, constant_of(direction), constant_of(c.algorithm),
                   std::move(from), std::move(to), c.reals[kAlpha], c.reals[kBeta], Handle::attributes}};
    };
    Plan plan;
    if (c.is_forward()) {
      plan = {.tensors = {src, dst},
              .create = forward(c.direction, DescriptorOf{src.arg}, DescriptorOf{dst.arg})};
    } else {
      plan = {.tensors = {tensor_of(c, 0, uses_dst(c) ? "dst" : "src", data_arg(c)),
                          tensor_like(src, "diff_dst", DNNL_ARG_DIFF_DST),
                          tensor_like(src, "diff_src", DNNL_ARG_DIFF_SRC, Role::output)},
              .forward = forward(Direction::training, src, dst),
              .create = {
                  "dnnl_eltwise_backward_primitive_desc_create",
                  {Handle::result, Handle::engine, constant_of(c.algorithm), DescriptorOf{DNNL_ARG_DIFF_SRC},
                   DescriptorOf{DNNL_ARG_DIFF_DST}, DescriptorOf{data_arg(c)}, c.reals[kAlpha],
                   c.reals[kBeta], Handle::forward, Handle::attributes}}};
    }
    if (c.in_place) plan.tensors.back().shares = c.is_forward() ? DNNL_ARG_SRC : DNNL_ARG_DIFF_DST;
    return plan;
  }

  Values values(const Case& c, const Tensor& tensor, int attempt) const override {
    if (tensor.arg != data_arg(c)) return {};
    if (is_integer(tensor.type)) return distinct_values(c, attempt);
    const bool exact = c.environment.data == DataMode::exact;
    const float most = attempt > 0 ? 4.0F / static_cast<float>(attempt) : exact ? 8 : kWidest;
    return {.least = needs_positive_input(c) ? 0 : -most,
            .most = most,
            .step = exact ? 0.125F : 0,
            .zeros = true};
  }

  void derive_inputs(const Case& c, const Data& data) const override {
    const DataType type = c.operands[0].type;
    if (is_integer(type)) return;
    const std::span<float> values = data.input(data_arg(c));
    // Approximations switch formula at many magnitudes, so wide data covers each power of two alike.
    for (std::size_t i = 0; i < values.size() && c.environment.data != DataMode::exact; ++i)
      values[i] = std::ldexp(values[i], -static_cast<int>(i % 11));
    if (data_arg(c) == DNNL_ARG_DST) {
      for (float& value : values) {
        const double result = eltwise(c.algorithm, value, c.reals[kAlpha], c.reals[kBeta]);
        value = static_cast<float>(std::min<double>(result, info(type).highest));
      }
    }
    round_to(type, values);
  }

  Expected reference(const Case& c, const Data& data) const override {
    const auto values = data.input(data_arg(c));
    if (c.is_forward()) {
      Ranges ranges = ranges_of(values);
      apply_eltwise(c.algorithm, c.reals[kAlpha], c.reals[kBeta], ranges);
      return finish_dst(c, data, std::move(ranges));
    }
    Expected expected;
    Ranges& ranges = expected[DNNL_ARG_DIFF_SRC] = ranges_of(data.input(DNNL_ARG_DIFF_DST));
    for (std::size_t i = 0; i < ranges.size(); ++i)
      ranges[i] = ranges[i] * eltwise_derivative(c.algorithm, values[i], c.reals[kAlpha], c.reals[kBeta]);
    return expected;
  }
};

}  // namespace

const Primitive& eltwise_primitive() {
  static const Eltwise primitive;
  return primitive;
}

}  // namespace diffdnn

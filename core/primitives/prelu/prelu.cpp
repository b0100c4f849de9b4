#include "core/oracle/bounded_sum.hpp"
#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/kit/reducing.hpp"
#include "core/primitives/kit/shaped.hpp"

namespace diffdnn {
namespace {

using enum DataType;

constexpr std::size_t kSrc = 0;
constexpr std::size_t kWeights = 1;

// `values` where src is positive, and `values` times the slope elsewhere.
Ranges sloped(const Data& data, std::span<const float> values) {
  const auto src = data.input(DNNL_ARG_SRC);
  const std::vector<float> slopes = broadcast_input(data, DNNL_ARG_WEIGHTS, data.dims(DNNL_ARG_SRC));
  Ranges ranges = ranges_of(values);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const Range x = range_of(src[i]);
    const Range product = ranges[i] * range_of(slopes[i]);
    const Range either = x.low > 0 ? ranges[i] : x.high <= 0 ? product : hull(ranges[i], product);
    // A kernel may compute both sides and add them, so a NaN in either can show.
    ranges[i] = unless_unchecked(x, product, either);
  }
  return ranges;
}

Ranges slope_gradients(const Data& data) {
  const auto src = data.input(DNNL_ARG_SRC);
  std::vector<float> negatives(src.size());
  // An infinity becomes a NaN, since a kernel may multiply it by zero.
  std::ranges::transform(src, negatives.begin(), [](float x) { return x > 0 ? x * 0 : x; });
  const Dims& kept = data.dims(DNNL_ARG_WEIGHTS);
  return bounded_sum(reducing_loops(data.dims(DNNL_ARG_SRC), kept, true), element_count(kept), {negatives},
                     Factor{data.input(DNNL_ARG_DIFF_DST)});
}

class Prelu final : public ShapedPrimitive {
 public:
  Prelu() : ShapedPrimitive("prelu", "1:1") {
    operand_specs = {{"src", "data", DNNL_ARG_SRC}, {"wei", "wei", DNNL_ARG_WEIGHTS}};
    options = {direction_option("FWD_D"), types_option("sdt", {kSrc, kWeights}, "f32:f32", true),
               tags_option("stag", {kSrc, kWeights}, "abx:any", true)};

    knobs.push_back(
        direction_knob({{Direction::training, 2}, {Direction::inference, 1}, {Direction::backward, 3}}));
    add_shape_knobs(knobs, 1, {0.3, 1, 2, 3, 1.5});
    knobs.push_back(broadcast_knob("wei broadcast", kWeights, 0.85));
    for (const std::size_t operand : {kSrc, kWeights}) {
      const std::string tensor = operand_name(operand);
      knobs.push_back(
          type_knob(tensor, operand, {{f32, 5}, {bf16, 2}, {s8, 1}, {u8, 0.5}, {s32, 0.7}, {f16, 0.1}}));
      knobs.push_back(
          tag_knob(tensor, operand, operand == kSrc ? activation_tags() : activation_tags({{"any", 12}})));
    }
  }

  void repair(Case& c) const override { repair_kept_shape(c); }

  void favour(Case& c, Random& random) const override {
    // The optimized kernels take one slope, one for each channel, or one for each element.
    if (random.chance(0.6)) c.shapes[kWeights] = masked(c.shapes[kSrc], random.pick<Mask>({0, 2, 2, 2, ~0U}));
    Layout& layout = c.operands[kWeights].layout;
    if (layout.is_explicit() && random.chance(0.7)) layout = c.operands[kSrc].layout;
  }

  void add_facts(const Case& c, Facts& facts) const override {
    add_kept_shape_facts(c, "wei is shared over", facts);
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (!c.is_forward() && element_count(c.shapes[kSrc]) == 0 && element_count(c.shapes[kWeights]) != 0)
      return "undefined: the gradient of slopes that no element uses";
    return kept_shape_obstacle(c);
  }

  Plan plan(const Case& c) const override {
    const Tensor src = tensor_of(c, kSrc, "src", DNNL_ARG_SRC);
    const Tensor weights = tensor_of(c, kWeights, "weights", DNNL_ARG_WEIGHTS);
    const Tensor dst = tensor_like(src, "dst", DNNL_ARG_DST, Role::output);
    const auto forward = [&](Direction direction, Argument to) {
      return Call{"dnnl_prelu_forward_primitive_desc_create",
                  {Handle::result, Handle::engine, constant_of(direction), DescriptorOf{src.arg},
                   DescriptorOf{weights.arg}, std::move(to), Handle::attributes}};
    };
    if (c.is_forward())
      return {.tensors = {src, weights, dst}, .create = forward(c.direction, DescriptorOf{dst.arg})};
    return {.tensors = {src, weights, tensor_like(src, "diff_dst", DNNL_ARG_DIFF_DST),
                        tensor_like(src, "diff_src", DNNL_ARG_DIFF_SRC, Role::output),
                        tensor_like(weights, "diff_weights", DNNL_ARG_DIFF_WEIGHTS, Role::output)},
            .forward = forward(Direction::training, dst),
            .create = {"dnnl_prelu_backward_primitive_desc_create",
                       {Handle::result, Handle::engine, DescriptorOf{src.arg}, DescriptorOf{weights.arg},
                        DescriptorOf{DNNL_ARG_DIFF_SRC}, DescriptorOf{DNNL_ARG_DIFF_WEIGHTS},
                        DescriptorOf{DNNL_ARG_DIFF_DST}, Handle::forward, Handle::attributes}}};
  }

  Values values(const Case& c, const Tensor& tensor, int attempt) const override {
    if (tensor.arg == DNNL_ARG_WEIGHTS) return {.least = -4, .most = 4};
    if (c.is_forward()) return distinct_values(c, attempt);
    if (tensor.arg == DNNL_ARG_SRC) return {.least = -6, .most = 4, .zeros = true};
    // Sparse gradients keep a long sum within a narrow type.
    constexpr double kTerms = 64;
    const double share = kTerms * static_cast<double>(element_count(c.shapes[kWeights])) /
                         static_cast<double>(element_count(tensor.dims));
    const bool narrow = is_int8(c.operands[kWeights].type);
    return {.least = -5, .most = 5, .density = narrow ? static_cast<float>(std::clamp(share, 0.15, 1.0)) : 1};
  }

  Expected reference(const Case& c, const Data& data) const override {
    Expected expected;
    if (c.is_forward()) {
      expected[DNNL_ARG_DST] = sloped(data, data.input(DNNL_ARG_SRC));
    } else {
      expected[DNNL_ARG_DIFF_SRC] = sloped(data, data.input(DNNL_ARG_DIFF_DST));
      expected[DNNL_ARG_DIFF_WEIGHTS] = slope_gradients(data);
    }
    return expected;
  }
};

}  // namespace

const Primitive& prelu_primitive() {
  static const Prelu primitive;
  return primitive;
}

}  // namespace diffdnn

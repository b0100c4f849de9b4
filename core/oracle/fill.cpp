#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/case/encoding.hpp"
#include "core/case/primitive.hpp"
#include "core/oracle/oracle.hpp"
#include "core/oracle/post_ops.hpp"
#include "core/support/random.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// Random bits from the index alone, so that the loops below vectorize.
std::uint32_t scramble(std::uint32_t key, std::size_t index) {
  std::uint32_t bits = (static_cast<std::uint32_t>(index) * 0x9e3779b1) ^ key;
  bits = (bits ^ (bits >> 16)) * 0x7feb352d;
  bits = (bits ^ (bits >> 15)) * 0x846ca68b;
  return bits ^ (bits >> 16);
}

float fraction(std::uint32_t bits) {
  return static_cast<float>(static_cast<std::int32_t>(bits >> 8)) * 0x1p-24F;
}

DIFFDNN_VECTORIZED void draw_values(std::span<float> out, const Values& values, std::uint32_t key) {
  const std::size_t size = out.size();
  if (values.step == 0) {
    // A sum and then a product, so that no host fuses them and rounds differently.
    const float width = values.most - values.least;
    const float start = values.least / width;
    for (std::size_t i = 0; i < size; ++i) out[i] = (start + fraction(scramble(key, i))) * width;
  } else if (values.powers_of_two) {
    const auto first = std::bit_cast<std::int32_t>(values.least) >> 23;
    const auto count = static_cast<float>((std::bit_cast<std::int32_t>(values.most) >> 23) - first + 1);
    for (std::size_t i = 0; i < size; ++i) {
      out[i] =
          std::bit_cast<float>((first + static_cast<std::int32_t>(fraction(scramble(key, i)) * count)) << 23);
    }
  } else {
    const float step = values.step;
    const float first = std::ceil(values.least / step);
    const float last = std::floor(values.most / step);
    const float skip = !values.zeros && first <= 0 && last >= 0 && first < last ? 1 : 0;
    const float count = last - first + 1 - skip;
    for (std::size_t i = 0; i < size; ++i) {
      const float multiple =
          first + static_cast<float>(static_cast<std::int32_t>(fraction(scramble(key, i)) * count));
      out[i] = (multiple >= 0 ? multiple + skip : multiple) * step;
    }
  }
  const float density = values.density;
  if (density >= 1) return;
  for (std::size_t i = 0; i < size; ++i) out[i] = fraction(scramble(~key, i)) < density ? out[i] : 0;
}

void add_special_values(std::span<float> out, DataType type, Random& random) {
  using Limits = std::numeric_limits<float>;
  if (out.empty() || is_integer(type) || info(type).bits < 16) return;
  const float denormal = std::ldexp(1.0F, info(type).least_exponent - 2);
  for (std::size_t count = 1 + (out.size() / 256); count > 0; --count) {
    out[random.below(out.size())] =
        random.pick({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), denormal, -denormal});
  }
}

Values quant_values(const Quants& quants, Arg arg, const Values& varying) {
  const Quant* quant = find_quant(quants, arg);
  return quant->mask == 0 ? Values::constant(quant->value) : varying;
}

// The values of an attribute's tensor; none for the primitive's own.
std::optional<Values> attribute_values(const Case& c, const Tensor& tensor) {
  const Attributes& attributes = c.attributes;
  if (const int slot = tensor.arg / DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE; slot > 0) {
    const PostOp& post_op = attributes.post_ops[slot - 1];
    if (tensor.arg == post_op_arg(slot - 1, DNNL_ARG_SRC_2)) return condition_values(c);
    if (post_op.kind == PostOpKind::prelu) return Values{.least = -4, .most = 4};
    if (is_comparison(post_op.algorithm)) return Values{.least = -2, .most = 3, .step = 1, .zeros = true};
    return Values{};
  }
  if ((tensor.arg & DNNL_ARG_ATTR_SCALES) != 0) {
    return quant_values(attributes.scales, tensor.arg ^ DNNL_ARG_ATTR_SCALES,
                        {.least = 0.25, .most = 2, .powers_of_two = true});
  }
  if ((tensor.arg & DNNL_ARG_ATTR_ZERO_POINTS) != 0) {
    return quant_values(attributes.zero_points, tensor.arg ^ DNNL_ARG_ATTR_ZERO_POINTS,
                        {.least = -3, .most = 4});
  }
  return std::nullopt;
}

}  // namespace

Values condition_values(const Case& c) {
  return {.least = c.environment.data == DataMode::exact ? 0.0F : -2.0F, .most = 2, .density = 0.5};
}

void fill_inputs(const Case& c, const Data& data, int run, int attempt) {
  const Environment& environment = c.environment;
  for (const Tensor& tensor : data.plan().tensors) {
    const std::span<float> out = data.input(tensor.arg);
    if (out.empty()) continue;
    Random random((std::uint64_t{environment.seed} << 32) + (tensor.arg * 256) + (run * 16) + attempt);
    const auto stated = attribute_values(c, tensor);
    Values values = stated ? *stated : c.primitive->values(c, tensor, attempt);
    const DataType type = tensor.input_type();
    values.least = std::clamp(values.least, info(type).lowest, info(type).highest);
    values.most = std::clamp(values.most, info(type).lowest, info(type).highest);
    if (values.step < 0) values.step = environment.data == DataMode::exact ? 1 : 0;
    if (is_integer(type) || type == DataType::e8m0) values.step = std::max(values.step, 1.0F);
    if (values.least == values.most) {
      std::ranges::fill(out, values.least);
    } else {
      draw_values(out, values, static_cast<std::uint32_t>(random.next()));
    }
    if (!is_integer(type) || values.least == values.most) round_to(type, out);
    if (environment.data == DataMode::special && !stated) add_special_values(out, type, random);
  }
  for (const Tensor& tensor : data.plan().tensors) {
    if (tensor.shares != 0 && tensor.is_read())
      std::ranges::copy(data.input(tensor.shares), data.input(tensor.arg).begin());
  }
  c.primitive->derive_inputs(c, data);
}

}  // namespace diffdnn

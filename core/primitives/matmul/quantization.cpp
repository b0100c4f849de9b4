#include "core/primitives/matmul/quantization.hpp"

#include <numeric>

#include "core/primitives/kit/product.hpp"

namespace diffdnn {
namespace {

DataType type_of(const Case& c, std::size_t operand) { return c.operands[operand].type; }
Mask last_dim(const Case& c) { return Mask{1} << (c.shapes[0].size() - 1); }

// Along K; 1 if the values are not grouped.
Dim group_size(const Quant& quant) {
  if (quant.groups.empty() || quant.arg == DNNL_ARG_DST) return 1;
  return quant.groups[quant.arg == DNNL_ARG_SRC ? 1 : 0];
}

void make_common(Quant& quant) {
  if (quant.mask != 0) quant = {.arg = quant.arg, .value = 2, .type = quant.type};
}

void favour_mask(const Case& c, Quant& quant, bool is_scale, Dim group, Random& random) {
  const Mask last = last_dim(c);
  const Mask both = last | (last >> 1);
  const bool quantized =
      info(type_of(c, quant.arg == DNNL_ARG_SRC ? Product::kSrc : Product::kWeights)).bits <= 8;
  const bool grouped = quantized && random.chance(is_int8(type_of(c, Product::kSrc)) ? 0.25 : 0.6);
  quant.groups.clear();
  if (quant.mask == 0) return;
  if (quant.arg == DNNL_ARG_WEIGHTS) {
    if (!grouped || quant.mask != (2 * last) - 1) quant.mask = grouped ? both : last;
    if (grouped && (is_int8(type_of(c, Product::kSrc)) || random.chance(0.8))) quant.groups = {group, 1};
  } else if (quant.arg == DNNL_ARG_SRC && grouped && group % 32 == 0) {
    quant.mask = is_scale ? (2 * last) - 1 : both;
    quant.groups = {1, group};
  } else if (is_scale && random.chance(0.15)) {
    quant.mask = quant.arg == DNNL_ARG_SRC ? last >> 1 : last;
  } else if (!is_scale && quant.arg == DNNL_ARG_DST && last == 2) {
    quant.mask = last;
  } else {
    make_common(quant);
  }
}

}  // namespace

void repair_matmul_quantization(Case& c) {
  Attributes& attributes = c.attributes;
  const bool integer_weights = is_integer(type_of(c, Product::kWeights));
  const bool integer_src = is_int8(type_of(c, Product::kSrc));
  std::erase_if(attributes.zero_points, [&](const Quant& quant) {
    return !(quant.arg == DNNL_ARG_WEIGHTS ? integer_weights : integer_src);
  });
  const Quant* weights = find_quant(attributes.zero_points, DNNL_ARG_WEIGHTS);
  if (!integer_src || weights == nullptr || weights->groups.empty()) attributes.reductions.clear();
  if (integer_weights && !integer_src) attributes.fpmath_on_integers = true;

  Dim multiple = 1;
  Dim smallest = kMaxDim;
  for (const Quants* quants : {&attributes.scales, &attributes.zero_points}) {
    for (const Quant& quant : *quants) {
      multiple = std::lcm(multiple, group_size(quant));
      if (!quant.groups.empty()) smallest = std::min(smallest, group_size(quant));
    }
  }
  for (Quant& reductions : attributes.reductions) {
    reductions.mask = (2 * last_dim(c)) - 1;
    if (reductions.groups.empty() || smallest % group_size(reductions) != 0)
      reductions.groups = {1, smallest};
  }
  Dim& k = c.shapes[0].back();
  c.shapes[1].rbegin()[1] = k = (k + multiple - 1) / multiple * multiple;
}

void favour_matmul_quantization(Case& c, Random& random) {
  Attributes& attributes = c.attributes;
  const DataType src = type_of(c, Product::kSrc);
  const bool decompresses = !is_int8(src) && is_integer(type_of(c, Product::kWeights));
  if (decompresses) {
    attributes.fpmath = src == DataType::bf16  ? FpMath::bf16
                        : src == DataType::f16 ? FpMath::f16
                                               : random.pick({FpMath::strict, FpMath::strict, FpMath::bf16});
    if (random.chance(0.5))
      put_quant(attributes.scales,
                {.arg = DNNL_ARG_WEIGHTS, .mask = 1, .type = random.pick({DataType::f32, src})});
  } else if (!is_int8(src) && random.chance(0.5)) {
    attributes.scales.clear();
  }
  const Dim group = random.pick({16, 32, 32, 32, 64, 128});
  for (Quant& scales : attributes.scales) {
    favour_mask(c, scales, true, group, random);
    if (scales.mask == 0 && random.chance(0.8)) scales.type = DataType::f32;
  }
  for (Quant& zero_points : attributes.zero_points) {
    favour_mask(c, zero_points, false, group, random);
    if (zero_points.arg != DNNL_ARG_WEIGHTS || is_int4(zero_points.type)) {
      zero_points.type = zero_points.arg == DNNL_ARG_WEIGHTS ? type_of(c, Product::kWeights) : DataType::s32;
    }
  }
  if (random.chance(0.4)) reductions_knob().set(c, 1);
}

Knob reductions_knob() {
  const auto put = [](Case& c, const bool& on) {
    if (!on) c.attributes.reductions.clear();
    if (on && c.attributes.reductions.empty())
      c.attributes.reductions = {{.arg = DNNL_ARG_SRC, .type = DataType::s32}};
  };
  return flag_knob("reductions", {[](const Case& c) { return !c.attributes.reductions.empty(); }, put}, 0.05)
      .labelled({});
}

void derive_reductions(const Data& data) {
  const std::span<float> sums = data.input(reductions_arg(DNNL_ARG_SRC));
  const std::span<float> src = data.input(DNNL_ARG_SRC);
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const auto group = src.subspan(i * (src.size() / sums.size()), src.size() / sums.size());
    sums[i] = std::accumulate(group.begin(), group.end(), 0.0F);
  }
}

}  // namespace diffdnn

#include "core/primitives/reorder/favour.hpp"

#include <bit>

#include "core/primitives/reorder/compensation.hpp"
#include "core/primitives/reorder/layouts.hpp"

namespace diffdnn {
namespace {

using enum DataType;

void round_up(Dim& extent, Dim multiple) { extent = (extent + multiple - 1) / multiple * multiple; }

// Whether oneDNN converts between the two.
bool converts(DataType from, DataType to) {
  const auto is_basic = [](DataType type) { return type == s32 || is_int8(type); };
  if (from == f32 || to == f32 || (from == to && info(from).bits >= 8)) return true;
  if (to == bf16 || to == f16) return is_int4(from) || is_f8(from) || (to == bf16 && is_int8(from));
  return (is_basic(from) && is_basic(to)) || (from == bf16 && is_int8(to));
}

void favour_types(Operand& src, Operand& dst, Random& random) {
  if (converts(src.type, dst.type) && random.chance(0.85)) return;
  const bool keep_src = is_sub_byte(src) || (!is_sub_byte(dst) && random.chance(0.5));
  const Operand& kept = keep_src ? src : dst;
  (keep_src ? dst : src).type = is_sub_byte(kept) || random.chance(0.3) ? f32 : kept.type;
}

// Only the weights that a matmul decompresses have groups, varying zero points, or values of other types.
void favour_groups(Case& c, Quant& quant, DataType usual, bool decompresses) {
  Dims& dims = c.shapes[0];
  if (!decompresses || quant.arg != DNNL_ARG_SRC) {
    quant.type = usual;
    quant.groups.clear();
  }
  if (quant.groups.empty()) return;
  quant.mask |= Mask{3} << (dims.size() - 2);
  for (std::size_t i = 0; i < 2; ++i) round_up(dims[dims.size() - 2 + i], quant.groups[i]);
}

void favour_quants(Case& c) {
  const Operand& src = c.operands[kReorderSrc];
  const bool decompresses = is_integer(src.type) && !is_integer(c.operands[kReorderDst].type);
  for (Quant& zero_points : c.attributes.zero_points) {
    favour_groups(c, zero_points, s32, decompresses);
    if (zero_points.mask != 0 && (zero_points.arg == DNNL_ARG_DST || !decompresses))
      zero_points = {zero_points.arg, 0, 3, s32};
  }
  // Scales vary over neighbouring dims, and over the same ones on both sides.
  Mask shared = compensation_mask(c);
  for (Quant& scales : c.attributes.scales) {
    favour_groups(c, scales, f32, decompresses);
    if (scales.mask == 0) continue;
    if (shared == 0)
      shared = full_mask(std::bit_width(scales.mask)) & ~full_mask(std::countr_zero(scales.mask));
    scales.mask = shared;
    if (scales.arg == DNNL_ARG_DST && src.runtime != 0) scales = {DNNL_ARG_DST, 0, 4};
  }
}

void favour_compensation(Case& c, Random& random) {
  const std::size_t rank = c.shapes[0].size();
  Operand& src = c.operands[kReorderSrc];
  src.type = random.pick({f32, f32, s8, s8, bf16});
  if (src.layout.is_blocked()) src.layout = {.tag = plain_tag(rank)};
  c.operands[kReorderDst] = {s8, {.tag = draw_int8_weights_tag(rank, random)}};
  const Knob kinds = compensation_knob(1);
  set_compensation_mask(c, 0);
  kinds.set(c, kinds.draw(c, random));
  // Blocks of groups are for depthwise weights.
  if (compensation_mask(c) == 3 && block_size(c.operands[kReorderDst].layout.tag, 0) > 1)
    c.shapes[0][1] = c.shapes[0][2] = 1;
}

// Two elements share a byte, and the kernels want whole bytes and whole blocks.
void favour_sub_bytes(Case& c) {
  for (Operand& operand : c.operands) {
    operand = {operand.type, {.tag = operand.layout.tag}};
    for (std::size_t dim = 0; dim < c.shapes[0].size(); ++dim)
      round_up(c.shapes[0][dim], std::max<Dim>(block_size(operand.layout.tag, dim), 2));
  }
  Attributes& attributes = c.attributes;
  attributes.post_ops.clear();
  const bool decompresses = is_int4(c.operands[kReorderSrc].type);
  for (Quants* quants : {&attributes.scales, &attributes.zero_points}) {
    std::erase_if(*quants, [&](const Quant& quant) {
      return !decompresses || quant.arg != DNNL_ARG_SRC || quant.mask == 0;
    });
  }
}

}  // namespace

void favour_reorder(Case& c, Random& random) {
  Operand& src = c.operands[kReorderSrc];
  Operand& dst = c.operands[kReorderDst];
  if (random.chance(0.25)) c.attributes = {.user_scratchpad = c.attributes.user_scratchpad};
  if (compensation_mask(c) != 0 || random.chance(0.15)) {
    favour_compensation(c, random);
  } else {
    favour_types(src, dst, random);
    // Most reorders have a plain side, and some only convert.
    if (src.layout.is_blocked() && dst.layout.is_blocked() && random.chance(0.7))
      (random.chance(0.5) ? src : dst).layout = {.tag = plain_tag(c.shapes[0].size())};
    if (random.chance(0.08)) src.layout = dst.layout;
    if (is_sub_byte(src) || is_sub_byte(dst)) favour_sub_bytes(c);
  }
  favour_quants(c);
}

}  // namespace diffdnn

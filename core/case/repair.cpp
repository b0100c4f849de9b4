#include "core/case/repair.hpp"

#include "core/case/shared_knobs.hpp"

namespace diffdnn {
namespace {

void fit_quants(Case& c, Quants& quants) {
  for (Quant& quant : quants) {
    const Dims dims = c.primitive->dims_of_arg(c, quant.arg);
    const bool varied = quant.mask != 0;
    quant.mask &= full_mask(dims.size());
    if (varied) quant.value = quant.mask == 0 && &quants != &c.attributes.reductions ? 2 : 0;
    if (quant.mask == 0 && quant.value == 0 && &quants == &c.attributes.scales) quant.value = 2;
    if (quant.mask != 0 && quant.mode == QuantMode::host_scalar) quant.mode = QuantMode::tensor;
    if (quant.mask == 0 || dims.size() < 2) quant.groups.clear();
  }
}

// Only once the primitive has had its chance to fit the dims to the groups.
void drop_unfit_groups(const Case& c, Quants& quants) {
  for (Quant& quant : quants) {
    if (quant.groups.empty()) continue;
    const Dims dims = c.primitive->dims_of_arg(c, quant.arg);
    const auto fits = [&](std::size_t i) {
      const std::size_t dim = dims.size() - 2 + i;
      return quant.groups[i] == 1 || (has_bit(quant.mask, dim) && dims[dim] % quant.groups[i] == 0);
    };
    if (!fits(0) || !fits(1)) quant.groups.clear();
  }
}

void fit_sum(const Case& c, PostOp& sum) {
  const auto dst = c.primitive->operand_of(c, DNNL_ARG_DST);
  const DataType stored = dst ? c.operands[*dst].type : DataType::f32;
  sum.type = c.attributes.find(PostOpKind::sum)->type;
  if (info(sum.type).bits != info(stored).bits) sum.type = DataType::undef;
  if (!is_integer(sum.type == DataType::undef ? stored : sum.type) || !is_int8(c.operands.front().type))
    sum.beta = 0;
}

void fit_post_ops(Case& c) {
  if (c.attributes.post_ops.empty()) return;
  Dims dims = dims_at_post_op(c, 0);
  for (PostOp& post_op : c.attributes.post_ops) {
    if (post_op.kind == PostOpKind::eltwise) repair_eltwise(post_op);
    if (post_op.kind == PostOpKind::sum) fit_sum(c, post_op);
    if (post_op.kind == PostOpKind::depthwise)
      post_op.padding = std::min(post_op.padding, post_op.kernel - 1);
    // The library sees a binary operand's dims, not its mask.
    post_op.mask &= post_op.kind == PostOpKind::binary ? varying_dims(dims) : full_mask(dims.size());
    refit(post_op.layout, masked(dims, post_op.mask));
    dims = dims_after(post_op, std::move(dims));
  }
}

void fit_to_dims(Case& c) {
  for (std::size_t operand = 0; operand < c.operands.size(); ++operand) {
    Layout& layout = c.operands[operand].layout;
    refit(layout, layout.is_explicit() ? c.primitive->dims(c, operand) : Dims{});
  }
  Attributes& attributes = c.attributes;
  for (Quants* quants : {&attributes.scales, &attributes.zero_points, &attributes.reductions}) {
    if (!c.is_forward()) quants->clear();
    fit_quants(c, *quants);
  }
  if (!c.is_forward()) attributes.post_ops.clear();
  fit_post_ops(c);
}

}  // namespace

const Knobs& all_knobs(const Primitive& primitive) {
  static std::map<const Primitive*, Knobs> cache;
  const auto [entry, fresh] = cache.try_emplace(&primitive);
  Knobs& knobs = entry->second;
  if (fresh) {
    knobs = primitive.knobs;
    add_post_op_knobs(knobs, primitive.attribute_support);
    add_attribute_knobs(knobs, primitive.attribute_support);
    add_environment_knobs(knobs);
  }
  return knobs;
}

std::vector<const Knob*> knobs_of(const Case& c) {
  std::vector<const Knob*> knobs;
  for (const Knob& knob : all_knobs(*c.primitive)) {
    if (knob.applies_to(c)) knobs.push_back(&knob);
  }
  return knobs;
}

void repair(Case& c) {
  // One change may call for another, as when a new layout rules out in-place use.
  constexpr int kMostRounds = 4;
  fit_to_dims(c);
  for (int round = 0; round < kMostRounds; ++round) {
    const Case before = c;
    c.primitive->repair(c);
    for (Quants* quants : {&c.attributes.scales, &c.attributes.zero_points}) drop_unfit_groups(c, *quants);
    if (c == before) break;
    fit_to_dims(c);
  }
}

Case with_knob(Case c, const Knob& knob, Dim value) {
  knob.set(c, value);
  repair(c);
  return c;
}

}  // namespace diffdnn

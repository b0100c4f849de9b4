#include "core/case/facts.hpp"

#include <bit>

#include "core/case/repair.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using enum DataType;
using std::to_string;

template <class... Parts>
void state(Facts& facts, const Parts&... parts) {
  std::string& fact = facts.emplace_back();
  (fact.append(parts), ...);
}

void add_size_facts(Facts& facts, const Knob& knob, Dim size) {
  constexpr auto kEdges =
      std::to_array<Dim>({2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 4096, 65536, INT32_MAX});
  state(facts, knob.name,
        size > knob.simplest    ? " > "
        : size == knob.simplest ? " = "
                                : " < ",
        to_string(knob.simplest));
  for (const Dim edge : kEdges) {
    if (size > edge) state(facts, knob.name, " > ", to_string(edge));
  }
  // Sizes that count from zero are paddings and the like, which have no tails.
  if (knob.simplest == 0) return;
  for (const Dim block : {2, 4, 8, 16, 64}) {
    state(facts, knob.name, " % ", to_string(block), size % block == 0 ? " = 0" : " != 0");
    if (size < block && block > 2) state(facts, knob.name, " < ", to_string(block));
  }
}

void add_knob_facts(Facts& facts, const Case& c) {
  for (const Knob& knob : c.primitive->knobs) {
    if (knob.kind != KnobKind::size || !knob.applies_to(c) || knob.name.contains(" gap ")) continue;
    add_size_facts(facts, knob, knob.get(c));
  }
  for (const Knob* knob : knobs_of(c)) {
    if (knob->label) state(facts, knob->name, ": ", knob->label(knob->get(c)));
    if (knob->kind != KnobKind::structure || knob->name == "post-ops") continue;
    const Dim count = knob->get(c);
    state(facts, knob->name, " = ", to_string(count));
    for (Dim edge = knob->simplest; edge < knob->simplest + 4; ++edge) {
      state(facts, knob->name, count > edge ? " > " : " <= ", to_string(edge));
    }
  }
}

void add_type_facts(Facts& facts, const std::string& name, DataType type) {
  state(facts, name_of(type), " ", name);
  state(facts, is_integer(type) ? "integer " : "float ", name);
  state(facts, info(type).bits < 32 ? "narrow " : "32-bit ", name);
  if (type != f32) state(facts, "non-f32 ", name);
  if (is_int8(type)) state(facts, "int8 ", name);
  if (is_int4(type)) state(facts, "int4 ", name);
  if (is_f8(type)) state(facts, "f8 ", name);
}

bool has_gaps(const Layout& layout) {
  return std::ranges::any_of(layout.gaps, [](Dim gap) { return gap != 0; });
}

void add_layout_facts(Facts& facts, const std::string& name, const Layout& layout) {
  const bool permuted = layout.is_explicit() && !layout.is_blocked() && !std::ranges::is_sorted(layout.tag);
  state(facts, name, " is ", print_tag(layout.tag));
  state(facts, layout.is_blocked() ? "blocked " : "unblocked ", name);
  state(facts, permuted ? "permuted " : "unpermuted ", name);
  state(facts, has_gaps(layout) ? "gaps in " : "dense ", name);
  if (layout.is_explicit()) state(facts, "explicit layout of ", name);
  if (permuted || layout.is_blocked() || has_gaps(layout)) state(facts, name, " is not plain");
  if (layout.offset != 0) state(facts, "a sub-memory offset");
  if (has_gaps(layout) && std::ranges::max(layout.gaps) > (1 << 24)) state(facts, "huge strides");
}

void add_operand_facts(Facts& facts, const Case& c) {
  for (std::size_t index = 0; index < c.operands.size(); ++index) {
    const Operand& operand = c.operands[index];
    const std::string name = c.primitive->operand_name(index);
    state(facts, operand.type == undef ? "no " : "with ", name);
    if (operand.type == undef) continue;
    add_type_facts(facts, name, operand.type);
    add_layout_facts(facts, name, operand.layout);
    if (operand.runtime != 0) state(facts, "run-time dims");
    if (index == 0) continue;
    const Operand& first = c.operands.front();
    const std::string both = c.primitive->operand_name(0) + " and " + name;
    state(facts, both, first.type == operand.type ? " agree in type" : " differ in type");
    const bool differ =
        first.layout.is_explicit() && operand.layout.is_explicit() && first.layout.tag != operand.layout.tag;
    state(facts, both, differ ? " differ in layout" : " may agree in layout");
  }
}

void add_quant_facts(Facts& facts, const Quants& quants, std::string_view noun) {
  state(facts, quants.empty() ? "no " : "", noun);
  for (const Quant& quant : quants) {
    const std::string name = arg_name(quant.arg).append(" ").append(noun);
    state(facts, name);
    state(facts, quant.mask == 0 ? "common " : "varying ", name);
    state(facts, name_of(quant.type), " ", name);
    if (info(quant.type).bits < 32) state(facts, "narrow ", name);
    if (quant.mask != 0) state(facts, name, " with mask ", to_string(quant.mask));
    if (!quant.groups.empty()) state(facts, "grouped ", name);
    if (quant.mode == QuantMode::host_scalar) state(facts, name, " on the host");
  }
}

// These name no place in the chain, so that they hold wherever the post-op stands.
void add_broadcast_facts(Facts& facts, const PostOp& post_op, const Dims& dims) {
  const Mask all = varying_dims(dims);
  const Mask mask = post_op.mask & all;
  state(facts, "post-op operand");
  state(facts, mask == 0 ? "scalar" : "varying", " post-op operand");
  if (mask == all) state(facts, "full-size post-op operand");
  if (mask == 0) return;
  if (mask != all) state(facts, "partly broadcast post-op operand");
  if (mask == 2) state(facts, "per-channel post-op operand");
  if (mask == Mask{1} << (dims.size() - 1)) state(facts, "post-op operand along the last dim alone");
  state(facts, "post-op operand with mask ", to_string(mask));
  for (std::size_t dim = 0; dim < dims.size(); ++dim) {
    if (has_bit(mask, dim)) state(facts, "post-op operand varies in dim ", to_string(dim));
  }
}

void add_post_op_facts(Facts& facts, const Case& c) {
  const auto& post_ops = c.attributes.post_ops;
  state(facts, post_ops.empty() ? "no post-ops" : "post-ops");
  if (post_ops.size() > 1) state(facts, "several post-ops");
  for (const PostOpKind kind : c.primitive->attribute_support.post_ops) {
    const auto count = std::ranges::count(post_ops, kind, &PostOp::kind);
    state(facts, count == 0 ? "no " : "", name_in(kPostOpKindNames, kind), " post-op");
    if (count > 1) state(facts, "several ", name_in(kPostOpKindNames, kind), " post-ops");
  }
  Dims dims = post_ops.empty() ? Dims{} : c.primitive->dims_of_arg(c, DNNL_ARG_DST);
  for (const PostOp& post_op : post_ops) {
    if (post_op.algorithm != dnnl_alg_kind_undef) state(facts, name_of(post_op.algorithm), " post-op");
    if (post_op.algorithm == dnnl_binary_select && c.environment.data != DataMode::exact)
      state(facts, "negative conditions in a select post-op");
    if (is_comparison(post_op.algorithm)) state(facts, "comparison post-op");
    if (post_op.kind == PostOpKind::binary) {
      add_type_facts(facts, "post-op operand", post_op.type);
      if (post_op.layout.is_explicit()) add_layout_facts(facts, "post-op operand", post_op.layout);
    }
    if (post_op.kind == PostOpKind::binary || post_op.kind == PostOpKind::prelu)
      add_broadcast_facts(facts, post_op, dims);
    if (post_op.kind == PostOpKind::sum) {
      if (post_op.alpha != 1) state(facts, "scaled sum post-op");
      if (post_op.beta != 0) state(facts, "sum post-op with a zero point");
      if (post_op.type != undef) state(facts, "typed sum post-op");
      if (&post_op != &post_ops.front()) state(facts, "sum post-op after another");
    }
    if (post_op.kind == PostOpKind::depthwise) {
      state(facts, "dw post-op with kernel ", to_string(post_op.kernel));
      state(facts, "dw post-op with stride ", to_string(post_op.stride));
      state(facts, "dw post-op with padding ", to_string(post_op.padding));
      add_type_facts(facts, "dw post-op dst", post_op.type);
    }
    dims = dims_after(post_op, std::move(dims));
  }
}

}  // namespace

Facts facts_of(const Case& c) {
  Facts facts;
  facts.reserve(400);
  state(facts, c.is_forward() ? "forward" : "backward");
  state(facts, name_in(kDirectionNames, c.direction));
  if (c.algorithm != dnnl_alg_kind_undef) state(facts, "algorithm ", name_of(c.algorithm));
  if (is_comparison(c.algorithm)) state(facts, "comparison");
  add_knob_facts(facts, c);
  add_operand_facts(facts, c);
  add_quant_facts(facts, c.attributes.scales, "scales");
  add_quant_facts(facts, c.attributes.zero_points, "zero points");
  add_quant_facts(facts, c.attributes.reductions, "precomputed reductions");
  add_post_op_facts(facts, c);
  const Environment& environment = c.environment;
  state(facts, environment.threads > 1 ? "several threads" : "one thread");
  if (environment.data != DataMode::exact) state(facts, name_in(kDataModeNames, environment.data), " data");
  if (environment.runs > 1) state(facts, "several runs");
  if (environment.create_only) state(facts, "creation alone");
  if (element_count(c.primitive->dims(c, 0)) == 0) state(facts, "an empty tensor");
  c.primitive->add_facts(c, facts);
  std::ranges::sort(facts);
  facts.erase(std::ranges::unique(facts).begin(), facts.end());
  return facts;
}

}  // namespace diffdnn

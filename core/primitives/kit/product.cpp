#include "core/primitives/kit/product.hpp"

#include "core/oracle/broadcast.hpp"
#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"

namespace diffdnn {
namespace {

constexpr std::array kArgs{DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_BIAS};
constexpr std::array kDiffArgs{DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST,
                               DNNL_ARG_DIFF_BIAS};

// Calls copy(index in the tensor, index in its padded form, count) for each row that both have.
template <class Copy>
void each_row(const Nest& nest, const Dims& dims, Copy copy) {
  const auto walk = [&](this const auto& self, std::size_t dim, Dim inner, Dim outer) -> void {
    const Dim count = std::min(dims[dim], nest.padded_dims[dim] - nest.origin[dim]);
    inner *= dims[dim];
    outer = (outer * nest.padded_dims[dim]) + nest.origin[dim];
    if (count > 0 && dim + 1 == dims.size()) return copy(inner, outer, count);
    for (Dim i = 0; i < count; ++i) self(dim + 1, inner + i, outer + i);
  };
  walk(0, 0, 0);
}

// The loops with `written` as their output, and the other two operands as factors, in order.
Loops loops_for(Loops loops, std::size_t written) {
  for (Loop& loop : loops) {
    if (written == Product::kSrc) loop = {loop.extent, loop.b, loop.out, loop.a};
    if (written == Product::kWeights) loop = {loop.extent, loop.a, loop.out, loop.b};
  }
  return loops;
}

Dim terms_of(const Nest& nest, std::size_t written) {
  Dim terms = nest.padded == written ? nest.taps : 1;
  for (const Loop& loop : loops_for(nest.loops, written))
    terms = saturating_product(terms, loop.out == 0 ? loop.extent : 1);
  return terms;
}

// `factors` has an entry for src, the weights and dst; the one for `written` is not used.
Ranges sum_over(const Nest& nest, std::size_t written, std::array<Factor, 3> factors,
                const Dims& padded_operand, Dim outputs, SumModel model) {
  const bool pads = !nest.padded_dims.empty() && nest.padded_dims != padded_operand;
  const bool shifts = pads || std::ranges::any_of(nest.origin, [](Dim start) { return start != 0; });
  std::array<std::vector<float>, 2> storage;
  if (shifts && nest.padded != written) {
    for (std::size_t i = 0;
         std::span<const float>* values : {&factors[nest.padded].values, &factors[nest.padded].radii}) {
      if (values->empty()) continue;
      std::vector<float>& padded = storage[i++];
      padded.resize(element_count(nest.padded_dims));
      each_row(nest, padded_operand, [&](Dim inner, Dim outer, Dim count) {
        std::copy_n(values->begin() + inner, count, padded.begin() + outer);
      });
      *values = padded;
    }
  }
  const bool crops = shifts && nest.padded == written;
  model.terms = terms_of(nest, written);
  Ranges sums = bounded_sum(loops_for(nest.loops, written), crops ? element_count(nest.padded_dims) : outputs,
                            factors[written == 0 ? 1 : 0], factors[written == 2 ? 1 : 2], model);
  if (!crops) return sums;
  Ranges cropped(outputs);
  each_row(nest, padded_operand, [&](Dim inner, Dim outer, Dim count) {
    std::copy_n(sums.begin() + outer, count, cropped.begin() + inner);
  });
  return cropped;
}

SumModel model_of(const Case& c, DataType factor, DataType written) {
  // By FpMath.
  constexpr std::array kPrecisions{24, 8, 11, 11, 8};
  SumModel model;
  if (is_integer(factor)) return model;
  model.factor_precision = kPrecisions[std::to_underlying(c.attributes.fpmath)];
  const Accumulation mode = c.attributes.accumulation;
  if (mode == Accumulation::f16) model.sum_precision = info(DataType::f16).precision;
  if (mode == Accumulation::relaxed || mode == Accumulation::any) {
    model.sum_precision =
        std::min(info(factor).precision, is_integer(written) ? 24 : info(written).precision);
  }
  return model;
}

void include(Profile& addend, std::span<const float> values, float scale) {
  const Profile profile = profile_of(values);
  addend.largest += profile.largest * std::fabs(scale);
  addend.grain = std::min(addend.grain, profile.grain * profile_of({&scale, 1}).grain);
}

// Subtracts the zero points and multiplies by the scales, where there are any. `storage` then holds the
// values.
void dequantize(const Data& data, Arg zero_points, Arg scales, const Dims& dims, Factor& factor,
                std::vector<float>& storage) {
  const auto apply = [&](Arg arg, auto operation) {
    if (data.input(arg).empty()) return;
    std::vector<float> values = broadcast_input(data, arg, dims);
    std::ranges::transform(factor.values, values, values.begin(), operation);
    storage = std::move(values);
    factor.values = storage;
  };
  apply(zero_points, std::minus{});
  apply(scales, std::multiplies{});
  factor.offset += 2 * profile_of(data.input(zero_points)).largest;
  if (!data.input(scales).empty()) factor.offset *= profile_of(data.input(scales)).largest;
}

}  // namespace

std::size_t written_operand(const Case& c) {
  if (c.is_forward()) return Product::kDst;
  return c.direction == Direction::backward_data ? Product::kSrc : Product::kWeights;
}

Product::Product() {
  operand_specs = {{"src", "src", DNNL_ARG_SRC},
                   {"wei", "wei", DNNL_ARG_WEIGHTS},
                   {"dst", "dst", DNNL_ARG_DST},
                   {"bias", "bia", DNNL_ARG_BIAS}};
  attribute_support = {
      .scales = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST},
      .zero_points = {DNNL_ARG_SRC, DNNL_ARG_DST},
      .post_ops = {PostOpKind::eltwise, PostOpKind::sum, PostOpKind::binary, PostOpKind::prelu},
      .masks = true,
      .math_modes = true};
}

Dims Product::dims_in_dst(const Dims& dims, std::size_t dst_rank) const {
  Dims result(dst_rank, 1);
  result[1] = element_count(dims);
  return result;
}

Dim Product::terms(const Case& c) const { return terms_of(nest(c), written_operand(c)); }

void Product::add_facts(const Case& c, Facts& facts) const {
  // Kernels correct their sums for an s8 source, which they shift, just as for a zero point.
  const Operand& src = c.operands[written_operand(c) == kSrc ? kDst : kSrc];
  if (src.type == DataType::s8 || find_quant(c.attributes.zero_points, DNNL_ARG_SRC) != nullptr)
    facts.emplace_back("compensated src");
}

std::optional<std::string> Product::obstacle(const Case& c) const {
  const Attributes& attributes = c.attributes;
  if (!c.is_forward() &&
      !(attributes.post_ops.empty() && attributes.scales.empty() && attributes.zero_points.empty())) {
    return "undefined: scales, zero points or post-ops in a backward direction";
  }
  const bool empty_input = element_count(dims(c, kSrc)) == 0 || element_count(dims(c, kWeights)) == 0 ||
                           element_count(dims(c, kDst)) == 0;
  if (empty_input && element_count(dims(c, written_operand(c))) != 0)
    return "undefined: a sum over an empty dim";
  if (element_count(nest(c).padded_dims) > (Dim{1} << 29) && !c.environment.create_only)
    return "too large: over 2^29 elements with padding";
  return std::nullopt;
}

Plan Product::plan_of(const Case& c, std::string_view function, std::vector<Argument> before,
                      const std::vector<Argument>& after) const {
  const std::size_t written = written_operand(c);
  Plan plan{.create = {function, std::move(before)}, .work = 1};
  auto& arguments = plan.create.arguments;
  for (const std::size_t operand : {kSrc, kWeights, kBias, kDst}) {
    if (operand == kBias && written == kSrc) continue;
    const bool is_output = operand == written || (operand == kBias && written == kWeights);
    const bool is_diff = !c.is_forward() && (is_output || operand == kDst);
    const Arg arg = is_diff ? kDiffArgs[operand] : kArgs[operand];
    arguments.emplace_back(DescriptorOf{arg});
    if (c.operands[operand].type == DataType::undef) continue;
    plan.tensors.push_back(tensor_of(c, operand, (is_diff ? "diff_" : "") + operand_name(operand), arg,
                                     is_output ? Role::output : Role::input));
  }
  arguments.append_range(after);
  // The library takes a backward primitive without a forward hint.
  if (!c.is_forward()) arguments.emplace_back(Handle::null);
  arguments.emplace_back(Handle::attributes);
  for (const Loop& loop : nest(c).loops) plan.work *= static_cast<double>(loop.extent);
  return plan;
}

Product::Layer Product::first_layer(const Case& c, const Data& data) const {
  return {nest(c),      {data.input(DNNL_ARG_SRC)}, dims(c, kSrc), c.operands[kSrc].type,
          DNNL_ARG_SRC, DNNL_ARG_WEIGHTS,           DNNL_ARG_BIAS, dims(c, kDst)};
}

Ranges Product::forward(const Case& c, const Data& data, const Layer& layer) const {
  const bool is_first = layer.src_arg == DNNL_ARG_SRC;
  const DataType weights_type = c.operands[kWeights].type;
  const std::array scales{scales_arg(layer.src_arg), scales_arg(layer.weights)};
  const auto is_summed = [&](std::size_t operand) {
    const Quant* quant = find_quant(c.attributes.scales, kArgs[operand]);
    return is_first && quant != nullptr && (quant->mask & summed_dims(c, operand)) != 0;
  };
  // An integer sum is exact, and is scaled afterwards. A float kernel may scale at any point.
  const bool scaled_after =
      !is_first || (is_integer(layer.src_type) && !is_summed(kSrc) && !is_summed(kWeights));
  const bool scales_round =
      std::ranges::any_of(scales, [&](Arg arg) { return profile_of(data.input(arg)).precision > 1; });

  std::array<Factor, 3> factors{layer.src, Factor{data.input(layer.weights)}};
  // Kernels shift an s8 source to make it unsigned.
  if (layer.src_type == DataType::s8) factors[kSrc].offset = 128;
  std::array<std::vector<float>, 2> storage;
  dequantize(data, zero_points_arg(layer.src_arg), scaled_after ? 0 : scales[kSrc], layer.src_dims,
             factors[kSrc], storage[kSrc]);
  dequantize(data, zero_points_arg(layer.weights), scaled_after ? 0 : scales[kWeights],
             data.dims(layer.weights), factors[kWeights], storage[kWeights]);

  SumModel model = model_of(c, layer.src_type, c.operands[kDst].type);
  if (!is_integer(layer.src_type)) {
    // Weights of another type are dequantized into src's.
    if (weights_type != layer.src_type && info(layer.src_type).bits == 16) {
      model.factor_precision = std::min(model.factor_precision, info(layer.src_type).precision);
    }
    include(model.addend, data.input(layer.bias), 1);
    if (const PostOp* sum = c.attributes.find(PostOpKind::sum))
      include(model.addend, data.input(DNNL_ARG_DST), sum->alpha);
  }
  // Our scaled factors are rounded already, so no sum of them is exact.
  if (scales_round && !scaled_after) model.addend.grain = 0;
  const Dims& padded_operand = layer.nest.padded == kSrc ? layer.src_dims : layer.dst_dims;
  Ranges ranges = sum_over(layer.nest, kDst, factors, padded_operand, element_count(layer.dst_dims), model);

  const auto apply = [&](Algorithm algorithm, Arg arg) {
    if (data.input(arg).empty()) return;
    const Dims from = dims_in_dst(data.dims(arg), layer.dst_dims.size());
    apply_binary(algorithm, ranges, broadcast<Range>(ranges_of(data.input(arg)), from, layer.dst_dims));
  };
  if (scaled_after) {
    for (const Arg arg : scales) apply(dnnl_binary_mul, arg);
    // The scales may be multiplied together first.
    if (scales_round)
      std::ranges::transform(ranges, ranges.begin(), [](Range range) { return widen(range, 2 * kRounding); });
  }
  apply(dnnl_binary_add, layer.bias);
  return ranges;
}

Expected Product::reference(const Case& c, const Data& data) const {
  if (c.is_forward()) return finish_dst(c, data, forward(c, data, first_layer(c, data)));
  const std::size_t written = written_operand(c);
  const Nest loops = nest(c);
  const Factor gradient{data.input(DNNL_ARG_DIFF_DST), {}, c.operands[kDst].type == DataType::s8 ? 128.0 : 0};
  const SumModel model = model_of(c, c.operands[kDst].type, c.operands[written].type);
  Expected expected;
  expected[kDiffArgs[written]] = sum_over(
      loops, written, {Factor{data.input(DNNL_ARG_SRC)}, Factor{data.input(DNNL_ARG_WEIGHTS)}, gradient},
      dims(c, loops.padded), element_count(dims(c, written)), model);
  if (const Dim channels = std::ssize(data.output(DNNL_ARG_DIFF_BIAS)); channels > 0) {
    const Dim batch = c.geometry.batch;
    const Dim points = std::ssize(gradient.values) / batch / channels;
    const Loops over_channel{{batch, channels * points, 0, 0}, {channels, points, 0, 1}, {points, 1, 0, 0}};
    expected[DNNL_ARG_DIFF_BIAS] = bounded_sum(over_channel, channels, gradient, model);
  }
  return expected;
}

}  // namespace diffdnn

#include <fmt/format.h>
#include <utility>

#include "core/primitives/kit/product.hpp"
#include "core/primitives/kit/shapes.hpp"
#include "core/primitives/matmul/quantization.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using enum DataType;

// In Case::integers.
constexpr std::size_t kBiasMask = 0;
constexpr Dim kDefaultBiasMask = 2;
// M and K, or K and N.
constexpr std::size_t kMatrixDims = 2;

std::size_t rank_of(const Case& c) { return c.shapes[0].size(); }
Mask last_dim(const Case& c) { return Mask{1} << (rank_of(c) - 1); }
Mask batch_dims(const Case& c) { return full_mask(rank_of(c) - kMatrixDims); }

// Which sizes are known only at execution: bit 0 for M, 1 for N, 2 for K and 3 for the batch.
Dim runtime_sizes(const Case& c) {
  const Mask src = c.operands[Product::kSrc].runtime;
  const Mask weights = c.operands[Product::kWeights].runtime;
  return ((src & (last_dim(c) >> 1)) != 0 ? 1 : 0) | ((weights & last_dim(c)) != 0 ? 2 : 0) |
         ((src & last_dim(c)) != 0 ? 4 : 0) | ((src & batch_dims(c)) != 0 ? 8 : 0);
}

void set_runtime(Case& c, Mask src, Mask weights) {
  c.operands[Product::kSrc].runtime = src;
  c.operands[Product::kWeights].runtime = weights;
  c.operands[Product::kDst].runtime = (src & (last_dim(c) - 1)) | (weights & last_dim(c));
}

void set_runtime_sizes(Case& c, const Dim& sizes) {
  const auto when = [&](std::size_t bit, Mask mask) {
    return has_bit(static_cast<Mask>(sizes), bit) ? mask : 0;
  };
  const Mask last = last_dim(c);
  const Mask batch = when(3, batch_dims(c));
  set_runtime(c, when(0, last >> 1) | when(2, last) | batch, when(1, last) | when(2, last >> 1) | batch);
}

Option runtime_option() {
  const auto parse = [](Case& c, std::string_view text) {
    const auto fields = split(text, ':');
    if (fields.size() > 2) refuse("expected SRC:WEI, two masks");
    const auto mask = [&](std::size_t i) -> Mask {
      return i < fields.size() && !fields[i].empty()
                 ? parse_integer(fields[i], "a mask", 0, INT32_MAX) & full_mask(rank_of(c))
                 : 0;
    };
    set_runtime(c, mask(0), mask(1));
  };
  return {"runtime_dims_masks", "0:0", parse, [](const Case& c) {
            return fmt::format("{}:{}", c.operands[Product::kSrc].runtime,
                               c.operands[Product::kWeights].runtime);
          }};
}

// src and the weights need unit stride in one of their last two dims, and dst in its last.
bool is_contiguous(const Case& c, std::size_t operand) {
  const Layout& layout = c.operands[operand].layout;
  if (!layout.is_explicit() || layout.is_blocked()) return true;
  const Dims dims = c.primitive->dims(c, operand);
  const Dims strides = strides_of(layout, dims);
  const std::size_t last = dims.size() - 1;
  return strides[last] == 1 || (operand != Product::kDst && strides[last - 1] == 1);
}

std::vector<Choice<Types>> type_choices() {
  std::vector<Choice<Types>> choices{{{f32, f32, f32}, 9}, {{bf16, bf16, f32}, 2}, {{bf16, bf16, bf16}, 3}};
  for (const DataType src : {u8, s8}) {
    for (const DataType dst : {f32, s8, u8, s32, bf16})
      choices.push_back({{src, s8, dst}, dst == bf16 ? 0.5 : 1});
  }
  for (const DataType weights : {s8, u8, s4, u4}) {
    choices.append_range(std::array<Choice<Types>, 3>{
        {{{f32, weights, f32}, 0.4}, {{bf16, weights, f32}, 0.3}, {{bf16, weights, bf16}, 0.5}}});
  }
  for (const Types& types : {Types{f32, bf16, f32}, {u8, u8, f32}, {u8, s4, f32}, {s8, u4, f32}})
    choices.push_back({types, 0.2});
  // Few CPUs have these.
  for (const Types& types : {Types{f16, f16, f16},
                             {f16, f16, f32},
                             {f32, f16, f32},
                             {f16, s8, f16},
                             {f8_e5m2, f8_e5m2, f32},
                             {f8_e4m3, f8_e4m3, f8_e4m3},
                             {bf16, f8_e4m3, bf16},
                             {f32, f4_e2m1, f32},
                             {f4_e2m1, f4_e2m1, f32}}) {
    choices.push_back({types, 0.05});
  }
  return choices;
}

class Matmul final : public Product {
 public:
  Matmul() {
    name = logged_as = "matmul";
    weight = 2;
    attribute_support.zero_points.push_back(DNNL_ARG_WEIGHTS);
    attribute_support.groups = true;
    options = {types_option("dt", {kSrc, kWeights, kDst}),
               types_option("bia-dt", {kBias}, "undef"),
               integer_option("bia_mask", DIFFDNN_FIELD(integers[kBiasMask]), kDefaultBiasMask, 0, INT32_MAX),
               tags_option("stag", {kSrc}, "any"),
               tags_option("wtag", {kWeights}, "any"),
               tags_option("dtag", {kDst}, "any"),
               strides_option({kSrc, kWeights, kDst}),
               runtime_option(),
               unchecked_option("encoding"),
               unchecked_option("grouped")};
    add_size_knobs();
    knobs.push_back(types_knob("types", type_choices()));
    knobs.push_back(bias_knob());
    const Field<Mask> bias_mask([](const Case& c) { return static_cast<Mask>(c.integers[kBiasMask]); },
                                [](Case& c, const Mask& mask) { c.integers[kBiasMask] = mask; });
    knobs.push_back(mask_knob("bias mask", bias_mask, [](const Case& c) {
                      return full_mask(rank_of(c));
                    }).when([](const Case& c) { return c.operands[kBias].type != undef; }));
    for (const std::size_t operand : {kSrc, kWeights, kDst}) {
      TagChoices tags{{"any", operand == kWeights ? 6.0 : 3.0},
                      {"abx", 5},
                      {kTransposed, operand == kDst ? 0 : 2.5},
                      {kPermuted, 1.5}};
      if (operand == kDst) tags.erase(tags.begin() + 2);
      knobs.push_back(tag_knob(operand_name(operand), operand, tags));
      add_stride_knobs(knobs, operand_name(operand), operand, 0.15);
      knobs.push_back(offset_knob(operand_name(operand), operand, 0.01));
    }
    knobs.push_back(index_knob("run-time sizes", {runtime_sizes, set_runtime_sizes},
                               {80, 5, 2, 1, 0.5, 0.2, 0.2, 1, 0.5, 0.2, 0.1, 0.1, 0.1, 0.1, 0.1, 1}));
    knobs.push_back(reductions_knob());
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    c.shapes = parse_shapes(text, 2, 2);
    if (rank_of(c) < kMatrixDims) refuse("each shape needs at least two dims: MxK:KxN");
    const Dims& src = c.shapes[kSrc];
    const Dims& weights = c.shapes[kWeights];
    if (src.back() != weights.rbegin()[1])
      refuse("K is {} in src and {} in the weights", src.back(), weights.rbegin()[1]);
    for (std::size_t d = 0; d + kMatrixDims < src.size(); ++d) {
      if (src[d] != weights[d] && src[d] != 1 && weights[d] != 1)
        refuse("batch dim {} is {} and {}; they must be equal, or one of them 1", d, src[d], weights[d]);
    }
  }
  std::string print_descriptor(const Case& c) const override { return print_shapes(c.shapes); }
  std::string_view simplest_descriptor() const override { return "1x1:1x1"; }

  std::optional<Mask> policy_mask(const Case& c, std::string_view policy, Arg arg) const override {
    if (arg != 0 && policy == "per_oc") return last_dim(c);
    if (arg != 0 && policy == "per_ocic") return last_dim(c) | (last_dim(c) >> 1);
    return std::nullopt;
  }

  void read_log(LoggedCall& call, Settings& settings) const override {
    constexpr std::string_view kMark = "_mask";
    for (const LoggedCall::Memory& tensor : call.tensors) {
      for (const std::string& extra : tensor.extras) {
        if (tensor.name == "bia" && extra.contains(kMark))
          settings["bia_mask"] = extra.substr(extra.find(kMark) + kMark.size());
      }
    }
  }

  Dims dims(const Case& c, std::size_t operand) const override {
    if (operand < kDst) return c.shapes[operand];
    Dims dims = broadcast_shape(c.shapes);
    dims.rbegin()[1] = c.shapes[kSrc].rbegin()[1];
    dims.back() = c.shapes[kWeights].back();
    return operand == kBias ? masked(std::move(dims), static_cast<Mask>(c.integers[kBiasMask])) : dims;
  }

  void repair(Case& c) const override {
    c.integers[kBiasMask] =
        c.operands[kBias].type == undef ? kDefaultBiasMask : c.integers[kBiasMask] & full_mask(rank_of(c));
    set_runtime_sizes(c, runtime_sizes(c));
    for (const std::size_t operand : {kSrc, kWeights, kDst}) {
      Operand& tensor = c.operands[operand];
      if (tensor.runtime != 0) tensor.layout = {tensor.layout.tag};
      if (!is_contiguous(c, operand) || (tensor.runtime != 0 && tensor.layout.is_any()))
        tensor.layout = {plain_tag(rank_of(c))};
    }
    repair_matmul_quantization(c);
    // Two 4-bit values share a byte, so rows must not start inside one.
    if (info(c.operands[kWeights].type).bits == 4) {
      c.operands[kWeights].layout = {c.operands[kWeights].layout.tag};
      c.shapes[kSrc].back() = c.shapes[kWeights].rbegin()[1] += c.shapes[kSrc].back() % 2;
      c.shapes[kWeights].back() += c.shapes[kWeights].back() % 2;
    }
  }

  void favour(Case& c, Random& random) const override {
    if (random.chance(0.8)) c.integers[kBiasMask] = last_dim(c);
    for (PostOp& post_op : c.attributes.post_ops) {
      if (post_op.mask != 0 && random.chance(0.3)) post_op.mask = last_dim(c);
    }
    favour_matmul_quantization(c, random);
  }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = forms_with_fewer_dims(c, kMatrixDims, kMatrixDims);
    for (std::size_t dim = 0; dim + kMatrixDims < rank_of(c); ++dim) {
      forms[dim].integers[kBiasMask] = without_dim(static_cast<Mask>(c.integers[kBiasMask]), dim);
    }
    return forms;
  }

  void add_facts(const Case& c, Facts& facts) const override {
    Product::add_facts(c, facts);
    const Dims dst = dims(c, kDst);
    facts.emplace_back(element_count(std::span(dst).first(dst.size() - kMatrixDims)) > 1 ? "a batch"
                                                                                         : "no batch");
    for (std::size_t bit = 0; const std::string_view size : {"M", "N", "K", "batch"}) {
      if (has_bit(static_cast<Mask>(runtime_sizes(c)), bit++))
        facts.push_back(fmt::format("run-time {}", size));
    }
    if (c.operands[kBias].type != undef)
      facts.emplace_back(std::cmp_equal(c.integers[kBiasMask], last_dim(c)) ? "bias along N"
                                                                            : "bias not just along N");
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    const Mask src = c.operands[kSrc].runtime;
    const Mask weights = c.operands[kWeights].runtime;
    if (((src ^ weights) & batch_dims(c)) != 0 ||
        ((src & last_dim(c)) != 0) != ((weights & (last_dim(c) >> 1)) != 0)) {
      return "undefined: src and the weights disagree on which dims are run-time";
    }
    for (const std::size_t operand : {kSrc, kWeights, kDst}) {
      if (!is_contiguous(c, operand))
        return fmt::format("undefined: {} is not contiguous along {}", operand_name(operand),
                           operand == kDst ? "N" : "its rows or columns");
    }
    return Product::obstacle(c);
  }

  Plan plan(const Case& c) const override {
    Plan plan = plan_of(c, "dnnl_matmul_primitive_desc_create", {Handle::result, Handle::engine}, {});
    if (Tensor* bias = plan.find(DNNL_ARG_BIAS); bias != nullptr && c.operands[kDst].runtime != 0) {
      bias->layout = {plain_tag(rank_of(c))};
      bias->runtime = c.operands[kDst].runtime & static_cast<Mask>(c.integers[kBiasMask]);
    }
    return plan;
  }

  void derive_inputs(const Case& /*c*/, const Data& data) const override { derive_reductions(data); }

 protected:
  Nest nest(const Case& c) const override {
    const Dims& src = c.shapes[kSrc];
    const Dims& weights = c.shapes[kWeights];
    const Dims dst = dims(c, kDst);
    const std::array strides{row_major_strides(src), row_major_strides(weights), row_major_strides(dst)};
    const Dim k = src.back();
    const Dim n = dst.back();
    Nest nest{{{dst.rbegin()[1], k, 0, n}, {n, 0, 1, 1}, {k, 1, n, 0}}};
    for (std::size_t d = 0; d + kMatrixDims < dst.size(); ++d) {
      nest.loops.push_back(
          {dst[d], src[d] == 1 ? 0 : strides[0][d], weights[d] == 1 ? 0 : strides[1][d], strides[2][d]});
    }
    return nest;
  }
  Mask summed_dims(const Case& c, std::size_t operand) const override {
    return operand == kSrc ? last_dim(c) : last_dim(c) >> 1;
  }
  Dims dims_in_dst(const Dims& dims, std::size_t /*dst_rank*/) const override { return dims; }

 private:
  void add_size_knobs() {
    const auto set_k = [](Case& c, const Dim& k) {
      c.shapes[kSrc].back() = c.shapes[kWeights].rbegin()[1] = k;
    };
    knobs.push_back(size_knob("M", DIFFDNN_FIELD(shapes[kSrc].rbegin()[1]), 1, 70, 1100).sometimes(0.85));
    knobs.push_back(size_knob("N", DIFFDNN_FIELD(shapes[kWeights].back()), 1, 140, 2100).sometimes(0.92));
    knobs.push_back(
        size_knob("K", {[](const Case& c) { return c.shapes[kSrc].back(); }, set_k}, 1, 140, 4200));
    add_shape_knobs(knobs, kMatrixDims, {4, 3, 2, 0.3}, kMatrixDims);
    knobs.push_back(broadcast_knob("wei broadcast", kWeights, 0.45, kMatrixDims));
    knobs.push_back(broadcast_knob("src broadcast", kSrc, 0.2, kMatrixDims));
  }
};

}  // namespace

const Primitive& matmul_primitive() {
  static const Matmul primitive;
  return primitive;
}

}  // namespace diffdnn

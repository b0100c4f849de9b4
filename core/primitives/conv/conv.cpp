// Convolution, with the depthwise convolution that may be fused after it.
#include <cmath>

#include "core/oracle/post_ops.hpp"
#include "core/oracle/range.hpp"
#include "core/primitives/kit/convolution.hpp"
#include "core/primitives/kit/window.hpp"

namespace diffdnn {
namespace {

using enum DataType;

bool is_depthwise(const PostOp& post_op) { return post_op.kind == PostOpKind::depthwise; }

bool can_fuse(const Case& c) {
  const auto& axes = c.geometry.axes;
  return axes.size() == 2 && axes[0].kernel == 1 && axes[1].kernel == 1;
}

// The fused convolution, as one of its own.
Geometry fused_geometry(const Geometry& base, const PostOp& fused) {
  Geometry geometry{base.batch, base.out_channels, base.out_channels, base.out_channels, {}};
  for (const Axis& axis : base.axes) {
    geometry.axes.push_back(
        {axis.out, (axis.out + fused.stride - 1) / fused.stride, fused.kernel, fused.stride, fused.padding});
  }
  return geometry;
}

void repair_fusion(Case& c) {
  Attributes& attributes = c.attributes;
  bool room = can_fuse(c);
  std::erase_if(attributes.post_ops,
                [&](const PostOp& post_op) { return is_depthwise(post_op) && !std::exchange(room, false); });
  const auto fused = std::ranges::find_if(attributes.post_ops, is_depthwise);
  if (fused == attributes.post_ops.end()) {
    for (const Arg arg : {kDepthwiseWeights, kDepthwiseDst}) erase_quant(attributes.scales, arg);
    return;
  }
  Operand& intermediate = c.operands[Product::kDst];
  const DataType src = c.operands[Product::kSrc].type;
  intermediate.layout = {};
  if (!is_int8(src) || !is_int8(intermediate.type)) intermediate.type = src;
  if (is_int8(src) ? info(fused->type).bits == 16 : fused->type != src) fused->type = f32;
  erase_quant(attributes.zero_points, DNNL_ARG_DST);
  std::erase_if(attributes.post_ops, [](const PostOp& post_op) { return post_op.kind == PostOpKind::sum; });
}

// The library fuses in one kernel only if the intermediate outgrows twice the L2 cache of all its threads.
void outgrow_caches(Case& c, Random& random) {
  Geometry& geometry = c.geometry;
  geometry.batch = 1;
  geometry.groups = 0;
  geometry.in_channels = random.pick({1, 3, 4, 8});
  geometry.out_channels = 16 * random.between(1, 8);
  const double bytes = random.pick({2.2e6, 2.2e6, 2.2e6, 2.7e6, 4.3e6});
  const double points =
      bytes * 8 / info(c.operands[Product::kDst].type).bits / static_cast<double>(geometry.out_channels);
  const Dim width = random.between(9, 150);
  const Dim height = (static_cast<Dim>(points) / width) + 1;
  geometry.axes = {{.in = height, .out = height}, {.in = width, .out = width}};
}

void add_fusion(Case& c, Random& random) {
  auto& axes = c.geometry.axes;
  axes.resize(2, axes.front());
  for (Axis& axis : axes) axis = {.in = axis.in, .out = axis.in};
  for (Operand& operand : c.operands) operand.layout = {};
  auto& post_ops = c.attributes.post_ops;
  const DataType type = random.pick({f32, c.operands[Product::kDst].type, u8, s32});
  const auto place = post_ops.begin() + random.between(0, std::ssize(post_ops));
  PostOp& fused = *post_ops.insert(place, {.kind = PostOpKind::depthwise,
                                           .type = type,
                                           .kernel = 3,
                                           .stride = random.between(1, 2),
                                           .padding = 1});
  if (random.chance(0.15)) fused.kernel = random.between(2, 5);
  if (random.chance(0.4)) put_quant(c.attributes.scales, {.arg = kDepthwiseWeights, .mask = 3});
  if (random.chance(0.3)) put_quant(c.attributes.scales, {.arg = kDepthwiseDst, .value = 2});
  repair_fusion(c);
}

class Conv final : public Convolution {
 public:
  Conv()
      : Convolution(false, {"dnnl_convolution_forward_primitive_desc_create",
                            "dnnl_convolution_backward_data_primitive_desc_create",
                            "dnnl_convolution_backward_weights_primitive_desc_create"}) {
    name = "conv";
    logged_as = "convolution";
    weight = 3;
    options.push_back(strides_option({kSrc, kWeights, kDst}));
    attribute_support.post_ops.push_back(PostOpKind::depthwise);
    attribute_support.scales.append_range(std::array{kDepthwiseWeights, kDepthwiseDst});
  }

  // A fused convolution logs the intermediate as src_fused, and the final tensor as dst.
  void read_log(LoggedCall& call, Settings& /*settings*/) const override {
    if (!std::ranges::contains(call.tensors, "src_fused", &LoggedCall::Memory::name)) return;
    for (LoggedCall::Memory& tensor : call.tensors) {
      if (tensor.name == "dst") tensor.name.clear();
      if (tensor.name == "src_fused") tensor.name = "dst";
    }
  }

  void repair(Case& c) const override {
    Convolution::repair(c);
    repair_fusion(c);
  }

  void favour(Case& c, Random& random) const override {
    Convolution::favour(c, random);
    if (!c.is_forward()) return;
    // Cut down to a small case, unless the space has room for large ones.
    const bool in_one_kernel = c.environment.threads == 1 && random.chance(0.1);
    if (in_one_kernel || random.chance(0.025)) add_fusion(c, random);
    if (in_one_kernel) outgrow_caches(c, random);
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    const Attributes& attributes = c.attributes;
    if (attributes.find(PostOpKind::depthwise) != nullptr) {
      if (!can_fuse(c)) return "undefined: dw after anything but a 2D 1x1 convolution";
      if (!c.operands[kDst].layout.is_any()) return "undefined: dw with a dst layout other than 'any'";
      if (attributes.find(PostOpKind::sum) != nullptr ||
          std::ranges::count_if(attributes.post_ops, is_depthwise) > 1) {
        return "undefined: dw with a sum or a second dw";
      }
      if (find_quant(attributes.zero_points, DNNL_ARG_DST) != nullptr)
        return "undefined: dw with a dst zero point";
    }
    return Convolution::obstacle(c);
  }

  Plan plan(const Case& c) const override {
    Plan plan = Convolution::plan(c);
    const PostOp* fused = c.attributes.find(PostOpKind::depthwise);
    if (fused == nullptr || !c.is_forward()) return plan;
    // The call describes the intermediate, and the primitive writes the final tensor.
    Tensor& dst = *plan.find(DNNL_ARG_DST);
    for (Argument& argument : plan.create.arguments) {
      const auto* described = std::get_if<DescriptorOf>(&argument);
      if (described != nullptr && described->arg == DNNL_ARG_DST) argument = dst;
    }
    dst.dims = dims_after(*fused, dst.dims);
    dst.type = fused->type;
    plan.work += static_cast<double>(element_count(dst.dims)) * std::pow(fused->kernel, 2);
    const Dim channels = c.geometry.out_channels;
    plan.tensors.push_back({"dw wei",
                            kDepthwiseWeights,
                            {channels, 1, 1, fused->kernel, fused->kernel},
                            c.operands[kWeights].type});
    if (c.operands[kBias].type != undef)
      plan.tensors.push_back({"dw bias", kDepthwiseBias, {channels}, c.operands[kBias].type});
    return plan;
  }

  Expected reference(const Case& c, const Data& data) const override {
    const auto& post_ops = c.attributes.post_ops;
    const auto fused = std::ranges::find_if(post_ops, is_depthwise);
    if (fused == post_ops.end()) return Convolution::reference(c, data);
    const auto index = static_cast<std::size_t>(fused - post_ops.begin());
    const Dims middle_dims = dims(c, kDst);
    const DataType middle_type = c.operands[kDst].type;
    Ranges middle = forward(c, data, first_layer(c, data));
    apply_post_ops(c, data, middle_dims, middle, 0, index);
    quantize(data, DNNL_ARG_DST, middle_dims, middle);
    store_as(middle_type, middle);

    std::vector<float> values(middle.size());
    std::vector<float> radii(middle.size());
    for (std::size_t i = 0; i < middle.size(); ++i) {
      values[i] = middle[i].low;
      radii[i] = middle[i].high - middle[i].low;
    }
    if (std::ranges::all_of(radii, [](float radius) { return radius == 0; })) radii.clear();
    const Dims& dst_dims = data.dims(DNNL_ARG_DST);
    Ranges ranges = forward(c, data,
                            {nest_of(fused_geometry(c.geometry, *fused)),
                             {values, radii},
                             middle_dims,
                             middle_type,
                             DNNL_ARG_DST,
                             kDepthwiseWeights,
                             kDepthwiseBias,
                             dst_dims});
    apply_post_ops(c, data, dst_dims, ranges, index + 1, post_ops.size());
    quantize(data, kDepthwiseDst, dst_dims, ranges);
    Expected expected;
    expected[DNNL_ARG_DST] = std::move(ranges);
    return expected;
  }
};

}  // namespace

const Primitive& conv_primitive() {
  static const Conv primitive;
  return primitive;
}

}  // namespace diffdnn

#include "core/primitives/kit/normalization.hpp"
#include "core/primitives/kit/window.hpp"

namespace diffdnn {
namespace {

using namespace layer;
using enum DataType;

class Bnorm final : public Normalization {
 public:
  Bnorm() {
    name = "bnorm";
    logged_as = "batch_normalization";
    weight = 0.25;
    operand_specs = {{"src", "data", DNNL_ARG_SRC}, {"dst", "", DNNL_ARG_DST}};
    attribute_support = {.post_ops = {PostOpKind::eltwise}};
    add_shared_controls("GCHRA");
    add_keyed_knobs();
    options.insert(options.end(), {shared_type_option(), sole_tag_option(), strides_option({kSrc, kDst}),
                                   ignored_option("check-alg"), ignored_option("debug-check-ws")});
    knobs.push_back(type_knob("src", kSrc, {{f32, 5}, {bf16, 2.5}, {s8, 1}, {f16, 0.1}}));
    knobs.push_back(tag_knob("src", kSrc, image_tags()));
    add_stride_knobs(knobs, "src", kSrc, 0.03);
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    parse_keys(c, Keys(text, "mb ic eps", "i"));
  }
  std::string print_descriptor(const Case& c) const override { return print_keys(c); }
  std::string_view simplest_descriptor() const override { return "mb1ic1"; }

  Dims dims(const Case& c, std::size_t /*operand*/) const override {
    return spatial_dims(c.geometry, c.geometry.in_channels, &Axis::in);
  }

  // Every kernel needs src and dst alike. The only post-op is one ReLU, leaky in inference alone.
  void repair(Case& c) const override {
    const Operand& src = c.operands[kSrc];
    c.operands[kDst] = {.type = src.type, .layout = src.layout.is_strided() ? src.layout : Layout{}};
    if (c.is_forward() && is_integer(src.type)) c.integers[kFlags] |= dnnl_use_global_stats;
    if (auto& post_ops = c.attributes.post_ops; !post_ops.empty()) {
      const bool leaky = c.direction == Direction::inference && post_ops[0].algorithm == dnnl_eltwise_relu;
      post_ops = {{.algorithm = dnnl_eltwise_relu, .alpha = leaky ? post_ops[0].alpha : 0}};
    }
    Normalization::repair(c);
  }

  void favour(Case& c, Random& random) const override {
    Operand& src = c.operands[kSrc];
    if (c.is_forward() && is_integer(src.type)) {
      c.direction = Direction::inference;
      if (random.chance(0.85)) src.layout = {.tag = parse_tag("axb", dims(c, kSrc).size())};
    }
    if (extents(c).sample() < 3) c.geometry.batch = random.between(3, 40);
  }

  std::vector<Case> smaller_forms(const Case& c) const override { return smaller_images(c, 0); }

  void add_facts(const Case& c, Facts& facts) const override {
    const PostOp* relu = c.attributes.find(PostOpKind::eltwise);
    if (relu != nullptr && relu->alpha != 0) facts.emplace_back("leaky relu post-op");
  }

  Plan plan(const Case& c) const override {
    const Layout& layout = c.operands[kSrc].layout;
    return plan_with(c, {.forward = "dnnl_batch_normalization_forward_primitive_desc_create",
                         .backward = "dnnl_batch_normalization_backward_primitive_desc_create",
                         .statistic = {.dims = {c.geometry.in_channels},
                                       .layout = {.tag = "a"},
                                       .description = Description::stated},
                         .diff_src_layout = layout.is_strided() ? layout : Layout{}});
  }

 protected:
  Norm extents(const Case& c) const override {
    const Geometry& geometry = c.geometry;
    return {.rows = geometry.batch,
            .channels = geometry.in_channels,
            .inner = element_count(each_axis(geometry.axes, &Axis::in)),
            .groups = geometry.in_channels,
            .across_rows = true};
  }
};

}  // namespace

const Primitive& bnorm_primitive() {
  static const Bnorm primitive;
  return primitive;
}

}  // namespace diffdnn

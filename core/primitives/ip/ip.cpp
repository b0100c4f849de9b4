#include <fmt/format.h>

#include "core/primitives/kit/keyed.hpp"
#include "core/primitives/kit/product.hpp"

namespace diffdnn {
namespace {

Dim summed_count(const Geometry& geometry) {
  Dim count = geometry.in_channels;
  for (const Axis& axis : geometry.axes) count = saturating_product(count, axis.in);
  return count;
}

class InnerProduct final : public Product {
 public:
  InnerProduct() {
    name = "ip";
    logged_as = "inner_product";
    weight = 0.7;
    attribute_support.zero_points.clear();
    options = layer_options();

    add_layer_type_knobs(knobs);
    knobs.push_back(axes_knob(0, {5, 1.5, 2, 1}));
    knobs.push_back(size_knob("mb", DIFFDNN_FIELD(geometry.batch), 1, 70, 1100).sometimes(0.85));
    knobs.push_back(size_knob("ic", DIFFDNN_FIELD(geometry.in_channels), 1, 140, 4200));
    knobs.push_back(size_knob("oc", DIFFDNN_FIELD(geometry.out_channels), 1, 140, 2100));
    add_extent_knobs(knobs, "i", &Axis::in);
    knobs.push_back(
        tag_knob("src", kSrc,
                 {{"any", 6}, {"abx", 4}, {"axb", 3}, {"aBx16b", 0.5}, {"aBx8b", 0.3}, {kPermuted, 0.2}}));
    knobs.push_back(
        tag_knob("wei", kWeights,
                 {{"any", 10}, {"abx", 2}, {"axb", 1}, {"xba", 1.5}, {"aBx16b", 0.2}, {kPermuted, 0.4}}));
    knobs.push_back(tag_knob("dst", kDst, {{"any", 6}, {"abx", 4}, {kTransposed, 0.2}}));
    for (const std::size_t operand : {kSrc, kDst})
      knobs.push_back(offset_knob(operand_name(operand), operand, 0.01));
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    const Keys keys(text, "mb ic oc", "i");
    c.geometry = {keys.integer("mb", 2), 0, keys.required("ic"), keys.required("oc"), keys.axes()};
    for (Axis& axis : c.geometry.axes) axis = {.in = axis.in};
  }
  std::string print_descriptor(const Case& c) const override {
    const Geometry& geometry = c.geometry;
    std::string axes = print_axes(geometry.axes, "i");
    std::erase(axes, '_');
    return fmt::format("mb{}ic{}{}oc{}", geometry.batch, geometry.in_channels, axes, geometry.out_channels);
  }
  std::string_view simplest_descriptor() const override { return "mb1ic1oc1"; }
  std::optional<Mask> policy_mask(const Case& /*c*/, std::string_view policy, Arg arg) const override {
    return arg == DNNL_ARG_WEIGHTS && policy == "per_oc" ? std::optional<Mask>(1) : std::nullopt;
  }

  Dims dims(const Case& c, std::size_t operand) const override {
    const Geometry& geometry = c.geometry;
    if (operand == kBias) return {geometry.out_channels};
    if (operand == kDst) return {geometry.batch, geometry.out_channels};
    Dims dims = spatial_dims(geometry, geometry.in_channels, &Axis::in);
    if (operand == kWeights) dims[0] = geometry.out_channels;
    return dims;
  }

  void repair(Case& c) const override { repair_layer_attributes(c, 1); }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = forms_with_fewer_axes(c, 0);
    if (!c.geometry.axes.empty() && summed_count(c.geometry) <= INT32_MAX) {
      Geometry& flat = forms.emplace_back(c).geometry;
      flat.in_channels = summed_count(flat);
      flat.axes.clear();
    }
    return forms;
  }

  std::optional<Case> basic_form(const Case& c) const override {
    if (!c.is_forward() || !c.geometry.axes.empty()) return std::nullopt;
    Case matmul{.primitive = &find_primitive("matmul"),
                .operands = c.operands,
                .shapes = {dims(c, kSrc), {c.geometry.in_channels, c.geometry.out_channels}},
                .integers = {2},
                .attributes = c.attributes,
                .environment = c.environment};
    Layout& weights = matmul.operands[kWeights].layout;
    if (weights.is_explicit()) weights = {weights.tag == "ab" ? "ba" : "ab"};
    if (Quant* scales = find_quant(matmul.attributes.scales, DNNL_ARG_WEIGHTS)) scales->mask *= 2;
    return matmul;
  }

  Plan plan(const Case& c) const override {
    if (c.is_forward()) {
      return plan_of(c, "dnnl_inner_product_forward_primitive_desc_create",
                     {Handle::result, Handle::engine, constant_of(c.direction)}, {});
    }
    return plan_of(c,
                   c.direction == Direction::backward_data
                       ? "dnnl_inner_product_backward_data_primitive_desc_create"
                       : "dnnl_inner_product_backward_weights_primitive_desc_create",
                   {Handle::result, Handle::engine}, {});
  }

 protected:
  Nest nest(const Case& c) const override {
    const Dim count = summed_count(c.geometry);
    const Dim channels = c.geometry.out_channels;
    return {{{c.geometry.batch, count, 0, channels}, {channels, 0, count, 1}, {count, 1, 1, 0}}};
  }
  Mask summed_dims(const Case& /*c*/, std::size_t operand) const override {
    return operand == kWeights ? ~Mask{1} : ~Mask{0};
  }
};

}  // namespace

const Primitive& ip_primitive() {
  static const InnerProduct primitive;
  return primitive;
}

}  // namespace diffdnn

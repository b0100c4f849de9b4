#include <fmt/format.h>

#include "core/primitives/kit/normalization.hpp"
#include "core/primitives/kit/window.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

using namespace layer;

Dim group_width(const Case& c) { return std::max<Dim>(c.geometry.in_channels / c.geometry.groups, 1); }

class Gnorm final : public Normalization {
 public:
  Gnorm() {
    name = "gnorm";
    logged_as = "group_normalization";
    weight = 0.25;
    operand_specs = {{"src", "src", DNNL_ARG_SRC}, {"dst", "dst", DNNL_ARG_DST}};
    add_shared_controls("GCH");
    add_keyed_knobs();
    add_mixed_types();
    options.push_back(tags_option("tag", {kSrc, kDst}, "abx:any"));
    // The channels are counted per group, so that the two knobs are independent.
    const Field<Dim> width(
        group_width, [](Case& c, const Dim& value) { c.geometry.in_channels = value * c.geometry.groups; });
    const Field<Dim> groups([](const Case& c) { return c.geometry.groups; },
                            [](Case& c, const Dim& value) {
                              c.geometry.in_channels = value * group_width(c);
                              c.geometry.groups = value;
                            });
    *std::ranges::find(knobs, "ic", &Knob::name) =
        size_knob("ic per group", width, 1, 36, 200).sometimes(0.8);
    knobs.push_back(size_knob("g", groups, 1, 8, 80).sometimes(0.85));
    knobs.push_back(
        tag_knob("src", kSrc, {{"abx", 2}, {"axb", 6}, {"aBx16b", 0.4}, {"aBx8b", 0.2}, {kPermuted, 0.2}}));
    knobs.push_back(tag_knob("dst", kDst, {{"any", 20}, {"abx", 1}, {"axb", 1}, {"aBx16b", 0.2}}));
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    const Keys keys(text, "g mb ic eps", "i");
    parse_keys(c, keys);
    c.geometry.groups = keys.required("g");
    if (c.geometry.groups == 0) refuse("'g' must be at least 1");
  }
  std::string print_descriptor(const Case& c) const override {
    return fmt::format("g{}{}", c.geometry.groups, print_keys(c));
  }
  std::string_view simplest_descriptor() const override { return "g1mb1ic1iw1"; }

  Dims dims(const Case& c, std::size_t /*operand*/) const override {
    return spatial_dims(c.geometry, c.geometry.in_channels, &Axis::in);
  }

  void repair(Case& c) const override {
    c.geometry.in_channels = std::min(group_width(c), INT32_MAX / c.geometry.groups) * c.geometry.groups;
    if (c.geometry.axes.empty()) c.geometry.axes.push_back({.in = 1});
    Normalization::repair(c);
    std::erase_if(c.attributes.scales, [&](const Quant& scales) {
      return !is_int8(c.operands[scales.arg == DNNL_ARG_SRC ? kSrc : kDst].type);
    });
  }

  void favour(Case& c, Random& random) const override {
    // Only the reference kernel goes backward.
    if (!c.is_forward() && random.chance(0.6)) c.direction = Direction::training;
    if (random.chance(0.4)) c.operands[kDst].type = c.operands[kSrc].type;
    if (extents(c).sample() < 3) c.geometry.in_channels = c.geometry.groups * random.between(3, 20);
  }

  std::vector<Case> smaller_forms(const Case& c) const override { return smaller_images(c, 1); }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (c.geometry.in_channels % c.geometry.groups != 0)
      return "undefined: groups that do not divide the channels";
    if (c.geometry.axes.empty()) return "undefined: group normalization of fewer than three dims";
    return Normalization::obstacle(c);
  }

  Plan plan(const Case& c) const override {
    const Dim groups = c.geometry.groups;
    return plan_with(c, {.forward = "dnnl_group_normalization_forward_primitive_desc_create",
                         .backward = "dnnl_group_normalization_backward_primitive_desc_create",
                         .statistic = {.dims = {c.geometry.batch, groups},
                                       .layout = {.tag = "ab"},
                                       .description = Description::stated},
                         .diff_src_layout = c.operands[kSrc].layout,
                         .forward_arguments = {groups},
                         .backward_arguments = {groups}});
  }

 protected:
  Norm extents(const Case& c) const override {
    return {.rows = c.geometry.batch,
            .channels = c.geometry.in_channels,
            .inner = element_count(each_axis(c.geometry.axes, &Axis::in)),
            .groups = c.geometry.groups};
  }
};

}  // namespace

const Primitive& gnorm_primitive() {
  static const Gnorm primitive;
  return primitive;
}

}  // namespace diffdnn

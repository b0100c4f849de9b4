#include "core/primitives/kit/layer.hpp"
#include "core/primitives/kit/window.hpp"
#include "core/primitives/pool/reference.hpp"

namespace diffdnn {
namespace {

using namespace layer;
using enum DataType;

// Leaves an input in every window.
void trim_padding(Axis& axis) {
  if (axis.dilation >= axis.in) axis.dilation = 0;
  axis.padding = std::min(axis.padding, window_extent(axis) - 1);
  axis.out = std::min(axis.out, ((axis.in + axis.padding - 1) / axis.stride) + 1);
}

class Pool final : public Primitive {
 public:
  Pool() {
    name = "pool";
    logged_as = "pooling";
    weight = 0.25;
    operand_specs = {{"src", "src", DNNL_ARG_SRC}, {"dst", "dst", DNNL_ARG_DST}};
    attribute_support = {.post_ops = {PostOpKind::eltwise, PostOpKind::binary}};
    options = {batch_option(DIFFDNN_FIELD(geometry.batch)), direction_option("FWD_D"),
               algorithm_option(algorithms_of("pooling")), types_option("dt", {kSrc, kDst}),
               sole_tag_option()};

    knobs = {passes_knob(Direction::backward_data), algorithm_knob({{dnnl_pooling_max, 2},
                                                                    {dnnl_pooling_avg_include_padding, 1},
                                                                    {dnnl_pooling_avg_exclude_padding, 1}})};
    add_image_knobs(knobs, 1, {1, 2, 1});
    add_window_knobs(knobs);
    knobs.push_back(types_knob("types", {{{f32, f32}, 5},
                                         {{bf16, bf16}, 2.5},
                                         {{s8, s8}, 1.2},
                                         {{u8, u8}, 1.2},
                                         {{s32, s32}, 0.5},
                                         {{f16, f16}, 0.15},
                                         {{s8, u8}, 0.1},
                                         {{u8, s8}, 0.1},
                                         {{s8, f32}, 0.1},
                                         {{u8, f32}, 0.1},
                                         {{f32, s8}, 0.05},
                                         {{f32, u8}, 0.05}}));
    knobs.push_back(tag_knob("src", kSrc, image_tags()));
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    const Keys keys(text, "mb ic", "iokspd");
    c.geometry = parse_geometry(keys);
    c.geometry.axes = parse_windows(keys);
  }
  std::string print_descriptor(const Case& c) const override { return print_geometry(c.geometry, "ioksdp"); }
  std::string_view simplest_descriptor() const override { return "mb1ic1iw1kw1"; }

  void read_log(LoggedCall& call, Settings& /*settings*/) const override { read_tag_from_gradient(call); }

  Dims dims(const Case& c, std::size_t operand) const override {
    return spatial_dims(c.geometry, c.geometry.in_channels, operand == kSrc ? &Axis::in : &Axis::out);
  }

  void repair(Case& c) const override {
    repair_types(c);
    repair_windows(c.geometry.axes);
    if (c.algorithm != dnnl_pooling_avg_exclude_padding) return;
    for (Axis& axis : c.geometry.axes) {
      if (has_empty_window(axis)) trim_padding(axis);
    }
    repair_windows(c.geometry.axes);
  }

  void favour(Case& c, Random& random) const override {
    // Only the reference kernel takes dilation.
    if (random.chance(0.75)) {
      for (Axis& axis : c.geometry.axes) axis.dilation = 0;
    }
    favour_usual_padding(c.geometry.axes, random);
    if (random.chance(0.7)) std::ranges::for_each(c.geometry.axes, trim_padding);
    Operand& src = c.operands[kSrc];
    if (!c.is_forward() || (!is_integer(src.type) && src.type == c.operands[kDst].type)) return;
    c.direction = Direction::inference;
    if (random.chance(0.9)) src.layout = {.tag = parse_tag("axb", dims(c, kSrc).size())};
  }

  std::vector<Case> smaller_forms(const Case& c) const override { return smaller_images(c, 1); }
  void add_facts(const Case& c, Facts& facts) const override { add_window_facts(c.geometry.axes, facts); }

  std::optional<std::string> obstacle(const Case& c) const override {
    if (c.algorithm == dnnl_pooling_avg_exclude_padding &&
        std::ranges::any_of(c.geometry.axes, has_empty_window)) {
      return "undefined: an average without padding over a window that lies wholly in padding";
    }
    return std::nullopt;
  }

  Plan plan(const Case& c) const override {
    const auto& axes = c.geometry.axes;
    const auto with_windows = [&](const Argument& src, const Argument& dst) -> std::vector<Argument> {
      return {constant_of(c.algorithm),
              src,
              dst,
              each_axis(axes, &Axis::stride),
              each_axis(axes, &Axis::kernel),
              each_axis(axes, &Axis::dilation),
              each_axis(axes, &Axis::padding),
              right_paddings(axes)};
    };
    Plan plan = data_plan(c);
    if (!c.is_forward()) {
      plan.create =
          backward_call("dnnl_pooling_backward_primitive_desc_create",
                        with_windows(DescriptorOf{DNNL_ARG_DIFF_SRC}, DescriptorOf{DNNL_ARG_DIFF_DST}));
      if (c.algorithm == dnnl_pooling_max) {
        for (const std::size_t operand : {kSrc, kDst}) add_forward_tensor(plan, c, operand, Stage::forward);
      }
    }
    set_forward_call(plan, c, "dnnl_pooling_forward_primitive_desc_create",
                     with_windows(descriptor(plan, c, kSrc), descriptor(plan, c, kDst)));
    plan.work = static_cast<double>(element_count(dims(c, kDst))) *
                static_cast<double>(element_count(each_axis(axes, &Axis::kernel)));
    return plan;
  }

  Values values(const Case& c, const Tensor& tensor, int attempt) const override {
    if (tensor.arg == DNNL_ARG_DIFF_DST) return {};
    // Many distinct values keep the maximum of a window unique.
    if (!c.is_forward()) return {.least = -128, .most = 128, .step = tensor.type == bf16 ? -1 : 0x1p-4F};
    // A window of mostly negative values shows whether padding counts as zero.
    if (attempt % 2 == 1 || has_comparison(c))
      return {.least = -5, .most = 3, .density = attempt == 3 ? 0.1F : 1};
    if (c.environment.data == DataMode::exact && attempt == 0) return {.least = -40, .most = 24};
    return {.least = -128, .most = 255};
  }

  Expected reference(const Case& c, const Data& data) const override { return pool_reference(c, data); }
};

}  // namespace

const Primitive& pool_primitive() {
  static const Pool primitive;
  return primitive;
}

}  // namespace diffdnn

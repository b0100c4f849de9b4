#include "core/primitives/kit/normalization.hpp"
#include "core/primitives/kit/shapes.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using namespace layer;
using enum DataType;

// The operands after src and dst: the mean and the variance, and the scale and the shift.
constexpr std::size_t kStatistics = 2;
constexpr std::size_t kParameters = 3;

// A lone tag is src's, and leaves dst's to the library.
Option data_tags_option() {
  Option option = tags_option("tag", {kSrc, kDst}, "abx:any", true);
  option.parse = [parse = option.parse](Case& c, std::string_view text) {
    parse(c, std::string(text) + (text.contains(':') ? "" : ":any"));
  };
  return option;
}

class Lnorm final : public Normalization {
 public:
  Lnorm() {
    name = "lnorm";
    logged_as = "layer_normalization";
    weight = 0.25;
    operand_specs = {{"src", "src", DNNL_ARG_SRC},
                     {"dst", "dst", DNNL_ARG_DST},
                     {"stats", "stats", DNNL_ARG_VARIANCE},
                     {"scale_shift", "", DNNL_ARG_SCALE}};
    add_shared_controls("GCHM");
    add_shape_knobs(knobs, 2, {3, 3, 1.5, 0.5}, 1);
    knobs.push_back(size_knob("channels", DIFFDNN_FIELD(shapes[0].back()), 1, 140, 2100));
    add_mixed_types();
    options.insert(options.end(), {data_tags_option(), tags_option("stat_tag", {kStatistics}, "any"),
                                   types_option("ss_dt", {kParameters})});
    knobs.push_back(type_knob("scale_shift", kParameters, {{f32, 12}, {bf16, 1}, {f16, 0.05}}));
    knobs.push_back(
        tag_knob("src", kSrc, {{"abx", 10}, {"bax", 2}, {"axb", 0.6}, {"aBx16b", 0.5}, {kPermuted, 0.6}}));
    knobs.push_back(tag_knob("dst", kDst, {{"any", 20}, {"abx", 2}, {"axb", 0.3}, {kPermuted, 0.3}}));
    knobs.push_back(tag_knob("stats", kStatistics, {{"any", 6}, {"abx", 2}, {"undef", 1}, {kPermuted, 1}}));
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    c.shapes = parse_shapes(text, 1, 1);
    if (c.shapes.front().size() < 2)
      refuse("layer normalization needs at least 2 dims, such as '1x{}'", text);
    c.reals[kEpsilon] = kUsualEpsilon;
  }
  std::string print_descriptor(const Case& c) const override { return print_shapes(c.shapes); }
  std::string_view simplest_descriptor() const override { return "1x1"; }

  std::optional<Mask> policy_mask(const Case& c, std::string_view policy, Arg arg) const override {
    if (arg != 0 || !same_ignoring_case(policy, "per_oc")) return std::nullopt;
    return Mask{1} << (c.shapes.front().size() - 1);
  }

  void read_log(LoggedCall& call, Settings& settings) const override {
    for (const LoggedCall::Memory& tensor : call.tensors) {
      if (tensor.name == "scale" || tensor.name == "shift") settings["ss_dt"] = name_of(tensor.type);
    }
  }

  Dims dims(const Case& c, std::size_t operand) const override {
    const Dims& shape = c.shapes.front();
    if (operand == kParameters) return {shape.back()};
    return operand == kStatistics ? Dims(shape.begin(), shape.end() - 1) : shape;
  }

  void favour(Case& c, Random& random) const override {
    if (random.chance(0.4)) c.operands[kDst].type = c.operands[kSrc].type;
    if (Dim& channels = c.shapes.front().back(); channels < 3 && random.chance(0.8))
      channels = random.between(3, 40);
  }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = forms_with_fewer_dims(c, 2, 1);
    for (Operand& operand : forms.emplace_back(c).operands) operand.type = f32;
    return forms;
  }

  Plan plan(const Case& c) const override {
    const Tensor statistic = tensor_of(c, kStatistics, "statistics", DNNL_ARG_VARIANCE);
    const Argument described = statistic.layout.tag == "undef" ? Argument(Handle::null) : Argument(statistic);
    const Constant type = constant_of(c.operands[kParameters].type);
    return plan_with(c, {.forward = "dnnl_layer_normalization_forward_primitive_desc_create_v2",
                         .backward = "dnnl_layer_normalization_backward_primitive_desc_create_v2",
                         .statistic = statistic,
                         .parameter_type = c.operands[kParameters].type,
                         .diff_src_layout = c.operands[kSrc].layout,
                         .forward_arguments = {described, type},
                         .backward_arguments = {described, type, type}});
  }

 protected:
  Norm extents(const Case& c) const override {
    return {.rows = element_count(dims(c, kStatistics)), .channels = c.shapes.front().back()};
  }
};

}  // namespace

const Primitive& lnorm_primitive() {
  static const Lnorm primitive;
  return primitive;
}

}  // namespace diffdnn

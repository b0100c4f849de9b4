#include "core/oracle/broadcast.hpp"
#include "core/oracle/post_ops.hpp"
#include "core/primitives/kit/shapes.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

using enum DataType;

constexpr std::size_t kSrc0 = 0;
constexpr std::size_t kSrc1 = 1;
constexpr std::size_t kDst = 2;

class Binary final : public Primitive {
 public:
  Binary() {
    name = logged_as = "binary";
    operand_specs = {
        {"src0", "src", DNNL_ARG_SRC_0}, {"src1", "src", DNNL_ARG_SRC_1}, {"dst", "dst", DNNL_ARG_DST}};
    attribute_support = {.scales = {DNNL_ARG_SRC_0, DNNL_ARG_SRC_1},
                         .post_ops = {PostOpKind::eltwise, PostOpKind::sum, PostOpKind::binary}};
    options = {algorithm_option(algorithms_of("binary")),
               types_option("sdt", {kSrc0, kSrc1}, "f32:f32", true),
               types_option("ddt", {kDst}),
               tags_option("stag", {kSrc0, kSrc1}, "abx:any", true),
               tags_option("dtag", {kDst}, "any"),
               strides_option({kSrc0, kSrc1, kDst}),
               in_place_option()};

    add_shape_knobs(knobs, 1, {0.4, 1, 2, 3, 1.5, 0.2});
    knobs.push_back(broadcast_knob("src1 broadcast", kSrc1, 0.6));
    knobs.push_back(broadcast_knob("src0 broadcast", kSrc0, 0.06));
    std::vector<Choice<Algorithm>> algorithms;
    for (const Algorithm algorithm : algorithms_of("binary"))
      algorithms.push_back({algorithm, is_comparison(algorithm) ? 0.4 : 1});
    knobs.push_back(algorithm_knob(algorithms));
    const TagChoices tags{{"abx", 4},   {"axb", 3},     {"aBx16b", 1.5},
                          {"aBx8b", 1}, {"aBx4b", 0.2}, {kPermuted, 0.7}};
    TagChoices tags_or_any{{"any", 12}};
    tags_or_any.append_range(tags);
    for (const std::size_t operand : {kSrc0, kSrc1, kDst}) {
      const std::string tensor = operand_name(operand);
      knobs.push_back(
          type_knob(tensor, operand, {{f32, 4}, {bf16, 1.5}, {s8, 1.5}, {u8, 1.5}, {s32, 1}, {f16, 0.3}}));
      knobs.push_back(tag_knob(tensor, operand, operand == kSrc0 ? tags : tags_or_any));
      add_stride_knobs(knobs, tensor, operand, 0.03);
      knobs.push_back(offset_knob(tensor, operand, 0.01));
    }
    knobs.push_back(flag_knob("in place", DIFFDNN_FIELD(in_place), 0.12));
  }

  void parse_descriptor(Case& c, std::string_view text) const override {
    c.shapes = parse_shapes(text, 2, 2);
    for (std::size_t d = 0; d < c.shapes[0].size(); ++d) {
      const Dim a = c.shapes[0][d];
      const Dim b = c.shapes[1][d];
      if (a != b && a != 1 && b != 1)
        refuse("dim {} is {} and {}; they must be equal, or one of them 1", d, a, b);
    }
  }
  std::string print_descriptor(const Case& c) const override { return print_shapes(c.shapes); }
  std::string_view simplest_descriptor() const override { return "1:1"; }

  // A select logs its condition as a third source, which a line leaves implicit.
  void read_log(LoggedCall& call, Settings& /*settings*/) const override {
    if (std::ranges::count(call.descriptor, ':') == 2) call.descriptor.resize(call.descriptor.rfind(':'));
  }

  Dims dims(const Case& c, std::size_t operand) const override {
    return operand == kDst ? broadcast_shape(c.shapes) : c.shapes[operand];
  }

  void repair(Case& c) const override {
    if (c.algorithm == dnnl_binary_select) c.shapes[kSrc0] = dims(c, kDst);
    const Operand& src = c.operands[kSrc0];
    const Operand& dst = c.operands[kDst];
    const bool broadcasts = c.shapes[kSrc0] != dims(c, kDst);
    if (broadcasts)
      std::erase_if(c.attributes.post_ops, [](const PostOp& op) { return op.kind == PostOpKind::sum; });
    const bool same_layout =
        dst.layout.is_any() ? src.layout == Layout{src.layout.tag} : dst.layout == src.layout;
    if (broadcasts || src.type != dst.type || !same_layout || c.attributes.find(PostOpKind::sum))
      c.in_place = false;
  }

  void favour(Case& c, Random& random) const override {
    if (c.in_place || random.chance(0.4)) c.operands[kDst].type = c.operands[kSrc0].type;
    if (random.chance(0.4)) c.operands[kSrc1].type = c.operands[kSrc0].type;
    for (const std::size_t operand : {kSrc1, kDst}) {
      Layout& layout = c.operands[operand].layout;
      if (layout.is_explicit() && random.chance(0.5)) layout.tag = c.operands[kSrc0].layout.tag;
    }
  }

  std::vector<Case> smaller_forms(const Case& c) const override {
    std::vector<Case> forms = forms_with_fewer_dims(c, 1);
    for (Operand& operand : forms.emplace_back(c).operands) operand.type = f32;
    return forms;
  }

  std::optional<std::string> obstacle(const Case& c) const override {
    const bool broadcasts = c.shapes[kSrc0] != dims(c, kDst);
    if (c.attributes.find(PostOpKind::sum) && (broadcasts || c.in_place)) {
      return "undefined: a sum post-op in place, or with a broadcast src0";
    }
    if (c.algorithm == dnnl_binary_select && broadcasts) return "undefined: select with a broadcast src0";
    return std::nullopt;
  }

  Plan plan(const Case& c) const override {
    Plan plan{
        .tensors = {tensor_of(c, kSrc0, "src0", DNNL_ARG_SRC_0), tensor_of(c, kSrc1, "src1", DNNL_ARG_SRC_1),
                    tensor_of(c, kDst, "dst", DNNL_ARG_DST, Role::output)},
        .create = {"dnnl_binary_primitive_desc_create",
                   {Handle::result, Handle::engine, constant_of(c.algorithm), DescriptorOf{DNNL_ARG_SRC_0},
                    DescriptorOf{DNNL_ARG_SRC_1}, DescriptorOf{DNNL_ARG_DST}, Handle::attributes}}};
    if (c.in_place) plan.tensors[kDst].shares = DNNL_ARG_SRC_0;
    if (c.algorithm == dnnl_binary_select) {
      plan.tensors.emplace_back(tensor_of(c, kSrc0, "condition", DNNL_ARG_SRC_2)).type = s8;
      plan.create.function = "dnnl_binary_primitive_desc_create_v2";
      plan.create.arguments.insert(plan.create.arguments.end() - 2, DescriptorOf{DNNL_ARG_SRC_2});
    }
    return plan;
  }

  Values values(const Case& c, const Tensor& tensor, int attempt) const override {
    if (tensor.arg == DNNL_ARG_SRC_2) return condition_values(c);
    if (is_comparison(c.algorithm) || attempt % 2 == 1) {
      return {
          .least = -2, .most = 3, .step = attempt == 3 ? 0.25F : 1, .zeros = c.algorithm != dnnl_binary_div};
    }
    if (c.environment.data == DataMode::exact || attempt > 0) return {.least = -11, .most = 19};
    return {.least = -128, .most = 255};
  }

  Expected reference(const Case& c, const Data& data) const override {
    const auto source = [&](Arg arg) {
      Ranges ranges = dequantized_ranges(data, arg);
      const Dims& to = data.dims(DNNL_ARG_DST);
      return data.dims(arg) == to ? std::move(ranges) : broadcast<Range>(ranges, data.dims(arg), to);
    };
    Ranges ranges = source(DNNL_ARG_SRC_0);
    if (c.algorithm == dnnl_binary_select) {
      apply_select(ranges, source(DNNL_ARG_SRC_1), data.input(DNNL_ARG_SRC_2));
    } else {
      apply_binary(c.algorithm, ranges, source(DNNL_ARG_SRC_1));
    }
    return finish_dst(c, data, std::move(ranges));
  }
};

}  // namespace

const Primitive& binary_primitive() {
  static const Binary primitive;
  return primitive;
}

}  // namespace diffdnn

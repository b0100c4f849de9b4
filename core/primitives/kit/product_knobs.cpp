#include "core/primitives/kit/product.hpp"

namespace diffdnn {

using enum DataType;

Options layer_options() {
  return {types_option("dt", {Product::kSrc, Product::kWeights, Product::kDst}),
          types_option("bia-dt", {Product::kBias}, "undef"),
          direction_option("FWD_B", Product::kBias),
          tags_option("stag", {Product::kSrc}, "any"),
          tags_option("wtag", {Product::kWeights}, "any"),
          tags_option("dtag", {Product::kDst}, "any"),
          batch_option(DIFFDNN_FIELD(geometry.batch))};
}

void add_layer_type_knobs(Knobs& knobs) {
  knobs.push_back(direction_knob({{Direction::inference, 4.5},
                                  {Direction::training, 1},
                                  {Direction::backward_data, 1.5},
                                  {Direction::backward_weights, 2}}));
  std::vector<Choice<Types>> forward{{{f32, f32, f32}, 9}, {{bf16, bf16, f32}, 2}, {{bf16, bf16, bf16}, 3}};
  for (const DataType src : {u8, s8}) {
    for (const DataType dst : {f32, s8, u8, s32, bf16})
      forward.push_back({{src, s8, dst}, dst == bf16 ? 0.5 : 1.2});
  }
  // Few CPUs have these.
  for (const Types& types : {Types{f16, f16, f16},
                             {f16, f16, f32},
                             {f32, bf16, f32},
                             {f32, f16, f32},
                             {f8_e5m2, f8_e5m2, f32},
                             {f8_e4m3, f8_e4m3, f8_e4m3}}) {
    forward.push_back({types, 0.05});
  }
  knobs.push_back(types_knob("types", forward).when(&Case::is_forward));
  const auto add_backward = [&](Direction direction, const Types& mixed) {
    knobs.push_back(
        types_knob("types",
                   {{{f32, f32, f32}, 4}, {mixed, 2}, {{bf16, bf16, bf16}, 2}, {{f16, f16, f16}, 0.05}})
            .when([=](const Case& c) { return c.direction == direction; }));
  };
  add_backward(Direction::backward_data, {f32, bf16, bf16});
  add_backward(Direction::backward_weights, {bf16, f32, bf16});
  knobs.push_back(bias_knob());
}

Knob bias_knob() {
  static constexpr std::array kTypes{undef, f32, bf16, s8, u8, s32, f16};
  std::vector<Choice<DataType>> choices;
  choices.reserve(kTypes.size());
  for (const DataType type : kTypes) choices.push_back({type});
  Knob knob = type_knob("bias", Product::kBias, choices);
  knob.draw = [](const Case& c, Random& random) -> Dim {
    const DataType src = c.operands[Product::kSrc].type;
    const DataType own = is_int8(src)           ? random.pick({bf16, s8, u8, s32, s32})
                         : info(src).bits == 16 ? src
                                                : f32;
    return std::ranges::find(kTypes, random.pick({undef, undef, f32, own})) - kTypes.begin();
  };
  return std::move(knob).when([](const Case& c) { return c.direction != Direction::backward_data; });
}

void repair_layer_attributes(Case& c, Mask channels) {
  Attributes& attributes = c.attributes;
  const DataType src = c.operands[Product::kSrc].type;
  if (c.direction == Direction::backward_data) c.operands[Product::kBias].type = undef;
  if (!is_int8(src) && !is_f8(src)) attributes.scales.clear();
  if (!is_int8(src)) attributes.zero_points.clear();
  for (Quant& scales : attributes.scales) {
    if (scales.mask == 0) continue;
    scales.mask = scales.arg == DNNL_ARG_WEIGHTS ? channels : scales.arg == kDepthwiseWeights ? 3 : 0;
    if (scales.mask == 0) scales.value = 2;
  }
  for (Quant& zero_points : attributes.zero_points) zero_points.mask = zero_points.mask == 0 ? 0 : 2;
}

}  // namespace diffdnn

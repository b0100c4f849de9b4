#include "core/case/shared_knobs.hpp"

#include <fmt/format.h>

#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using enum DataType;

struct QuantKnobs {
  Quants Attributes::* quants;
  std::string_view noun;
  double share;
  std::vector<Choice<float>> values;
  std::vector<Choice<DataType>> types;
};

void add_quant_knobs(Knobs& knobs, const AttributeSupport& support, const QuantKnobs& kind, Arg arg) {
  const std::string name = fmt::format("{} {}", arg_name(arg), kind.noun);
  const auto quants = kind.quants;
  const auto has = [=](const Case& c) { return find_quant(c.attributes.*quants, arg) != nullptr; };
  const auto member = [=]<class T>(T Quant::* field) -> Field<T> {
    return [=](auto& c) -> auto& { return find_quant(c.attributes.*quants, arg)->*field; };
  };
  const auto is_common = [=](const Case& c) { return has(c) && member(&Quant::mask).get(c) == 0; };
  const Quant simplest{.arg = arg, .value = kind.values.front().value, .type = kind.types.front().value};
  const auto put = [=](Case& c, const bool& on) {
    if (!on) erase_quant(c.attributes.*quants, arg);
    if (on && !has(c)) put_quant(c.attributes.*quants, simplest);
  };
  knobs.push_back(flag_knob(name, {has, put}, kind.share).labelled({}).when(&Case::is_forward));
  if (support.masks) {
    const auto set_mask = [=](Case& c, const Mask& mask) {
      Quant& quant = *find_quant(c.attributes.*quants, arg);
      if (std::exchange(quant.mask, mask) != 0) quant.value = simplest.value;
    };
    const auto allowed = [=](const Case& c) { return full_mask(c.primitive->dims_of_arg(c, arg).size()); };
    knobs.push_back(
        mask_knob(name + " mask", {member(&Quant::mask).get, set_mask}, allowed).sometimes(0.6).when(has));
  }
  knobs.push_back(choice_knob(name + " value", member(&Quant::value), kind.values).when(is_common));
  knobs.push_back(choice_knob<QuantMode>(name + " on host", member(&Quant::mode),
                                         {{QuantMode::tensor, 30}, {QuantMode::host_scalar}})
                      .when(is_common));
  if (!support.groups) return;
  knobs.push_back(choice_knob(name + " type", member(&Quant::type), kind.types).sometimes(0.4).when(has));
  const std::vector<Choice<Dims>> groups{{{}, 8},        {{32, 1}, 3},    {{1, 32}, 2},
                                         {{16, 1}},      {{1, 16}, 0.5},  {{64, 1}},
                                         {{1, 64}, 0.5}, {{128, 1}, 0.5}, {{32, 32}, 0.3}};
  knobs.push_back(choice_knob(name + " groups", member(&Quant::groups), groups).when([=](const Case& c) {
    return has(c) && !is_common(c);
  }));
}

template <class Enum>
Knob mode_knob(std::string name, const Field<Enum>& field, Names names,
               const std::vector<Choice<Enum>>& choices) {
  const auto label = [=](Dim index) {
    return std::string(std::cmp_less(index, choices.size()) ? name_in(names, choices[index].value) : "other");
  };
  return choice_knob<Enum>(std::move(name), field, choices).labelled(label);
}

}  // namespace

void add_attribute_knobs(Knobs& knobs, const AttributeSupport& support) {
  const QuantKnobs scales{&Attributes::scales,
                          "scales",
                          0.4,
                          {{2, 3}, {0.5, 3}, {0.25, 2}, {4}, {1, 0.3}, {0.3F, 0.7}},
                          {{f32}, {bf16}, {f16}, {e8m0, 0.4}, {f8_e4m3, 0.1}}};
  const QuantKnobs zero_points{&Attributes::zero_points,
                               "zero points",
                               0.25,
                               {{1}, {2}, {-1}, {3}, {-2}, {0, 0.2}, {100, 0.3}},
                               {{s32}, {s8}, {u8}, {s4, 0.3}, {u4, 0.3}}};
  for (const Arg arg : support.scales) add_quant_knobs(knobs, support, scales, arg);
  for (const Arg arg : support.zero_points) add_quant_knobs(knobs, support, zero_points, arg);
  if (support.math_modes) {
    knobs.push_back(mode_knob<FpMath>(
        "fpmath", DIFFDNN_FIELD(attributes.fpmath), kFpMathNames,
        {{FpMath::strict, 40}, {FpMath::bf16, 2}, {FpMath::f16, 0.5}, {FpMath::tf32, 0.5}}));
    knobs.push_back(flag_knob("fpmath on integers", DIFFDNN_FIELD(attributes.fpmath_on_integers), 0.002));
    using enum Accumulation;
    knobs.push_back(mode_knob<Accumulation>("accumulation", DIFFDNN_FIELD(attributes.accumulation),
                                            kAccumulationNames,
                                            {{strict, 150},
                                             {relaxed},
                                             {any},
                                             {Accumulation::f32, 0.3},
                                             {Accumulation::s32, 0.2},
                                             {Accumulation::f16, 0.2}}));
  }
  knobs.push_back(flag_knob("user scratchpad", DIFFDNN_FIELD(attributes.user_scratchpad), 0.5));
  knobs.push_back(flag_knob("deterministic", DIFFDNN_FIELD(attributes.deterministic), 0.02));
}

void add_environment_knobs(Knobs& knobs) {
  // The ISA and the thread count of a fresh case come from the space that it is drawn in.
  std::vector<Choice<Isa>> isas;
  isas.reserve(kIsaNames.size());
  for (std::size_t isa = 0; isa < kIsaNames.size(); ++isa) isas.push_back({static_cast<Isa>(isa)});
  knobs.push_back(mode_knob<Isa>("isa", DIFFDNN_FIELD(environment.isa), kIsaNames, isas).sometimes(0));
  const Field<Dim> threads(
      [](const Case& c) { return c.environment.threads; },
      [](Case& c, const Dim& count) { c.environment.threads = std::min<Dim>(count, kMaxThreads); });
  knobs.push_back(size_knob("threads", threads, 1, 8, 8).sometimes(0));
  knobs.push_back(flag_knob("prefer ymm", DIFFDNN_FIELD(environment.prefer_ymm), 0).sometimes(0));
  knobs.push_back(choice_knob<DataMode>("data", DIFFDNN_FIELD(environment.data),
                                        {{DataMode::exact, 3}, {DataMode::wide}}));
  knobs.push_back(
      choice_knob<Guard>("guard", DIFFDNN_FIELD(environment.guard), {{Guard::after, 3}, {Guard::before}}));
  knobs.push_back(choice_knob<int>("runs", DIFFDNN_FIELD(environment.runs), {{1, 20}, {2}}));
  Knob seed = choice_knob<std::uint32_t>("seed", DIFFDNN_FIELD(environment.seed), {{0}, {1}, {2}});
  knobs.push_back(std::move(seed).sometimes(0.3));
}

}  // namespace diffdnn

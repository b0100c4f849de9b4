#include "core/primitives/kit/normalization.hpp"

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

using namespace layer;

struct Flag {
  char letter;
  dnnl_normalization_flags_t bit;
  std::string_view name;
  // Of fresh cases.
  double share;
};

constexpr auto kFlagTable = std::to_array<Flag>({{'G', dnnl_use_global_stats, "global statistics", 0.3},
                                                 {'C', dnnl_use_scale, "scale", 0.55},
                                                 {'H', dnnl_use_shift, "shift", 0.5},
                                                 {'R', dnnl_fuse_norm_relu, "fused relu", 0.35},
                                                 {'A', dnnl_fuse_norm_add_relu, "fused add", 0},
                                                 {'M', dnnl_rms_norm, "rms", 0.2}});

Option flags_option(const Field<Dim>& field, std::string_view letters) {
  const auto parse = [=](Case& c, std::string_view text) {
    if (text.find_first_not_of(letters) != std::string_view::npos)
      refuse("flags are letters from '{}'", letters);
    Dim flags = 0;
    for (const Flag& flag : kFlagTable) flags |= text.contains(flag.letter) ? flag.bit : 0;
    field.set(c, flags);
  };
  const auto print = [=](const Case& c) {
    std::string text;
    for (const Flag& flag : kFlagTable) {
      if ((field.get(c) & flag.bit) != 0) text += flag.letter;
    }
    return text;
  };
  return {"flags", "", parse, print};
}

}  // namespace

void Normalization::add_shared_controls(std::string_view letters) {
  const Field<Dim> flags(DIFFDNN_FIELD(integers[kFlags]));
  options.insert(options.end(), {direction_option("FWD_D"), flags_option(flags, letters), in_place_option()});
  knobs.push_back(direction_knob({{Direction::inference, 2},
                                  {Direction::training, 2},
                                  {Direction::backward_data, 1},
                                  {Direction::backward, 1.5}}));
  for (const Flag& flag : kFlagTable) {
    if (!letters.contains(flag.letter) || flag.share == 0) continue;
    const Field<bool> bit([=](const Case& c) { return has(c, flag.bit); },
                          [=](Case& c, const bool& on) {
                            c.integers[kFlags] = (c.integers[kFlags] & ~Dim{flag.bit}) | (on ? flag.bit : 0);
                          });
    knobs.push_back(flag_knob(std::string(flag.name), bit, flag.share));
  }
  knobs.push_back(flag_knob("in place", DIFFDNN_FIELD(in_place), 0.2));
}

void Normalization::add_mixed_types() {
  using enum DataType;
  attribute_support = {.scales = {DNNL_ARG_SRC, DNNL_ARG_DST},
                       .post_ops = {PostOpKind::eltwise, PostOpKind::binary}};
  options.push_back(types_option("dt", {kSrc, kDst}));
  for (const std::size_t operand : {kSrc, kDst})
    knobs.push_back(
        type_knob(operand_name(operand), operand, {{f32, 5}, {bf16, 2}, {s8, 1}, {u8, 1}, {f16, 0.05}}));
}

void Normalization::add_keyed_knobs() {
  options.push_back(batch_option(DIFFDNN_FIELD(geometry.batch)));
  add_image_knobs(knobs, 0, {0.4, 1, 2, 1});
  add_extent_knobs(knobs, "i", &Axis::in);
  knobs.push_back(
      choice_knob<float>("eps", DIFFDNN_FIELD(reals[kEpsilon]), {{kUsualEpsilon, 3}, {1e-5F, 1}, {2, 0.5}}));
}

void Normalization::parse_keys(Case& c, const Keys& keys) {
  c.geometry = parse_geometry(keys);
  c.reals[kEpsilon] = keys.real("eps", kUsualEpsilon);
  if (c.reals[kEpsilon] < 0) refuse("'eps' must not be negative");
}

std::string Normalization::print_keys(const Case& c) {
  const float epsilon = c.reals[kEpsilon];
  return print_geometry(c.geometry, "i") + (epsilon == kUsualEpsilon ? "" : "_eps" + print_real(epsilon));
}

void Normalization::repair(Case& c) const {
  if (c.direction == Direction::backward_data) c.integers[kFlags] &= ~Dim{dnnl_use_scale | dnnl_use_shift};
  repair_types(c);
  repair_in_place(c);
}

std::optional<std::string> Normalization::obstacle(const Case& c) const {
  if (c.direction == Direction::backward_data && (has(c, dnnl_use_scale) || has(c, dnnl_use_shift)))
    return "undefined: BWD_D with a scale or a shift, which need BWD_DW";
  if (has(c, dnnl_fuse_norm_add_relu)) return "no reference for a fused add, which no CPU kernel offers";
  return std::nullopt;
}

Plan Normalization::plan_with(const Case& c, const Interface& interface) const {
  Plan plan = data_plan(c, interface.diff_src_layout, c.operands[kDst].layout);
  // A fused ReLU's gradient needs the workspace of a forward run. That run is given the statistics.
  const bool replays = !c.is_forward() && has(c, dnnl_fuse_norm_relu);
  const Stage stage = replays ? Stage::both : Stage::main;
  const auto add = [&](Tensor tensor, std::string label, Arg arg, Role role, Stage when) {
    tensor.name = std::move(label);
    tensor.arg = arg;
    tensor.role = role;
    tensor.stage = when;
    plan.tensors.push_back(std::move(tensor));
  };

  if (!c.is_forward()) add_forward_tensor(plan, c, kSrc, stage);
  if (replays) add_forward_tensor(plan, c, kDst, Stage::forward);
  const bool given = !c.is_forward() || has(c, dnnl_use_global_stats);
  if (given || c.direction == Direction::training) {
    const Role role = given ? Role::input : Role::output;
    if (!has(c, dnnl_rms_norm)) add(interface.statistic, "mean", DNNL_ARG_MEAN, role, stage);
    add(interface.statistic, "variance", DNNL_ARG_VARIANCE, role, stage);
  }
  const Tensor parameter{.dims = {extents(c).channels},
                         .type = interface.parameter_type,
                         .layout = {.tag = "a"},
                         .description = Description::stated};
  if (has(c, dnnl_use_scale)) {
    add(parameter, "scale", DNNL_ARG_SCALE, Role::input, stage);
    if (!c.is_forward()) add(parameter, "diff_scale", DNNL_ARG_DIFF_SCALE, Role::output, Stage::main);
  }
  if (has(c, dnnl_use_shift)) {
    if (c.is_forward() || replays)
      add(parameter, "shift", DNNL_ARG_SHIFT, Role::input, replays ? Stage::forward : stage);
    if (!c.is_forward()) add(parameter, "diff_shift", DNNL_ARG_DIFF_SHIFT, Role::output, Stage::main);
  }

  const auto completed = [&](std::vector<Argument> arguments, const std::vector<Argument>& own, Dim flags) {
    arguments.append_range(own);
    arguments.insert(arguments.end(), {c.reals[kEpsilon], Constant{static_cast<int>(flags)}});
    return arguments;
  };
  const DescriptorOf src{DNNL_ARG_SRC};
  set_forward_call(plan, c, interface.forward,
                   completed({src, descriptor(plan, c, kDst)}, interface.forward_arguments,
                             c.integers[kFlags] | (replays ? dnnl_use_global_stats : 0)));
  if (c.is_forward()) return plan;
  const Constant direction =
      constant_of(c.direction == Direction::backward_data ? c.direction : Direction::backward);
  plan.create = backward_call(
      interface.backward,
      completed({direction, DescriptorOf{DNNL_ARG_DIFF_SRC}, DescriptorOf{DNNL_ARG_DIFF_DST}, src},
                interface.backward_arguments, c.integers[kFlags]));
  return plan;
}

Values Normalization::values(const Case& c, const Tensor& tensor, int /*attempt*/) const {
  const bool exact = c.environment.data == DataMode::exact;
  switch (tensor.arg) {
    case DNNL_ARG_SRC:
      // Exact values leave room for make_means_whole.
      if (tensor.type == DataType::u8)
        return exact ? Values{.least = 3, .most = 15} : Values{.least = 0, .most = 255};
      return exact ? Values{.least = -5, .most = 7, .zeros = true} : Values{.least = -100, .most = 127};
    case DNNL_ARG_MEAN: return {.least = -3, .most = 4};
    case DNNL_ARG_VARIANCE: return exact ? Values{.least = 1, .most = 16} : Values{.least = 4, .most = 4000};
    default: return {};
  }
}

void Normalization::derive_inputs(const Case& c, const Data& data) const {
  const Norm norm = norm_of(c);
  if (norm.has(dnnl_use_global_stats) || data.input(DNNL_ARG_SRC).empty()) return;
  if (c.environment.data == DataMode::exact) make_means_whole(norm, data.input(DNNL_ARG_SRC));
  if (!c.is_forward()) derive_statistics(norm, data);
}

Expected Normalization::reference(const Case& c, const Data& data) const {
  // Nothing is promised for the statistics or the parameter gradients of an empty tensor.
  if (data.input(DNNL_ARG_SRC).empty()) return {};
  return c.is_forward() ? normalize(norm_of(c), c, data) : normalize_backward(norm_of(c), data);
}

Norm Normalization::norm_of(const Case& c) const {
  Norm norm = extents(c);
  norm.epsilon = c.reals[kEpsilon];
  norm.flags = c.integers[kFlags];
  return norm;
}

}  // namespace diffdnn

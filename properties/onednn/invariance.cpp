#include "core/case/repair.hpp"
#include "properties/onednn/forms.hpp"
#include "properties/onednn/suite.hpp"

namespace diffdnn {
namespace {

// For every case that `change` alters, both forms give the same outputs.
Property unchanged_by(const std::string& name, const std::function<void(Case&)>& change) {
  const auto changed = [=](Case c) {
    change(c);
    return c;
  };
  return {.name = "Invariance." + name,
          .applies = [=](const Case& c) { return changed(c) != c; },
          .check =
              [=](Lab& lab, const Case& c) {
                const Run& original = lab.run(c);
                lab.expect_same(lab.run(changed(c), original.inputs), original.outputs);
              }};
}

// Gives `neutral` to each argument that has none and can take it.
void add_quants(Case& c, Quants Attributes::* quants, const std::vector<Arg>& args, Quant neutral) {
  for (const Arg arg : args) {
    if (find_quant(c.attributes.*quants, arg) != nullptr) continue;
    Case wider = c;
    neutral.arg = arg;
    put_quant(wider.attributes.*quants, neutral);
    Case repaired = wider;
    repair(repaired);
    if (repaired == wider) c = std::move(wider);
  }
}

void add_unit_scales(Case& c) {
  add_quants(c, &Attributes::scales, c.primitive->attribute_support.scales, {.value = 1});
}

void add_zero_zero_points(Case& c) {
  add_quants(c, &Attributes::zero_points, c.primitive->attribute_support.zero_points,
             {.type = DataType::s32});
}

void fix_dims_at_creation(Case& c) {
  for (Operand& operand : c.operands) operand.runtime = 0;
}

// A count that the outputs are independent along.
struct Extent {
  Dim (*get)(const Case&);
  void (*set)(Case&, Dim);
};

constexpr Extent kBatch{[](const Case& c) { return c.shapes.empty() ? c.geometry.batch : c.shapes[0][0]; },
                        [](Case& c, Dim batch) {
                          if (c.shapes.empty()) c.geometry.batch = batch;
                          for (Dims& shape : c.shapes) shape[0] = std::min(shape[0], batch);
                        }};

constexpr Extent kGroups{[](const Case& c) { return c.geometry.groups; },
                         [](Case& c, Dim groups) {
                           Geometry& geometry = c.geometry;
                           geometry.in_channels = geometry.in_channels / geometry.groups * groups;
                           geometry.out_channels = geometry.out_channels / geometry.groups * groups;
                           geometry.groups = groups;
                         }};

// Each half, run alone, gives its part of the whole result.
auto halves_agree(Extent extent) {
  return [=](Lab& lab, const Case& c) {
    const Run& whole = lab.run(c);
    for (const End end : {End::front, End::back}) {
      Case half = c;
      extent.set(half, (extent.get(c) + (end == End::front ? 1 : 0)) / 2);
      const Plan plan = make_plan(half);
      const auto crop = [&](Tensors tensors) {
        for (auto& [arg, values] : tensors)
          values = cropped(values, whole.plan.find(arg)->dims, plan.find(arg)->dims, end);
        return tensors;
      };
      lab.expect_same(lab.run(half, crop(whole.inputs)), crop(whole.outputs));
    }
  };
}

// Weight gradients sum over the batch, and the first dim of a 2D matmul's weights is no batch.
bool has_independent_batch(const Case& c) {
  return kBatch.get(c) > 1 && c.direction != Direction::backward_weights &&
         (c.primitive->name != "matmul" || c.shapes[0].size() > 2);
}

}  // namespace

Properties invariance_properties() {
  return {unchanged_by("layout", [](Case& c) { c = with_layouts(c, "abx"); }),
          unchanged_by("thread_count", [](Case& c) { c.environment.threads = 1; }),
          unchanged_by("in_place", [](Case& c) { c.in_place = false; }),
          unchanged_by("run_time_dims", fix_dims_at_creation),
          unchanged_by("scratchpad_mode", [](Case& c) { c.attributes.user_scratchpad ^= true; }),
          unchanged_by("scale_of_one", add_unit_scales),
          unchanged_by("zero_point_of_zero", add_zero_zero_points),
          {"Invariance.split_batch",
           {"conv", "deconv", "ip", "matmul", "binary"},
           has_independent_batch,
           halves_agree(kBatch)},
          {"Invariance.split_groups",
           {"conv", "deconv"},
           [](const Case& c) { return kGroups.get(c) > 1; },
           halves_agree(kGroups)}};
}

}  // namespace diffdnn

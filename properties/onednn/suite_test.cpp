// Each property fails on a planted fault, and shrinks to that fault's minimum.
#include "properties/onednn/suite.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "core/batch/line.hpp"
#include "core/testing/planted.hpp"
#include "properties/search.hpp"

namespace diffdnn {
namespace {

struct Planting {
  std::string property;
  std::string fault;
  // Its driver is the one searched.
  std::string minimum;
};

// Shrinking keeps to one kernel family, so each fault lies in one.
const std::vector<Planting> kPlantings{
    {"Fusion.depthwise_equals_two_convolutions",
     "wrong-element impl=ref_fused_convolution:any:brgconv_1x1:avx2:brdgmm_dw:avx2 src.0>=2",
     "--conv --dir=FWD_I --attr-post-ops=dw:k1s1p0 mb2ic1oc1_ih1kh1"},
    {"Fusion.post_ops_equal_separate_primitives", "wrong-element impl~jit post-op.sum>=1 dst.0>=3",
     "--binary --attr-post-ops=sum 3:3"},
    {"Equivalence.deconv_equals_backward_conv",
     "wrong-element kind=deconvolution impl~brgconv_strided src.0>=3",
     "--deconv --dir=FWD_I mb3ic1oc1_iw1ow1kw1sw2pw0"},
    {"Equivalence.ip_equals_matmul", "wrong-element kind=matmul impl~brg post-ops=0 src.0>=5",
     "--ip --dir=FWD_I mb5ic1oc1"},
    {"Equivalence.ip_equals_covering_conv", "wrong-element impl~brgconv_1x1 prop~forward post-ops=0 dst.1>=5",
     "--ip --dir=FWD_I mb1ic1oc5"},
    {"Adjoint.backward_data", "wrong-element impl~brg prop=backward_data src.0>=3",
     "--ip --dir=BWD_D mb3ic1oc1"},
    {"Adjoint.backward_weights", "wrong-element impl~brg prop=backward_weights src.0>=3",
     "--ip --dir=BWD_W mb3ic1oc1"},
    {"Invariance.layout", "wrong-element impl~jit src.blocks>=1 src.0>=3", "--shuffle --tag=aBx16b 3x1x1"},
    {"Invariance.thread_count", "wrong-element impl~jit threads>=2 src.0>=3",
     "OMP_NUM_THREADS=2 benchdnn --reduction 3:1"},
    {"Invariance.in_place", "wrong-element impl=jit:avx2 in-place=1 src.0>=3", "--eltwise --inplace=true 3"},
    {"Invariance.run_time_dims", "wrong-element impl=gemm:jit:f32 runtime=1 src.0>=3",
     "--matmul --stag=abx --dtag=abx --runtime_dims_masks=1:0 3x1:1x1"},
    {"Invariance.scratchpad_mode", "wrong-element impl=jit:avx2 user-scratchpad=1 src.0>=3", "--eltwise 3"},
    {"Invariance.scale_of_one", "wrong-element impl~jit scales=1 src.0>=3", "--binary 3:3"},
    {"Invariance.zero_point_of_zero", "wrong-element impl=jit:uni src.type=s8 zero-points=1 src.0>=3",
     "--reorder --sdt=s8 3"},
    {"Invariance.split_batch", "wrong-element impl~jit dst.0>=3", "--binary 3:3"},
    {"Invariance.split_groups", "wrong-element impl=brdgmm_dw:avx2 wei.0>=3",
     "--conv --dir=FWD_I g3mb1ic3oc3_ih1kh1"},
    {"Reuse.cache_keeps_neighbours_apart", "stale-kernel impl=jit:avx2 cache>=1 src.0>=3", "--eltwise 3"},
    {"Reuse.same_bits_twice", "wrong-element impl=jit:avx2 execution>=2 src.0>=3", "--eltwise 3"},
    {"Reuse.same_bits_from_several_threads", "wrong-element impl=jit:avx2 foreign-thread=1 src.0>=3",
     "--eltwise 3"},
};

Property property_named(const std::string& name) {
  const Properties all = onednn_properties();
  return *std::ranges::find(all, name, &Property::name);
}

// Steps over the real bugs of this host, which break the property without the fault too.
std::optional<Counterexample> search_planted(const std::string& name, const Primitive& primitive,
                                             const std::string& fault) {
  Checker control(plant("none"));
  Checker faulty(plant(fault));
  const Property property = property_named(name);
  Property on_the_fault = property;
  on_the_fault.check = [&](Lab& lab, const Case& c) {
    try {
      property.check(lab, c);
    } catch (const Violation&) {
      if (replay(property, c, control, {}).held == 0) throw Inapplicable{"fails without the fault"};
      throw;
    }
  };
  const Space space{.primitives = {&primitive}, .threads = {1, 2}, .large_share = 0};
  return search(on_the_fault, space, faulty, {}, Budget{.seed = 1, .cases = 500}).counterexample;
}

class PlantedFault : public testing::TestWithParam<std::size_t> {};

TEST_P(PlantedFault, breaks_the_property_and_shrinks) {
  const auto& [property, fault, line] = kPlantings[GetParam()];
  const Case minimum = parse_line(line);
  const auto found = search_planted(property, *minimum.primitive, fault);
  ASSERT_TRUE(found);
  EXPECT_EQ(print_line(found->c), print_line(minimum)) << found->violation.blames.front().impl;
}

INSTANTIATE_TEST_SUITE_P(Suite, PlantedFault, testing::Range<std::size_t>(0, kPlantings.size()),
                         [](const auto& test) {
                           std::string name = kPlantings[test.param].property;
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

TEST(Suite, every_relation_has_a_planted_fault) {
  for (const Property& property : onednn_properties()) {
    EXPECT_TRUE(property.name.starts_with("Reference.") ||
                std::ranges::contains(kPlantings, property.name, &Planting::property))
        << property.name;
  }
}

TEST(Suite, each_drivers_reference_property_shrinks_a_planted_fault) {
  for (const Primitive* primitive : primitives()) {
    SCOPED_TRACE(primitive->name);
    const auto found = search_planted(fmt::format("Reference.{}", primitive->name), *primitive,
                                      fmt::format("wrong-element kind={} dst.0>=3", primitive->logged_as));
    ASSERT_TRUE(found);
    // The other dims are as small as the kernel family that failed first allows.
    const Plan plan = make_plan(found->c);
    const Tensor* dst = plan.find(found->c.is_forward() ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST);
    EXPECT_EQ(dst->dims.front(), 3) << print_line(found->c);
    EXPECT_LE(element_count(dst->dims), 3 * 16) << print_line(found->c);
    EXPECT_EQ(found->c.environment, Environment{}) << print_line(found->c);
  }
}

}  // namespace
}  // namespace diffdnn

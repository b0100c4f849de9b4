// The references of convolution, deconvolution, inner product, matmul and binary, against textbook loops and
// examples worked by hand.
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "core/batch/line.hpp"
#include "core/case/primitive.hpp"
#include "core/generate/generate.hpp"
#include "core/oracle/oracle.hpp"
#include "core/testing/examples.hpp"

namespace diffdnn {
namespace {

// One product in the definition: dst[dst] += src[src] * weights[weights]. Each is a row-major position.
struct Term {
  Dim src;
  Dim weights;
  Dim dst;
};
using TermVisitor = std::function<void(Term)>;

void each_index(const Dims& dims, const std::function<void(const Dims&)>& visit) {
  for (Dim element = 0; element < element_count(dims); ++element) visit(position_of(element, dims));
}

// A dim of 1 is broadcast.
Dim row_major(const Dims& index, const Dims& dims) {
  Dim position = 0;
  for (std::size_t d = 0; d < dims.size(); ++d)
    position = (position * dims[d]) + (dims[d] == 1 ? 0 : index[d]);
  return position;
}

void window_terms(const Case& c, const TermVisitor& visit) {
  const bool transposed = c.primitive->name == "deconv";
  const Geometry& geometry = c.geometry;
  const Dim groups = std::max<Dim>(geometry.groups, 1);
  const Dim in_group = geometry.in_channels / groups;
  const Dims src_dims = c.primitive->dims(c, 0);
  const Dims dst_dims = c.primitive->dims(c, 2);
  Dims loops{geometry.batch, geometry.out_channels, in_group};
  for (const Axis& axis : geometry.axes) loops.append_range(Dims{axis.out, axis.kernel});
  each_index(loops, [&](const Dims& at) {
    Dims src{at[0], (at[1] / (geometry.out_channels / groups) * in_group) + at[2]};
    Dims dst{at[0], at[1]};
    Dim weights = (at[1] * in_group) + at[2];
    for (std::size_t i = 0; i < geometry.axes.size(); ++i) {
      const Axis& axis = geometry.axes[i];
      const Dim step = at[3 + (2 * i)];
      const Dim tap = at[4 + (2 * i)];
      const Dim reached = (step * axis.stride) + (tap * (axis.dilation + 1)) - axis.padding;
      if (reached < 0 || reached >= axis.in) return;
      src.push_back(transposed ? step : reached);
      dst.push_back(transposed ? reached : step);
      weights = (weights * axis.kernel) + tap;
    }
    visit({row_major(src, src_dims), weights, row_major(dst, dst_dims)});
  });
}

void inner_product_terms(const Case& c, const TermVisitor& visit) {
  const Dim depth = element_count(c.primitive->dims(c, 0)) / c.geometry.batch;
  each_index({c.geometry.batch, c.geometry.out_channels, depth}, [&](const Dims& at) {
    visit({(at[0] * depth) + at[2], (at[1] * depth) + at[2], (at[0] * c.geometry.out_channels) + at[1]});
  });
}

void matmul_terms(const Case& c, const TermVisitor& visit) {
  const Dims dst_dims = c.primitive->dims(c, 2);
  each_index(dst_dims, [&](const Dims& dst) {
    Dims src = dst;
    Dims weights = dst;
    for (Dim k = 0; k < c.shapes[0].back(); ++k) {
      src.back() = weights.rbegin()[1] = k;
      visit({row_major(src, c.shapes[0]), row_major(weights, c.shapes[1]), row_major(dst, dst_dims)});
    }
  });
}

// A small f32 case with exact data, no bias and no attributes.
Case draw_plain(const Primitive& primitive, Random& random) {
  constexpr double kMostWork = 2e4;
  while (true) {
    Case c = draw_case({.primitives = {&primitive}, .large_share = 0}, random);
    c.attributes = {};
    c.environment = {};
    for (Operand& operand : c.operands) operand.type = DataType::f32;
    c.operands.back().type = DataType::undef;
    if (make_plan(c).work <= kMostWork) return c;
  }
}

TEST(Products, AgreeWithTextbookLoopsInEveryDirection) {
  using Terms = void (*)(const Case&, const TermVisitor&);
  const std::map<std::string, Terms> drivers{{"conv", window_terms},
                                             {"deconv", window_terms},
                                             {"ip", inner_product_terms},
                                             {"matmul", matmul_terms}};
  Random random(1);
  for (const auto& [driver, each_term] : drivers) {
    for (int count = 0; count < 60; ++count) {
      const Case c = draw_plain(find_primitive(driver), random);
      const Plan plan = make_plan(c);
      Floats storage(Data::floats_for(plan));
      const Data data(plan, storage.data());
      fill_inputs(c, data, 0);
      const Expected expected = expected_outputs(c, data);
      const auto& [written, ranges] = *expected.begin();
      const auto src = data.input(DNNL_ARG_SRC);
      const auto weights = data.input(DNNL_ARG_WEIGHTS);
      const auto gradient = data.input(DNNL_ARG_DIFF_DST);
      Floats sums(ranges.size());
      each_term(c, [&](Term term) {
        if (written == DNNL_ARG_DST) sums[term.dst] += src[term.src] * weights[term.weights];
        if (written == DNNL_ARG_DIFF_SRC) sums[term.src] += gradient[term.dst] * weights[term.weights];
        if (written == DNNL_ARG_DIFF_WEIGHTS) sums[term.weights] += gradient[term.dst] * src[term.src];
      });
      EXPECT_TRUE(std::ranges::equal(ranges, sums, {}, {}, Range::point)) << print_line(c);
    }
  }
}

TEST(Convolution, SlidesAnUnflippedKernelOverPadding) {
  EXPECT_EQ(values_for("--conv mb1ic1oc1iw4ow3kw2sw2pw1",
                       {{DNNL_ARG_SRC, {1, 2, 3, 4}}, {DNNL_ARG_WEIGHTS, {10, 1}}, {DNNL_ARG_BIAS, {100}}}),
            (Floats{101, 123, 140}));
}

// ((src - 1) * weights) * 0.5 + bias, then relu, then / 2 + 3. The padding adds nothing.
TEST(Convolution, ScalesTheSumButNotTheBiasAndQuantizesLast) {
  EXPECT_EQ(values_for("--conv --dt=u8:s8:s8 --attr-scales=src:common:0.5+dst:common:2 --attr-post-ops=relu "
                       "--attr-zero-points=src:common:1+dst:common:3 mb1ic1oc1iw2ow3kw2pw1",
                       {{DNNL_ARG_SRC, {5, 9}}, {DNNL_ARG_WEIGHTS, {-4, 6}}, {DNNL_ARG_BIAS, {2}}}),
            (Floats{10, 12, 3}));
}

TEST(Convolution, AFusedDepthwiseReadsTheSaturatedIntermediate) {
  EXPECT_EQ(
      values_for("--conv --dir=FWD_I --dt=u8:s8:u8 --attr-post-ops=dw:k2s1p0:s32 mb1ic1oc1ih1iw2kh1kw1",
                 {{DNNL_ARG_SRC, {3, 200}}, {DNNL_ARG_WEIGHTS, {2}}, {kDepthwiseWeights, {1, 10, 7, 7}}}),
      (Floats{6 + 2550, 255}));
}

TEST(Convolution, TheBiasGradientSumsEachChannel) {
  EXPECT_EQ(values_for("--conv --dir=BWD_WB mb2ic1oc2iw1kw1", {{DNNL_ARG_DIFF_DST, {1, 2, 4, 8}}},
                       DNNL_ARG_DIFF_BIAS),
            (Floats{5, 10}));
}

TEST(Deconvolution, SpreadsEachInput) {
  EXPECT_EQ(values_for("--deconv --dir=FWD_I mb1ic1oc1iw2ow5kw3sw2pw0",
                       {{DNNL_ARG_SRC, {1, 10}}, {DNNL_ARG_WEIGHTS, {1, 2, 3}}}),
            (Floats{1, 2, 13, 20, 30}));
}

TEST(Matmul, GroupedScalesApplyInsideTheSum) {
  EXPECT_EQ(values_for("--matmul --dt=f32:s8:f32 --attr-fpmath=strict:true "
                       "--attr-scales=wei:per_ocic:f32:2x1 1x4:4x1",
                       {{DNNL_ARG_SRC, {1, 1, 1, 1}},
                        {DNNL_ARG_WEIGHTS, {1, 2, 3, 4}},
                        {scales_arg(DNNL_ARG_WEIGHTS), {1, 16}}}),
            (Floats{115}));
}

TEST(Matmul, EverySumReadsTheOldDst) {
  EXPECT_EQ(values_for("--matmul --attr-post-ops=sum:2+relu+sum:-1 1x1:1x2",
                       {{DNNL_ARG_SRC, {1}}, {DNNL_ARG_WEIGHTS, {3, -30}}, {DNNL_ARG_DST, {5, 7}}}),
            (Floats{8, -7}));
}

TEST(Binary, ScalesThenBroadcastsEitherSource) {
  EXPECT_EQ(values_for("--binary --alg=sub --attr-scales=src1:common:2 2x1:1x2",
                       {{DNNL_ARG_SRC_0, {10, 20}}, {DNNL_ARG_SRC_1, {1, 3}}}),
            (Floats{8, 4, 18, 14}));
  EXPECT_EQ(values_for("--binary --alg=select 3:1",
                       {{DNNL_ARG_SRC_0, {1, 2, 3}}, {DNNL_ARG_SRC_1, {9}}, {DNNL_ARG_SRC_2, {1, 0, -1}}}),
            (Floats{1, 9, 3}));
}

}  // namespace
}  // namespace diffdnn

#include "core/oracle/post_ops.hpp"

#include "core/oracle/broadcast.hpp"
#include "core/oracle/eltwise.hpp"
#include "core/oracle/range.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

// A comparison is 1 where it surely holds, 0 where it surely does not, and either in between.
Range truth(Range a, Range b, bool surely, bool possibly) {
  return unless_unchecked(a, b, {surely ? 1.0F : 0.0F, possibly ? 1.0F : 0.0F});
}
bool surely_equal(Range a, Range b) { return a.low == b.high && a.high == b.low; }
bool possibly_equal(Range a, Range b) { return a.low <= b.high && b.low <= a.high; }

Ranges operand_ranges(const Data& data, Arg arg, const Dims& dims) {
  const Ranges ranges = ranges_of(data.input(arg));
  if (ranges.size() == 1) return Ranges(element_count(dims), ranges.front());
  return broadcast<Range>(ranges, data.dims(arg), dims);
}

DIFFDNN_VECTORIZED void apply_sum(const PostOp& post_op, std::span<Range> ranges,
                                  std::span<const float> old) {
  const Range scale = Range::point(post_op.alpha);
  const Range zero_point = Range::point(post_op.beta);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = ranges[i] + (scale * (range_of(old[i]) - zero_point));
  }
}

DIFFDNN_VECTORIZED void apply_prelu(std::span<Range> ranges, std::span<const Range> slopes) {
  const Range zero = Range::point(0);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = maximum(ranges[i], zero) + (minimum(ranges[i], zero) * slopes[i]);
  }
}

}  // namespace

std::vector<float> broadcast_input(const Data& data, Arg arg, const Dims& dims) {
  const auto values = data.input(arg);
  if (values.size() == 1) return std::vector<float>(element_count(dims), values.front());
  return broadcast<float>(values, data.dims(arg), dims);
}

DIFFDNN_VECTORIZED void apply_binary(Algorithm algorithm, std::span<Range> ranges,
                                     std::span<const Range> operand) {
  const auto each = [&](auto operation) {
    for (std::size_t i = 0; i < ranges.size(); ++i) ranges[i] = operation(ranges[i], operand[i]);
  };
  switch (algorithm) {
    case dnnl_binary_add: return each(std::plus{});
    case dnnl_binary_sub: return each(std::minus{});
    case dnnl_binary_mul: return each(std::multiplies{});
    case dnnl_binary_div: return each(std::divides{});
    case dnnl_binary_max: return each([](Range a, Range b) { return maximum(a, b); });
    case dnnl_binary_min: return each([](Range a, Range b) { return minimum(a, b); });
    case dnnl_binary_ge:
      return each([](Range a, Range b) { return truth(a, b, a.low >= b.high, a.high >= b.low); });
    case dnnl_binary_gt:
      return each([](Range a, Range b) { return truth(a, b, a.low > b.high, a.high > b.low); });
    case dnnl_binary_le:
      return each([](Range a, Range b) { return truth(a, b, a.high <= b.low, a.low <= b.high); });
    case dnnl_binary_lt:
      return each([](Range a, Range b) { return truth(a, b, a.high < b.low, a.low < b.high); });
    case dnnl_binary_eq:
      return each([](Range a, Range b) { return truth(a, b, surely_equal(a, b), possibly_equal(a, b)); });
    default:
      return each([](Range a, Range b) { return truth(a, b, !possibly_equal(a, b), !surely_equal(a, b)); });
  }
}

void apply_select(std::span<Range> ranges, std::span<const Range> otherwise,
                  std::span<const float> condition) {
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i] = unless_unchecked(ranges[i], otherwise[i], condition[i] != 0 ? ranges[i] : otherwise[i]);
  }
}

Ranges dequantized_ranges(const Data& data, Arg arg) {
  Ranges ranges = ranges_of(data.input(arg));
  if (!data.input(zero_points_arg(arg)).empty()) {
    apply_binary(dnnl_binary_sub, ranges, operand_ranges(data, zero_points_arg(arg), data.dims(arg)));
  }
  if (!data.input(scales_arg(arg)).empty()) {
    apply_binary(dnnl_binary_mul, ranges, operand_ranges(data, scales_arg(arg), data.dims(arg)));
  }
  return ranges;
}

void apply_post_ops(const Case& c, const Data& data, const Dims& dims, std::span<Range> ranges,
                    std::size_t first, std::size_t last) {
  for (std::size_t index = first; index < last; ++index) {
    const PostOp& post_op = c.attributes.post_ops[index];
    const auto operand = [&](Arg arg) { return operand_ranges(data, post_op_arg(index, arg), dims); };
    if (post_op.kind == PostOpKind::eltwise) {
      apply_eltwise(post_op.algorithm, post_op.alpha, post_op.beta, ranges);
    } else if (post_op.kind == PostOpKind::sum) {
      apply_sum(post_op, ranges, data.input(DNNL_ARG_DST));
    } else if (post_op.kind == PostOpKind::prelu) {
      apply_prelu(ranges, operand(DNNL_ARG_WEIGHTS));
    } else if (post_op.algorithm == dnnl_binary_select) {
      apply_select(ranges, operand(DNNL_ARG_SRC_1), data.input(post_op_arg(index, DNNL_ARG_SRC_2)));
    } else {
      apply_binary(post_op.algorithm, ranges, operand(DNNL_ARG_SRC_1));
    }
  }
}

void quantize(const Data& data, Arg arg, const Dims& dims, std::span<Range> ranges) {
  if (const auto scales = data.input(scales_arg(arg)); !scales.empty()) {
    // A kernel may multiply by the reciprocal; the range of that holds the quotient too.
    Ranges reciprocals(scales.size(), Range::point(1));
    apply_binary(dnnl_binary_div, reciprocals, ranges_of(scales));
    const Dims from = scales.size() == 1 ? Dims(dims.size(), 1) : data.dims(scales_arg(arg));
    apply_binary(dnnl_binary_mul, ranges, broadcast<Range>(reciprocals, from, dims));
  }
  if (!data.input(zero_points_arg(arg)).empty()) {
    apply_binary(dnnl_binary_add, ranges, operand_ranges(data, zero_points_arg(arg), dims));
  }
}

Expected finish_dst(const Case& c, const Data& data, Ranges ranges) {
  const Dims& dims = data.dims(DNNL_ARG_DST);
  apply_post_ops(c, data, dims, ranges, 0, c.attributes.post_ops.size());
  quantize(data, DNNL_ARG_DST, dims, ranges);
  Expected expected;
  expected[DNNL_ARG_DST] = std::move(ranges);
  return expected;
}

}  // namespace diffdnn

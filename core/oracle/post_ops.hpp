// What happens to a value between the operation proper and dst.
#pragma once

#include <span>
#include <vector>

#include "core/case/data.hpp"

namespace diffdnn {

// An input tensor, repeated to fill `dims`.
std::vector<float> broadcast_input(const Data& data, Arg arg, const Dims& dims);

// ranges = ranges OP operand. Select is not one of these.
void apply_binary(Algorithm algorithm, std::span<Range> ranges, std::span<const Range> operand);
// The condition of a select. Only wide data has negative ones, which a kernel may well get wrong.
Values condition_values(const Case& c);
// Keeps `ranges` where the condition is not zero, and takes `otherwise` elsewhere.
void apply_select(std::span<Range> ranges, std::span<const Range> otherwise,
                  std::span<const float> condition);

// (value - zero point) * scale for an input, with whichever of the two it has.
Ranges dequantized_ranges(const Data& data, Arg arg);

// Post-ops `first` to `last` - 1, on a tensor of these dims. None may be a depthwise convolution.
void apply_post_ops(const Case& c, const Data& data, const Dims& dims, std::span<Range> ranges,
                    std::size_t first, std::size_t last);
// Divides by the scales of `arg`, then adds its zero points, if it has them.
void quantize(const Data& data, Arg arg, const Dims& dims, std::span<Range> ranges);

// How most forward references end: every post-op, then dst's scales and zero points.
Expected finish_dst(const Case& c, const Data& data, Ranges ranges);

}  // namespace diffdnn

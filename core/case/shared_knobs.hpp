// The knobs that every primitive has, as far as its AttributeSupport allows.
#pragma once

#include "core/case/primitive.hpp"

namespace diffdnn {

// Scales, zero points and modes.
void add_attribute_knobs(Knobs& knobs, const AttributeSupport& support);
void add_post_op_knobs(Knobs& knobs, const AttributeSupport& support);
void add_environment_knobs(Knobs& knobs);

// The dims of dst as this post-op sees it.
Dims dims_at_post_op(const Case& c, std::size_t index);
// Gives an eltwise post-op parameters that its algorithm allows, and zero for those that it ignores.
void repair_eltwise(PostOp& post_op);

}  // namespace diffdnn

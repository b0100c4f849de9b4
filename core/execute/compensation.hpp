// Int8 weights with sums after them, as the dst of a reorder. Everything here throws a Setback.
#pragma once

#include <cstddef>
#include <span>

#include "core/case/data.hpp"
#include "core/execute/api.hpp"

namespace diffdnn {

// The descriptor, asking for this compensation if there is any.
Owned<dnnl_memory_desc_t> with_compensation(Owned<dnnl_memory_desc_t> descriptor,
                                            const Compensation& compensation);
// Unpacks the plan's `appended` tensors from the end of the weights' buffer, and clears all that follows the
// weights.
void take_compensation(const_dnnl_memory_desc_t weights, std::span<std::byte> buffer, const Data& data);

}  // namespace diffdnn

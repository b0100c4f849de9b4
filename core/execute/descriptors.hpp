// Memory descriptors: from a tensor, and back to where its elements lie.
#pragma once

#include <optional>

#include "core/execute/api.hpp"
#include "core/execute/packing.hpp"

namespace diffdnn {

// With the run-time dims left open if `for_creation`. Null for the layout "undef".
Owned<dnnl_memory_desc_t> describe(const Tensor& tensor, bool for_creation);
// None if the descriptor is empty, `any`, or in a format that the library keeps to itself.
std::optional<Blocking> blocking_of(const_dnnl_memory_desc_t descriptor);
// Whether it still says nothing about a layout.
bool is_unsettled(const_dnnl_memory_desc_t descriptor);

}  // namespace diffdnn

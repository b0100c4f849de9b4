#pragma once

#include "core/execute/api.hpp"

namespace diffdnn {

struct Descriptors {
  // Null unless the plan has a hint. It outlives `main`, which may refer to it.
  Owned<dnnl_primitive_desc_t> forward;
  Owned<dnnl_primitive_desc_t> main;
};

// Performs the plan's calls. Throws a Setback if the library refuses one.
Descriptors create_descriptors(const Plan& plan, dnnl_engine_t engine);

}  // namespace diffdnn

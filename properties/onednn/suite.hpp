// The properties of oneDNN that diffdnn-properties checks.
#pragma once

#include "properties/property.hpp"

namespace diffdnn {

// Fused work equals the same work done apart.
Properties fusion_properties();
// One primitive computes what another does.
Properties equivalence_properties();
// Backward passes are the adjoints of forward.
Properties adjoint_properties();
// What must not change a result.
Properties invariance_properties();
// The cache, and primitives that run more than once.
Properties reuse_properties();

// "Optimized equals reference" for each driver, then all of the above.
Properties onednn_properties();

}  // namespace diffdnn

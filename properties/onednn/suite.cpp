#include "properties/onednn/suite.hpp"

namespace diffdnn {

Properties onednn_properties() {
  Properties all;
  for (const Primitive* primitive : primitives()) {
    const std::string driver(primitive->name);
    all.push_back({.name = "Reference." + driver, .drivers = {driver}, .check = &Lab::expect_reference});
  }
  for (const auto group : {fusion_properties, equivalence_properties, adjoint_properties,
                           invariance_properties, reuse_properties}) {
    all.append_range(group());
  }
  return all;
}

}  // namespace diffdnn

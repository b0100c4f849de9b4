// Combining the elements of a tensor along the dims in which another shape, of the same rank, is 1.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/case/primitive.hpp"
#include "core/oracle/contraction.hpp"

namespace diffdnn {

// Sums a tensor of `dims` into one of `kept`. With `two_factors`, the second is indexed like the first.
Loops reducing_loops(const Dims& dims, const Dims& kept, bool two_factors = false);
// The element of `kept` that each element of `dims` goes to.
std::vector<std::uint32_t> outputs_of(const Dims& dims, const Dims& kept);

// These three are for a case whose second shape is the first with some dims cut to 1.
void repair_kept_shape(Case& c);
std::optional<std::string> kept_shape_obstacle(const Case& c);
// Which dims are cut, as "`verb` the channels" and the like.
void add_kept_shape_facts(const Case& c, std::string_view verb, Facts& facts);

}  // namespace diffdnn

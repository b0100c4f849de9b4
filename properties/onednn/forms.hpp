// What properties ask of a case, and how they derive one case from another.
#pragma once

#include <string_view>

#include "core/case/primitive.hpp"

namespace diffdnn {

// The type of the operand that `arg` names in a forward pass; undef if it is absent.
DataType type_of(const Case& c, Arg arg);
void set_type(Case& c, Arg arg, DataType type);

// No scales, zero points or post-ops.
bool is_bare(const Case& c);
bool has_empty_tensor(const Case& c);

// The case on this line, run as `like` is.
Case case_like(const Case& like, std::string_view line);
// The case with dense tensors in this layout: "abx" or "any".
Case with_layouts(Case c, std::string_view tag);

}  // namespace diffdnn

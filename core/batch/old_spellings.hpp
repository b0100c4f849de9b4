// What benchdnn took before 3.13, and bug reports still hold: --cfg=u8s8u8, dw_k3s1p1, --attr-oscale.
#pragma once

#include <array>
#include <string_view>

#include "core/case/primitive.hpp"

namespace diffdnn {

inline constexpr auto kOldOptions = std::to_array<std::string_view>(
    {"cfg", "bia_dt", "attr", "attr-oscale", "runtime_mb", "runtime_m", "runtime_n", "runtime_k"});

// Whether this is one of kOldOptions, and the driver has what replaced it.
bool is_old_option(const Primitive& primitive, std::string_view name);

// build_case, after rewriting whatever is old.
Case build_case_in_any_spelling(const Primitive& primitive, const Settings& settings,
                                std::string_view descriptor, const Environment& environment);

}  // namespace diffdnn

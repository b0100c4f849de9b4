#pragma once

#include "core/case/option.hpp"

namespace diffdnn {

// --attr-post-ops, as benchdnn 3.13 spells it.
Option post_ops_option();

}  // namespace diffdnn

#pragma once

#include <oneapi/dnnl/dnnl_types.h>

#include <span>
#include <string_view>
#include <vector>

namespace diffdnn {

using Algorithm = dnnl_alg_kind_t;

// As benchdnn spells it: "relu".
std::string_view name_of(Algorithm algorithm);
// As oneDNN's header spells it: "dnnl_eltwise_relu".
std::string_view api_name_of(Algorithm algorithm);
// Takes benchdnn's spellings and the verbose log's.
Algorithm parse_algorithm(std::span<const Algorithm> allowed, std::string_view text, std::string_view what);

// The algorithms of one primitive ("eltwise", "binary", "pooling"), simplest first.
std::vector<Algorithm> algorithms_of(std::string_view primitive);

constexpr bool is_eltwise(Algorithm algorithm) {
  return algorithm >= dnnl_eltwise_relu && algorithm <= dnnl_eltwise_clip_v2_use_dst_for_bwd;
}
constexpr bool is_comparison(Algorithm algorithm) {
  return algorithm >= dnnl_binary_ge && algorithm <= dnnl_binary_ne;
}

}  // namespace diffdnn

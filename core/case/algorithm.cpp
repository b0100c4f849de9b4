#include "core/case/algorithm.hpp"

#include <algorithm>
#include <array>

#include "core/support/text.hpp"

namespace diffdnn {
namespace {

struct Row {
  Algorithm algorithm;
  std::string_view api_name;
  std::string_view name;
};

constexpr std::string_view kPrefix = "dnnl_";
constexpr auto kRows = std::to_array<Row>({
    {dnnl_alg_kind_undef, "dnnl_alg_kind_undef", "undef"},
    {dnnl_convolution_direct, "dnnl_convolution_direct", "direct"},
    {dnnl_convolution_auto, "dnnl_convolution_auto", "auto"},
    {dnnl_convolution_winograd, "dnnl_convolution_winograd", "wino"},
    {dnnl_deconvolution_direct, "dnnl_deconvolution_direct", "direct"},
    {dnnl_deconvolution_winograd, "dnnl_deconvolution_winograd", "wino"},
    {dnnl_eltwise_relu, "dnnl_eltwise_relu", "relu"},
    {dnnl_eltwise_linear, "dnnl_eltwise_linear", "linear"},
    {dnnl_eltwise_abs, "dnnl_eltwise_abs", "abs"},
    {dnnl_eltwise_square, "dnnl_eltwise_square", "square"},
    {dnnl_eltwise_clip, "dnnl_eltwise_clip", "clip"},
    {dnnl_eltwise_clip_v2, "dnnl_eltwise_clip_v2", "clip_v2"},
    {dnnl_eltwise_round, "dnnl_eltwise_round", "round"},
    {dnnl_eltwise_hardsigmoid, "dnnl_eltwise_hardsigmoid", "hardsigmoid"},
    {dnnl_eltwise_hardswish, "dnnl_eltwise_hardswish", "hardswish"},
    {dnnl_eltwise_sqrt, "dnnl_eltwise_sqrt", "sqrt"},
    {dnnl_eltwise_exp, "dnnl_eltwise_exp", "exp"},
    {dnnl_eltwise_log, "dnnl_eltwise_log", "log"},
    {dnnl_eltwise_logistic, "dnnl_eltwise_logistic", "logistic"},
    {dnnl_eltwise_tanh, "dnnl_eltwise_tanh", "tanh"},
    {dnnl_eltwise_elu, "dnnl_eltwise_elu", "elu"},
    {dnnl_eltwise_swish, "dnnl_eltwise_swish", "swish"},
    {dnnl_eltwise_soft_relu, "dnnl_eltwise_soft_relu", "soft_relu"},
    {dnnl_eltwise_mish, "dnnl_eltwise_mish", "mish"},
    {dnnl_eltwise_gelu_erf, "dnnl_eltwise_gelu_erf", "gelu_erf"},
    {dnnl_eltwise_gelu_tanh, "dnnl_eltwise_gelu_tanh", "gelu_tanh"},
    {dnnl_eltwise_pow, "dnnl_eltwise_pow", "pow"},
    {dnnl_eltwise_relu_use_dst_for_bwd, "dnnl_eltwise_relu_use_dst_for_bwd", "relu_dst"},
    {dnnl_eltwise_clip_v2_use_dst_for_bwd, "dnnl_eltwise_clip_v2_use_dst_for_bwd", "clip_v2_dst"},
    {dnnl_eltwise_sqrt_use_dst_for_bwd, "dnnl_eltwise_sqrt_use_dst_for_bwd", "sqrt_dst"},
    {dnnl_eltwise_exp_use_dst_for_bwd, "dnnl_eltwise_exp_use_dst_for_bwd", "exp_dst"},
    {dnnl_eltwise_logistic_use_dst_for_bwd, "dnnl_eltwise_logistic_use_dst_for_bwd", "logistic_dst"},
    {dnnl_eltwise_tanh_use_dst_for_bwd, "dnnl_eltwise_tanh_use_dst_for_bwd", "tanh_dst"},
    {dnnl_eltwise_elu_use_dst_for_bwd, "dnnl_eltwise_elu_use_dst_for_bwd", "elu_dst"},
    {dnnl_binary_add, "dnnl_binary_add", "add"},
    {dnnl_binary_mul, "dnnl_binary_mul", "mul"},
    {dnnl_binary_sub, "dnnl_binary_sub", "sub"},
    {dnnl_binary_max, "dnnl_binary_max", "max"},
    {dnnl_binary_min, "dnnl_binary_min", "min"},
    {dnnl_binary_div, "dnnl_binary_div", "div"},
    {dnnl_binary_ge, "dnnl_binary_ge", "ge"},
    {dnnl_binary_gt, "dnnl_binary_gt", "gt"},
    {dnnl_binary_le, "dnnl_binary_le", "le"},
    {dnnl_binary_lt, "dnnl_binary_lt", "lt"},
    {dnnl_binary_ne, "dnnl_binary_ne", "ne"},
    {dnnl_binary_eq, "dnnl_binary_eq", "eq"},
    {dnnl_binary_select, "dnnl_binary_select", "select"},
    {dnnl_pooling_max, "dnnl_pooling_max", "max"},
    {dnnl_pooling_avg_include_padding, "dnnl_pooling_avg_include_padding", "avg_p"},
    {dnnl_pooling_avg_exclude_padding, "dnnl_pooling_avg_exclude_padding", "avg_np"},
    {dnnl_lrn_across_channels, "dnnl_lrn_across_channels", "across"},
    {dnnl_lrn_within_channel, "dnnl_lrn_within_channel", "within"},
    {dnnl_resampling_nearest, "dnnl_resampling_nearest", "nearest"},
    {dnnl_resampling_linear, "dnnl_resampling_linear", "linear"},
    {dnnl_softmax_accurate, "dnnl_softmax_accurate", "softmax"},
    {dnnl_softmax_log, "dnnl_softmax_log", "logsoftmax"},
    {dnnl_reduction_sum, "dnnl_reduction_sum", "sum"},
    {dnnl_reduction_max, "dnnl_reduction_max", "max"},
    {dnnl_reduction_min, "dnnl_reduction_min", "min"},
    {dnnl_reduction_mean, "dnnl_reduction_mean", "mean"},
    {dnnl_reduction_mul, "dnnl_reduction_mul", "mul"},
    {dnnl_reduction_norm_lp_sum, "dnnl_reduction_norm_lp_sum", "norm_lp_sum"},
    {dnnl_reduction_norm_lp_max, "dnnl_reduction_norm_lp_max", "norm_lp_max"},
    {dnnl_reduction_norm_lp_power_p_sum, "dnnl_reduction_norm_lp_power_p_sum", "norm_lp_power_p_sum"},
    {dnnl_reduction_norm_lp_power_p_max, "dnnl_reduction_norm_lp_power_p_max", "norm_lp_power_p_max"},
});

const Row& row_of(Algorithm algorithm) {
  const auto* row = std::ranges::find(kRows, algorithm, &Row::algorithm);
  return row == kRows.end() ? kRows.front() : *row;
}

}  // namespace

std::string_view name_of(Algorithm algorithm) { return row_of(algorithm).name; }
std::string_view api_name_of(Algorithm algorithm) { return row_of(algorithm).api_name; }

Algorithm parse_algorithm(std::span<const Algorithm> allowed, std::string_view text, std::string_view what) {
  if (same_ignoring_case(text, "srelu")) text = "soft_relu";
  std::vector<std::string_view> names;
  for (const Algorithm algorithm : allowed) {
    const Row& row = row_of(algorithm);
    const std::string_view logged = row.api_name.substr(kPrefix.size());
    for (const auto spelling : {row.name, logged, logged.substr(logged.find('_') + 1)}) {
      if (same_ignoring_case(text, spelling)) return algorithm;
    }
    names.push_back(row.name);
  }
  refuse_name(names, text, what);
}

std::vector<Algorithm> algorithms_of(std::string_view primitive) {
  std::vector<Algorithm> found;
  for (const Row& row : kRows) {
    if (row.api_name.substr(kPrefix.size()).starts_with(primitive)) found.push_back(row.algorithm);
  }
  return found;
}

}  // namespace diffdnn

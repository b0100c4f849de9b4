#include "core/testing/planted/condition.hpp"

#include <oneapi/dnnl/dnnl_debug.h>

#include <algorithm>
#include <map>

namespace planted {
namespace {

using Traits = std::map<std::string, std::string>;
using std::to_string;

void add_tensor(Traits& traits, const std::string& name, const std::optional<Buffer>& buffer) {
  if (!buffer) return;
  const auto dims = dims_of(buffer->descriptor);
  const auto strides = dims_of(buffer->descriptor, dnnl_query_strides);
  traits[name + ".type"] = dnnl_dt2str(buffer->type());
  traits[name + ".rank"] = to_string(dims.size());
  traits[name + ".blocks"] = to_string(dims_of(buffer->descriptor, dnnl_query_inner_blks).size());
  for (std::size_t d = 0; d < dims.size(); ++d) {
    traits[name + "." + to_string(d)] = to_string(dims[d]);
    if (d < strides.size() && strides[d] == 1 && dims[d] > 1) traits[name + ".innermost"] = to_string(d);
  }
}

void add_attributes(Traits& traits, const Execution& execution) {
  const_dnnl_primitive_attr_t attributes = nullptr;
  const_dnnl_post_ops_t post_ops = nullptr;
  dnnl_scratchpad_mode_t mode{};
  dnnl_primitive_desc_get_attr(execution.descriptor(), &attributes);
  dnnl_primitive_attr_get_post_ops(attributes, &post_ops);
  dnnl_primitive_attr_get_scratchpad_mode(attributes, &mode);
  traits["user-scratchpad"] = to_string(mode == dnnl_scratchpad_mode_user ? 1 : 0);
  traits["post-ops"] = to_string(dnnl_post_ops_len(post_ops));
  std::map<std::string, int> kinds;
  for (int i = 0; i < dnnl_post_ops_len(post_ops); ++i) {
    const std::string kind = dnnl_prim_kind2str(dnnl_post_ops_get_kind(post_ops, i));
    traits["post-op." + kind] = to_string(++kinds[kind]);
  }
  const auto any_with = [&](int bit) {
    return std::ranges::any_of(execution.args, [=](const auto& arg) { return (arg.arg & bit) != 0; }) ? "1"
                                                                                                      : "0";
  };
  traits["scales"] = any_with(DNNL_ARG_ATTR_SCALES);
  traits["zero-points"] = any_with(DNNL_ARG_ATTR_ZERO_POINTS);
}

Traits traits_of(const Execution& execution) {
  const auto* descriptor = execution.descriptor();
  const auto input = execution.main_input();
  const auto output = execution.main_output();
  const auto stated_dims = dims_of(dnnl_primitive_desc_query_md(descriptor, dnnl_query_src_md, 0));
  const auto max_threads = reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "omp_get_max_threads"));
  int capacity = 0;
  dnnl_get_primitive_cache_capacity(&capacity);
  Traits traits{
      {"kind", dnnl_prim_kind2str(query<dnnl_primitive_kind_t>(descriptor, dnnl_query_primitive_kind))},
      {"prop", dnnl_prop_kind2str(query<dnnl_prop_kind_t>(descriptor, dnnl_query_prop_kind))},
      {"impl", query<const char*>(descriptor, dnnl_query_impl_info_str)},
      {"threads", to_string(max_threads == nullptr ? 1 : max_threads())},
      {"cache", to_string(capacity)},
      {"execution", to_string(execution.number)},
      {"foreign-thread", execution.foreign_thread ? "1" : "0"},
      {"in-place", input && output && input->bytes.data() == output->bytes.data() ? "1" : "0"},
      {"runtime", std::ranges::contains(stated_dims, DNNL_RUNTIME_DIM_VAL) ? "1" : "0"}};
  const auto add = [&](const char* name, int arg, int other) {
    add_tensor(traits, name, execution.find(arg).or_else([&] { return execution.find(other); }));
  };
  add("src", DNNL_ARG_SRC, DNNL_ARG_DIFF_SRC);
  add("src1", DNNL_ARG_SRC_1, DNNL_ARG_MULTIPLE_SRC + 1);
  add("wei", DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_WEIGHTS);
  add("bias", DNNL_ARG_BIAS, DNNL_ARG_DIFF_BIAS);
  add("dst", DNNL_ARG_DST, DNNL_ARG_DIFF_DST);
  add_tensor(traits, "out", output);
  add_attributes(traits, execution);
  return traits;
}

bool holds(const std::string& condition, const Traits& traits) {
  const std::size_t sign = condition.find_first_of("=~>%");
  const char comparison = condition.at(sign);
  const auto trait = traits.find(condition.substr(0, sign));
  if (trait == traits.end()) return false;
  const std::string operand = condition.substr(sign + (comparison == '>' ? 2 : 1));
  switch (comparison) {
    case '=': return trait->second == operand;
    case '~': return trait->second.contains(operand);
    case '>': return std::stoll(trait->second) >= std::stoll(operand);
    default: return std::stoll(trait->second) % std::stoll(operand) != 0;
  }
}

}  // namespace

bool all_hold(std::span<const std::string> conditions, const Execution& execution) {
  const Traits traits = traits_of(execution);
  return std::ranges::all_of(conditions, [&](const auto& condition) { return holds(condition, traits); });
}

}  // namespace planted

// The functions that stand in for oneDNN's. Any other is found in the real library, which this one links.
#include <atomic>
#include <cstdlib>
#include <sstream>
#include <string>
#include <thread>

#include "core/testing/planted/condition.hpp"
#include "core/testing/planted/effects.hpp"

namespace {

struct Fault {
  std::string name;
  planted::Effect effect = nullptr;
  std::vector<std::string> conditions;
  bool capped = true;
};

Fault install_fault() {
  const char* text = std::getenv("DIFFDNN_PLANTED");
  std::istringstream words(text == nullptr ? "none" : text);
  Fault fault;
  words >> fault.name;
  fault.effect = planted::find_effect(fault.name);
  for (std::string word; words >> word;) fault.conditions.push_back(word);
  fault.capped = std::erase(fault.conditions, "uncapped") == 0;
  if (fault.capped) DIFFDNN_REAL(dnnl_set_max_cpu_isa)(dnnl_cpu_isa_avx2);
  return fault;
}

const Fault kFault = install_fault();

// Of the primitive created last.
std::atomic<int> executions;
std::thread::id creator;
std::atomic<bool> corrupted;

}  // namespace

dnnl_status_t dnnl_set_max_cpu_isa(dnnl_cpu_isa_t isa) {
  return kFault.capped ? dnnl_success : DIFFDNN_REAL(dnnl_set_max_cpu_isa)(isa);
}

dnnl_status_t dnnl_primitive_create(dnnl_primitive_t* primitive, const_dnnl_primitive_desc_t primitive_desc) {
  executions = 0;
  creator = std::this_thread::get_id();
  return DIFFDNN_REAL(dnnl_primitive_create)(primitive, primitive_desc);
}

dnnl_status_t dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream, int nargs,
                                     const dnnl_exec_arg_t* args) {
  planted::Execution execution{.primitive = primitive, .stream = stream, .args = {args, args + nargs}};
  if (!execution.main_input() || !execution.main_output()) return execution.run();
  // The executor fills some weights with reorders, between the runs of the primitive under test.
  const bool is_reorder = planted::query<dnnl_primitive_kind_t>(execution.descriptor(),
                                                                dnnl_query_primitive_kind) == dnnl_reorder;
  execution.number = is_reorder ? 1 : ++executions;
  execution.foreign_thread = std::this_thread::get_id() != creator;
  if (!planted::all_hold(kFault.conditions, execution))
    return corrupted ? planted::find_effect("wrong-element")(execution) : execution.run();
  corrupted = kFault.name == "corruption";
  return kFault.effect(execution);
}

dnnl_status_t dnnl_primitive_attr_set_post_ops(dnnl_primitive_attr_t attr, const_dnnl_post_ops_t post_ops) {
  const auto set = DIFFDNN_REAL(dnnl_primitive_attr_set_post_ops);
  if (kFault.name != "swapped-post-ops" || dnnl_post_ops_len(post_ops) != 2) return set(attr, post_ops);
  dnnl_post_ops_t swapped = nullptr;
  dnnl_post_ops_create(&swapped);
  for (const int index : {1, 0}) {
    dnnl_alg_kind_t algorithm{};
    float alpha = 0;
    float beta = 0;
    if (dnnl_post_ops_get_params_eltwise(post_ops, index, &algorithm, &alpha, &beta) == dnnl_success)
      dnnl_post_ops_append_eltwise(swapped, algorithm, alpha, beta);
  }
  const dnnl_status_t status = set(attr, dnnl_post_ops_len(swapped) == 2 ? swapped : post_ops);
  dnnl_post_ops_destroy(swapped);
  return status;
}

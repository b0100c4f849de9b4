#include "core/execute/session.hpp"

#include <fmt/format.h>

#include <deque>
#include <future>

#include "core/execute/bound_tensor.hpp"
#include "core/execute/device.hpp"
#include "core/execute/machine/heap.hpp"
#include "core/execute/machine/jit_memory.hpp"
#include "core/execute/machine/poison.hpp"

namespace diffdnn {
namespace {

Owned<dnnl_primitive_t> create_primitive(const_dnnl_primitive_desc_t descriptor) {
  return make("creating the primitive", DIFFDNN_API(dnnl_primitive_create), descriptor);
}

// The arguments of one execution.
class Arguments {
 public:
  // Binds the tensors of the main primitive, or of the forward one before it.
  Arguments(const_dnnl_primitive_desc_t descriptor, Stage stage, const Data& data, Guard guard)
      : data_(data) {
    for (const Tensor& tensor : data.plan().tensors) {
      if (tensor.stage != stage && tensor.stage != Stage::both) continue;
      if (tensor.description == Description::appended) continue;
      const auto shared = std::ranges::find(tensors_, tensor.shares,
                                            [](const BoundTensor& bound) { return bound.tensor().arg; });
      BoundTensor* source = shared == tensors_.end() ? nullptr : &*shared;
      list_.push_back({tensor.arg, tensors_.emplace_back(tensor, descriptor, data, guard, source).memory()});
    }
    add_opaque(descriptor, dnnl_query_scratchpad_md, DNNL_ARG_SCRATCHPAD, "the scratchpad", guard);
    workspace_ = add_opaque(descriptor, dnnl_query_workspace_md, DNNL_ARG_WORKSPACE, "the workspace", guard);
  }

  std::span<const dnnl_exec_arg_t> list() const { return list_; }
  std::span<std::byte> workspace() const { return workspace_; }

  void collect() {
    for (const Buffer& buffer : opaque_) buffer.check_red_zone();
    for (BoundTensor& tensor : tensors_) tensor.collect(data_);
  }

 private:
  std::span<std::byte> add_opaque(const_dnnl_primitive_desc_t owner, dnnl_query_t query, Arg arg,
                                  std::string_view name, Guard guard) {
    const auto* descriptor = DIFFDNN_API(dnnl_primitive_desc_query_md)(owner, query, 0);
    const std::size_t size = descriptor == nullptr ? 0 : DIFFDNN_API(dnnl_memory_desc_get_size)(descriptor);
    if (size == 0) return {};
    if (size > kLargestAllocation) {
      throw Setback{Verdict::skipped,
                    {},
                    fmt::format("too large: {} takes over {} GB", name, kLargestAllocation >> 30)};
    }
    const auto bytes = opaque_.emplace_back(name, size, guard).bytes();
    poison(bytes);
    memories_.push_back(make("creating a memory object", DIFFDNN_API(dnnl_memory_create), descriptor,
                             engine(), bytes.data()));
    list_.push_back({arg, memories_.back().get()});
    return bytes;
  }

  Data data_;
  std::deque<BoundTensor> tensors_;
  std::deque<Buffer> opaque_;
  std::vector<Owned<dnnl_memory_t>> memories_;
  std::vector<dnnl_exec_arg_t> list_;
  std::span<std::byte> workspace_;
};

void fill_workspace(const_dnnl_primitive_desc_t forward, const Data& data, Guard guard,
                    std::span<std::byte> workspace) {
  Arguments arguments(forward, Stage::forward, data, guard);
  execute(create_primitive(forward).get(), arguments.list());
  if (arguments.workspace().size() != workspace.size()) {
    throw Setback{Verdict::fail, Kind::error, "the forward and backward workspaces differ in size"};
  }
  std::ranges::copy(arguments.workspace(), workspace.begin());
  arguments.collect();
}

}  // namespace

Session::Session(Case c) : case_(std::move(c)), plan_(make_plan(case_)) {
  use_threads(case_.environment.threads);
  use_primitive_cache(case_.environment.cached);
  expect_spin_barriers(case_.environment.threads > 1);
  descriptors_ = create_descriptors(plan_, engine());
}

std::string_view Session::impl() const {
  const char* name = nullptr;
  require_success(DIFFDNN_API(dnnl_primitive_desc_query)(descriptors_.main.get(), dnnl_query_impl_info_str, 0,
                                                         static_cast<void*>(&name)),
                  "naming the implementation");
  return name;
}

bool Session::next() {
  // With the cache on, a walk lists implementations more than once.
  if (case_.environment.cached) return false;
  const dnnl_status_t status = DIFFDNN_API(dnnl_primitive_desc_next_impl)(descriptors_.main.get());
  if (status != dnnl_last_impl_reached) require_success(status, "choosing the next implementation");
  return status == dnnl_success;
}

void Session::run(const Channel& channel, int runs) const {
  const Environment& environment = case_.environment;
  auto primitive = create_primitive(descriptors_.main.get());
  std::deque<Arguments> pending;
  for (int run = 0; run < runs; ++run) {
    const Data data = channel.data(plan_, run);
    Arguments& arguments =
        pending.emplace_back(descriptors_.main.get(), Stage::main, data, environment.guard);
    if (descriptors_.forward && !arguments.workspace().empty()) {
      fill_workspace(descriptors_.forward.get(), data, environment.guard, arguments.workspace());
    }
    if (environment.concurrent) continue;
    execute(primitive.get(), arguments.list());
    arguments.collect();
    pending.clear();
  }
  std::vector<std::future<void>> callers;
  callers.reserve(pending.size());
  for (const Arguments& arguments : pending) {
    callers.push_back(std::async(std::launch::async, [&] {
      use_threads(environment.threads);
      execute(primitive.get(), arguments.list());
    }));
  }
  for (auto& caller : callers) caller.get();
  for (Arguments& arguments : pending) arguments.collect();
  // The library may have swallowed the refusal, which it would not meet outside diffdnn.
  require_no_refusal();
  // Its scratchpad is checked when it is freed.
  primitive.reset();
  if (const auto distance = take_heap_overrun()) {
    throw Setback{Verdict::fail, Kind::stray_write,
                  fmt::format("write {} bytes past memory that the library allocated", *distance)};
  }
}

}  // namespace diffdnn

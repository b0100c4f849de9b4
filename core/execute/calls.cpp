#include "core/execute/calls.hpp"

#include <ffi.h>
#include <utility>

#include "core/execute/descriptors.hpp"

namespace diffdnn {
namespace {

struct Handles {
  const Plan* plan;
  dnnl_engine_t engine;
  Owned<dnnl_primitive_attr_t> attributes;
  Owned<dnnl_post_ops_t> post_ops;
  dnnl_primitive_desc_t forward = nullptr;
};

// Turns a call's arguments into C values, and keeps alive what they point to.
class Invocation {
 public:
  explicit Invocation(const Handles& handles) : handles_(&handles) {}

  void operator()(Handle handle) {
    const std::array<const void*, 6> objects{
        static_cast<void*>(&result_), handles_->engine,  handles_->attributes.get(),
        handles_->post_ops.get(),     handles_->forward, nullptr};
    push(objects[std::to_underlying(handle)]);
  }
  void operator()(const Constant& constant) { push(ffi_type_sint32, {.integer = constant.value}); }
  void operator()(Dim dim) { push(ffi_type_sint64, {.dim = dim}); }
  void operator()(float real) { push(ffi_type_float, {.real = real}); }
  void operator()(const Dims& dims) { push(dims.data()); }
  void operator()(const std::vector<float>& reals) { push(reals.data()); }
  void operator()(const Tensor& tensor) { push(descriptor_of(&tensor)); }
  void operator()(DescriptorOf tensor) { push(descriptor_of(handles_->plan->find(tensor.arg))); }
  void operator()(const std::vector<DescriptorOf>& tensors) {
    auto& list = lists_.emplace_back();
    for (const DescriptorOf tensor : tensors) list.push_back(descriptor_of(handles_->plan->find(tensor.arg)));
    push(static_cast<const void*>(list.data()));
  }

  Owned<dnnl_primitive_desc_t> perform(const Call& call) && {
    void* function = require_function(call.function);
    for (const Argument& argument : call.arguments) std::visit(*this, argument);
    std::vector<void*> addresses;
    addresses.reserve(values_.size());
    for (Value& value : values_) addresses.push_back(&value);
    ffi_cif signature;
    ffi_prep_cif(&signature, FFI_DEFAULT_ABI, types_.size(), &ffi_type_sint32, types_.data());
    ffi_arg status = 0;
    ffi_call(&signature, FFI_FN(function), &status, addresses.data());
    require_success(static_cast<dnnl_status_t>(status), call.function);
    return Owned<dnnl_primitive_desc_t>(result_);
  }

 private:
  union Value {
    const void* pointer;
    int integer;
    Dim dim;
    float real;
  };

  void push(ffi_type& type, Value value) {
    types_.push_back(&type);
    values_.push_back(value);
  }
  void push(const void* pointer) { push(ffi_type_pointer, {.pointer = pointer}); }
  dnnl_memory_desc_t descriptor_of(const Tensor* tensor) {
    return tensor == nullptr ? nullptr : descriptors_.emplace_back(describe(*tensor, true)).get();
  }

  const Handles* handles_;
  dnnl_primitive_desc_t result_ = nullptr;
  std::vector<ffi_type*> types_;
  std::vector<Value> values_;
  std::vector<Owned<dnnl_memory_desc_t>> descriptors_;
  std::vector<std::vector<dnnl_memory_desc_t>> lists_;
};

}  // namespace

Descriptors create_descriptors(const Plan& plan, dnnl_engine_t engine) {
  Handles handles{&plan, engine, make("creating attributes", DIFFDNN_API(dnnl_primitive_attr_create)),
                  make("creating post-ops", DIFFDNN_API(dnnl_post_ops_create))};
  for (const Call& call : plan.preparation) Invocation(handles).perform(call);
  Descriptors descriptors;
  if (plan.forward) descriptors.forward = Invocation(handles).perform(*plan.forward);
  handles.forward = descriptors.forward.get();
  descriptors.main = Invocation(handles).perform(plan.create);
  return descriptors;
}

}  // namespace diffdnn

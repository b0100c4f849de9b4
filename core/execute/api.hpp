// The library's public C API, found by name. Only the zygote and executors use this.
#pragma once

#include <oneapi/dnnl/dnnl.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/case/plan.hpp"
#include "core/execute/library.hpp"

namespace diffdnn {

// Opens the library for the rest of this process's life. Throws SetupError.
void load_library(const std::filesystem::path& path);
// Null if neither the library nor what it links has the function.
void* find_function(std::string_view name);
// A function that an older build lacks throws a Setback: the case is unsupported.
void* require_function(std::string_view name);
// The library's own number for a tag, which differs between versions.
std::optional<dnnl_format_tag_t> find_tag(std::string_view tag);

// DIFFDNN_API(dnnl_stream_wait)(stream)
#define DIFFDNN_API(function)                                                                         \
  ([] {                                                                                               \
    static const auto pointer = reinterpret_cast<decltype(&(function))>(require_function(#function)); \
    return pointer;                                                                                   \
  }())

// Throws the Setback that a status other than success stands for.
void require_success(dnnl_status_t status, std::string_view step);

struct Destroy {
  void operator()(dnnl_memory_desc_t handle) const;
  void operator()(dnnl_memory_t handle) const;
  void operator()(dnnl_primitive_attr_t handle) const;
  void operator()(dnnl_post_ops_t handle) const;
  void operator()(dnnl_primitive_desc_t handle) const;
  void operator()(dnnl_primitive_t handle) const;
  void operator()(dnnl_stream_t handle) const;
};
template <class Pointer>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, Destroy>;

// The new object that `create` stores through its first parameter.
template <class Pointer, class... Parameters, class... Arguments>
Owned<Pointer> make(std::string_view step, dnnl_status_t (*create)(Pointer*, Parameters...),
                    Arguments... arguments) {
  Pointer handle = nullptr;
  require_success(create(&handle, arguments...), step);
  return Owned<Pointer>(handle);
}

// Skips the case if the library has asked for more memory than diffdnn grants.
void require_no_refusal();

}  // namespace diffdnn

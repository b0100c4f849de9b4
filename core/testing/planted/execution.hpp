// What the planted library sees of one call to dnnl_primitive_execute. It shares no code with the product.
#pragma once

#include <dlfcn.h>
#include <oneapi/dnnl/dnnl.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// oneDNN's own version of a function that this library overrides.
#define DIFFDNN_REAL(function) (reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)))

namespace planted {

template <class T>
T query(const_dnnl_memory_desc_t descriptor, dnnl_query_t what) {
  T answer{};
  dnnl_memory_desc_query(descriptor, what, static_cast<void*>(&answer));
  return answer;
}

template <class T>
T query(const_dnnl_primitive_desc_t descriptor, dnnl_query_t what) {
  T answer{};
  dnnl_primitive_desc_query(descriptor, what, 0, static_cast<void*>(&answer));
  return answer;
}

std::span<const dnnl_dim_t> dims_of(const_dnnl_memory_desc_t descriptor, dnnl_query_t what = dnnl_query_dims);

struct Buffer {
  const_dnnl_memory_desc_t descriptor = nullptr;
  std::span<std::uint8_t> bytes;

  dnnl_data_type_t type() const { return query<dnnl_data_type_t>(descriptor, dnnl_query_data_type); }
  std::size_t width() const { return dnnl_data_type_size(type()); }
  dnnl_dim_t count() const;
  // The bytes of the element at this row-major position.
  std::span<std::uint8_t> at(dnnl_dim_t element) const;
  // These two are for f32 and bf16. Storing truncates.
  float load(dnnl_dim_t element) const;
  void store(dnnl_dim_t element, float value) const;
};

struct Execution {
  const_dnnl_primitive_t primitive = nullptr;
  dnnl_stream_t stream = nullptr;
  std::vector<dnnl_exec_arg_t> args;
  // How often this primitive has been executed, this time included.
  int number = 1;
  // Whether a thread other than its creator executes it.
  bool foreign_thread = false;

  const_dnnl_primitive_desc_t descriptor() const;
  // None if the argument is absent or empty.
  std::optional<Buffer> find(int arg) const;
  std::optional<Buffer> main_input() const;
  std::optional<Buffer> main_output() const;
  // Does what oneDNN would have done.
  dnnl_status_t run() const;
};

}  // namespace planted

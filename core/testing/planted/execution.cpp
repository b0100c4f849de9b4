#include "core/testing/planted/execution.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

namespace planted {
namespace {

std::optional<Buffer> first_of(const Execution& execution, std::initializer_list<int> args) {
  for (const int arg : args) {
    if (const auto buffer = execution.find(arg)) return buffer;
  }
  return std::nullopt;
}

}  // namespace

std::span<const dnnl_dim_t> dims_of(const_dnnl_memory_desc_t descriptor, dnnl_query_t what) {
  const bool inner = what == dnnl_query_inner_blks || what == dnnl_query_inner_idxs;
  const auto* dims = query<const dnnl_dim_t*>(descriptor, what);
  const int count = query<int>(descriptor, inner ? dnnl_query_inner_nblks_s32 : dnnl_query_ndims_s32);
  return {dims, dims == nullptr ? 0 : static_cast<std::size_t>(count)};
}

dnnl_dim_t Buffer::count() const {
  const auto dims = dims_of(descriptor);
  return std::reduce(dims.begin(), dims.end(), dnnl_dim_t{1}, std::multiplies{});
}

std::span<std::uint8_t> Buffer::at(dnnl_dim_t element) const {
  const auto dims = dims_of(descriptor);
  const auto strides = dims_of(descriptor, dnnl_query_strides);
  const auto blocks = dims_of(descriptor, dnnl_query_inner_blks);
  const auto blocked_dims = dims_of(descriptor, dnnl_query_inner_idxs);
  std::vector<dnnl_dim_t> position(dims.size());
  for (std::size_t d = dims.size(); d-- > 0; element /= dims[d]) position[d] = element % dims[d];
  auto offset = query<dnnl_dim_t>(descriptor, dnnl_query_submemory_offset_s64);
  dnnl_dim_t stride = 1;
  for (std::size_t b = blocks.size(); b-- > 0; stride *= blocks[b]) {
    offset += position[blocked_dims[b]] % blocks[b] * stride;
    position[blocked_dims[b]] /= blocks[b];
  }
  offset = std::inner_product(strides.begin(), strides.end(), position.begin(), offset);
  return {bytes.data() + (offset * width()), width()};
}

float Buffer::load(dnnl_dim_t element) const {
  float value = 0;
  std::memcpy(reinterpret_cast<char*>(&value) + sizeof value - width(), at(element).data(), width());
  return value;
}

void Buffer::store(dnnl_dim_t element, float value) const {
  std::memcpy(at(element).data(), reinterpret_cast<char*>(&value) + sizeof value - width(), width());
}

const_dnnl_primitive_desc_t Execution::descriptor() const {
  const_dnnl_primitive_desc_t result = nullptr;
  dnnl_primitive_get_primitive_desc(primitive, &result);
  return result;
}

std::optional<Buffer> Execution::find(int arg) const {
  const auto found = std::ranges::find(args, arg, &dnnl_exec_arg_t::arg);
  if (found == args.end() || found->memory == nullptr) return std::nullopt;
  Buffer buffer;
  void* start = nullptr;
  dnnl_memory_get_memory_desc(found->memory, &buffer.descriptor);
  dnnl_memory_get_data_handle(found->memory, &start);
  if (start == nullptr || dims_of(buffer.descriptor).empty() || buffer.count() == 0) return std::nullopt;
  buffer.bytes = {static_cast<std::uint8_t*>(start), dnnl_memory_desc_get_size(buffer.descriptor)};
  return buffer;
}

std::optional<Buffer> Execution::main_input() const {
  return first_of(*this, {DNNL_ARG_DIFF_DST, DNNL_ARG_SRC, DNNL_ARG_MULTIPLE_SRC});
}

std::optional<Buffer> Execution::main_output() const {
  return first_of(*this, {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DST});
}

dnnl_status_t Execution::run() const {
  const dnnl_status_t status =
      DIFFDNN_REAL(dnnl_primitive_execute)(primitive, stream, static_cast<int>(args.size()), args.data());
  return status == dnnl_success ? dnnl_stream_wait(stream) : status;
}

}  // namespace planted

#include "core/execute/descriptors.hpp"

#include "core/execute/channel.hpp"
#include "core/execute/compensation.hpp"

// Logs hold layouts that the library chose and that have no public tag. It exports this for benchdnn's sake.
extern "C" dnnl_status_t dnnl_memory_desc_create_with_string_tag(dnnl_memory_desc_t*, int, const dnnl_dims_t,
                                                                 dnnl_data_type_t, const char*);

namespace diffdnn {
namespace {

constexpr std::string_view kStep = "describing a tensor";

template <class T>
T query(const_dnnl_memory_desc_t descriptor, dnnl_query_t what) {
  T value{};
  require_success(DIFFDNN_API(dnnl_memory_desc_query)(descriptor, what, static_cast<void*>(&value)), kStep);
  return value;
}

Dims query_dims(const_dnnl_memory_desc_t descriptor, dnnl_query_t what, int count) {
  const auto* dims = *query<const dnnl_dims_t*>(descriptor, what);
  return {dims, dims + count};
}

Owned<dnnl_memory_desc_t> with_strides(const Dims& dims, DataType type, const Dims& strides) {
  return make(kStep, DIFFDNN_API(dnnl_memory_desc_create_with_strides), static_cast<int>(dims.size()),
              dims.data(), info(type).api, strides.data());
}

Owned<dnnl_memory_desc_t> describe_elements(const Tensor& tensor, bool for_creation) {
  const Layout& layout = tensor.layout;
  if (layout.tag == "undef") return nullptr;
  if (tensor.description == Description::host_scalar) {
    return make(kStep, DIFFDNN_API(dnnl_memory_desc_create_host_scalar), info(tensor.type).api);
  }
  if (tensor.description == Description::flat)
    return with_strides({element_count(tensor.dims)}, tensor.type, {1});

  Dims dims = tensor.dims;
  for (std::size_t d = 0; d < dims.size() && for_creation; ++d) {
    if (has_bit(tensor.runtime, d)) dims[d] = DNNL_RUNTIME_DIM_VAL;
  }
  if (layout.is_any() || layout.is_blocked()) {
    const auto tag = layout.is_any() ? dnnl_format_tag_any : find_tag(layout.tag);
    if (!tag) {
      return make(kStep, DIFFDNN_API(dnnl_memory_desc_create_with_string_tag), static_cast<int>(dims.size()),
                  dims.data(), info(tensor.type).api, layout.tag.c_str());
    }
    return make(kStep, DIFFDNN_API(dnnl_memory_desc_create_with_tag), static_cast<int>(dims.size()),
                dims.data(), info(tensor.type).api, *tag);
  }

  Dims strides = strides_of(layout, tensor.dims);
  const auto order = dim_order(layout.tag);
  for (std::size_t place = order.size(); place-- > 1 && !layout.is_strided();) {
    if (dims[order[place]] == DNNL_RUNTIME_DIM_VAL || strides[order[place]] == DNNL_RUNTIME_DIM_VAL) {
      strides[order[place - 1]] = DNNL_RUNTIME_DIM_VAL;
    }
  }
  if (layout.offset == 0 || dims != tensor.dims) return with_strides(dims, tensor.type, strides);
  Dims offsets(dims.size());
  offsets[order.front()] = layout.offset;
  dims[order.front()] += layout.offset;
  return make(kStep, DIFFDNN_API(dnnl_memory_desc_create_submemory),
              with_strides(dims, tensor.type, strides).get(), tensor.dims.data(), offsets.data());
}

}  // namespace

Owned<dnnl_memory_desc_t> describe(const Tensor& tensor, bool for_creation) {
  return with_compensation(describe_elements(tensor, for_creation), tensor.compensation);
}

bool is_unsettled(const_dnnl_memory_desc_t descriptor) {
  if (descriptor == nullptr || query<int>(descriptor, dnnl_query_ndims_s32) == 0) return true;
  return query<dnnl_format_kind_t>(descriptor, dnnl_query_format_kind) == dnnl_format_kind_any ||
         DIFFDNN_API(dnnl_memory_desc_get_size)(descriptor) == DNNL_RUNTIME_SIZE_VAL;
}

std::optional<Blocking> blocking_of(const_dnnl_memory_desc_t descriptor) {
  if (query<dnnl_format_kind_t>(descriptor, dnnl_query_format_kind) != dnnl_blocked) return std::nullopt;
  const int rank = query<int>(descriptor, dnnl_query_ndims_s32);
  const int blocks = query<int>(descriptor, dnnl_query_inner_nblks_s32);
  return Blocking{query_dims(descriptor, dnnl_query_dims, rank),
                  query_dims(descriptor, dnnl_query_padded_dims, rank),
                  query_dims(descriptor, dnnl_query_strides, rank),
                  query_dims(descriptor, dnnl_query_inner_blks, blocks),
                  query_dims(descriptor, dnnl_query_inner_idxs, blocks),
                  query<dnnl_dim_t>(descriptor, dnnl_query_submemory_offset_s64)};
}

}  // namespace diffdnn

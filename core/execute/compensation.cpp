#include "core/execute/compensation.hpp"

#include <cstring>
#include <ranges>

#include "core/execute/channel.hpp"
#include "core/execute/descriptors.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kStep = "describing compensation";
using Blob = std::vector<std::uint8_t>;

// No function sets these fields of a descriptor, but its blob holds them. oneDNN 3.x has them in this order.
struct Extra {
  static constexpr std::uint64_t kSignedSource = 1;
  static constexpr std::uint64_t kScaled = 2;
  static constexpr std::uint64_t kZeroPoint = 8;

  std::uint64_t flags = 0;
  Mask signed_source_mask = 0;
  float scale = 0;
  Mask zero_point_mask = 0;
  std::uint32_t unused = 0;
};

Blob blob_of(const_dnnl_memory_desc_t descriptor) {
  std::size_t size = 0;
  require_success(DIFFDNN_API(dnnl_memory_desc_get_blob)(nullptr, &size, descriptor), kStep);
  Blob blob(size);
  require_success(DIFFDNN_API(dnnl_memory_desc_get_blob)(blob.data(), &size, descriptor), kStep);
  return blob;
}

Owned<dnnl_memory_desc_t> patched(Blob blob, std::size_t place, const Compensation& compensation) {
  const Extra extra{.flags = (compensation.signed_source != 0 ? Extra::kSignedSource : 0) |
                             (compensation.halved ? Extra::kScaled : 0) |
                             (compensation.zero_point != 0 ? Extra::kZeroPoint : 0),
                    .signed_source_mask = compensation.signed_source,
                    .scale = compensation.halved ? 0.5F : 0,
                    .zero_point_mask = compensation.zero_point};
  std::memcpy(&blob[place], &extra, sizeof(extra));
  return make(kStep, DIFFDNN_API(dnnl_memory_desc_create_with_blob), blob.data());
}

// Their place differs between versions. It is the one at which the library makes room for both sums.
std::size_t find_extra() {
  constexpr Dim kRows = 4;
  constexpr Dim kColumns = 6;
  const Blob blob = blob_of(
      describe({.dims = {kRows, kColumns}, .type = DataType::s8, .layout = {.tag = "ab"}}, true).get());
  // They are among the last fields; a descriptor with the first ones overwritten would not be safe to ask.
  for (std::size_t place = blob.size() - sizeof(Extra); place > blob.size() / 2; place -= alignof(Extra)) {
    const auto probe = patched(blob, place, {.signed_source = 1, .zero_point = 2});
    if (DIFFDNN_API(dnnl_memory_desc_get_size)(probe.get()) ==
        (kRows * kColumns) + ((kRows + kColumns) * sizeof(std::int32_t))) {
      return place;
    }
  }
  throw Setback{Verdict::skipped, {}, "this build's descriptors hold compensation in an unknown way"};
}

}  // namespace

Owned<dnnl_memory_desc_t> with_compensation(Owned<dnnl_memory_desc_t> descriptor,
                                            const Compensation& compensation) {
  if (compensation == Compensation{}) return descriptor;
  static const std::size_t place = find_extra();
  return patched(blob_of(descriptor.get()), place, compensation);
}

void take_compensation(const_dnnl_memory_desc_t weights, std::span<std::byte> buffer, const Data& data) {
  const Blocking blocking = blocking_of(weights).value();
  const std::span<std::byte> rest = buffer.subspan(blocking.span());
  const Compensation& compensation = data.plan().find(DNNL_ARG_DST)->compensation;
  const Dims padded = masked(blocking.padded_dims, compensation.signed_source | compensation.zero_point);
  const std::size_t size = element_count(padded) * sizeof(std::int32_t);
  std::size_t end = rest.size();
  for (const Tensor& sums : data.plan().tensors | std::views::reverse) {
    if (sums.description != Description::appended || rest.empty()) continue;
    end -= size;
    Placement({sums.dims, padded, row_major_strides(padded)})
        .unpack(sums.type, &rest[end], data.output(sums.arg));
  }
  std::ranges::fill(rest, std::byte{0});
}

}  // namespace diffdnn

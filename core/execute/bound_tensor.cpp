#include "core/execute/bound_tensor.hpp"

#include <fmt/format.h>
#include <ranges>

#include "core/case/encoding.hpp"
#include "core/execute/channel.hpp"
#include "core/execute/compensation.hpp"
#include "core/execute/descriptors.hpp"
#include "core/execute/device.hpp"
#include "core/execute/machine/poison.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kStep = "creating a memory object";
// Gaps of more bytes than this are left unmapped.
constexpr std::size_t kMostGapBytes = std::size_t{32} << 20;

std::size_t bytes_of(Dim elements, DataType type) { return ((elements * info(type).bits) + 7) / 8; }

Tensor plain(Tensor tensor) {
  tensor.layout = {.tag = plain_tag(tensor.dims.size())};
  return tensor;
}

bool may_be_halved(const Tensor& tensor, const Plan& plan) {
  return tensor.arg == DNNL_ARG_WEIGHTS && tensor.type == DataType::s8 &&
         std::ranges::any_of(plan.tensors, [](const Tensor& other) {
           return (other.arg == DNNL_ARG_SRC || other.arg == DNNL_ARG_DIFF_DST) && other.type == DataType::s8;
         });
}

std::size_t first_difference(std::span<const std::byte> a, std::span<const std::byte> b) {
  if (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0) return a.size();
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

}  // namespace

BoundTensor::BoundTensor(const Tensor& tensor, const_dnnl_primitive_desc_t owner, const Data& data,
                         Guard guard, BoundTensor* shared)
    : tensor_(&tensor) {
  const auto values = data.input(tensor.arg);
  if (tensor.layout.is_explicit()) {
    own_descriptor_ = describe(tensor, false);
  } else {
    descriptor_ = DIFFDNN_API(dnnl_primitive_desc_query_md)(owner, dnnl_query_exec_arg_md, tensor.arg);
    if (is_unsettled(descriptor_)) own_descriptor_ = describe(plain(tensor), false);
  }
  if (own_descriptor_) descriptor_ = own_descriptor_.get();
  if (tensor.description == Description::host_scalar) {
    std::uint32_t code = 0;
    encode(tensor.type, values, {&code, 1});
    memory_ = make(kStep, DIFFDNN_API(dnnl_memory_create_host_scalar), descriptor_, &code);
    return;
  }

  const auto blocking = blocking_of(descriptor_);
  if (blocking && element_count(blocking->dims) != element_count(tensor.dims)) {
    throw Setback{Verdict::fail, Kind::error,
                  fmt::format("the library describes {} as {}, not {}", tensor.name,
                              print_dims(blocking->dims), print_dims(tensor.dims))};
  }
  const std::size_t span = blocking ? bytes_of(blocking->span(), tensor.type) : 0;
  const std::size_t size = std::max(span, DIFFDNN_API(dnnl_memory_desc_get_size)(descriptor_));
  // Weights may be halved, or followed by compensation sums. Only the library's reorder can tell and do so.
  const bool opaque = !blocking || ((size > span || may_be_halved(tensor, data.plan())) && !own_descriptor_ &&
                                    tensor.role == Role::input);
  if (!opaque) {
    placement_.emplace(*blocking);
    const std::size_t used = bytes_of(element_count(blocking->padded_dims), tensor.type);
    padded_ = blocking->is_padded();
    has_gaps_ = size > used && tensor.compensation == Compensation{};
    sparse_ = size > used + kMostGapBytes;
  } else if (tensor.is_written()) {
    throw Setback{
        Verdict::skipped, {}, fmt::format("{} has a layout that the library keeps to itself", tensor.name)};
  }

  if (shared != nullptr && DIFFDNN_API(dnnl_memory_desc_equal)(shared->descriptor_, descriptor_) == 0) {
    throw Setback{Verdict::skipped, {}, "undefined: in-place use where the library chooses another layout"};
  }
  buffer_ = shared != nullptr ? shared->buffer_ : std::make_shared<Buffer>(tensor.name, size, guard, sparse_);
  const auto bytes = buffer_->bytes();
  memory_ = make(kStep, DIFFDNN_API(dnnl_memory_create), descriptor_, engine(), bytes.data());
  if (shared != nullptr) {
    shared->overwritten_ = true;
  } else if (opaque) {
    reorder_in(values);
  } else if (tensor.is_read()) {
    if (has_gaps_ && !sparse_) poison(bytes);
    if (padded_) std::ranges::fill(bytes, std::byte{0});
    placement_->pack(tensor.input_type(), values, bytes.data());
  } else if (sparse_) {
    placement_->fill(tensor.type, kPoison, bytes.data());
  } else {
    poison(bytes);
  }
  if (!tensor.is_written() || (has_gaps_ && !sparse_)) before_ = snapshot();
}

void BoundTensor::reorder_in(std::span<const float> values) {
  const auto from = describe(plain(*tensor_), false);
  std::vector<std::byte> source(DIFFDNN_API(dnnl_memory_desc_get_size)(from.get()) + 64);
  Placement(*blocking_of(from.get())).pack(tensor_->type, values, source.data());
  poison(buffer_->bytes());
  constexpr std::string_view kReorder = "reordering the weights";
  const auto reorder = make(kReorder, DIFFDNN_API(dnnl_reorder_primitive_desc_create), from.get(), engine(),
                            descriptor_, engine(), nullptr);
  const auto memory = make(kStep, DIFFDNN_API(dnnl_memory_create), from.get(), engine(), source.data());
  execute(make(kReorder, DIFFDNN_API(dnnl_primitive_create), reorder.get()).get(),
          std::to_array<dnnl_exec_arg_t>({{DNNL_ARG_FROM, memory.get()}, {DNNL_ARG_TO, memory_.get()}}));
}

std::vector<std::byte> BoundTensor::snapshot() const {
  const auto bytes = buffer_->bytes();
  if (!sparse_) return {bytes.begin(), bytes.end()};
  std::vector<float> values(element_count(tensor_->dims));
  placement_->unpack(tensor_->type, bytes.data(), values);
  return std::as_bytes(std::span(values)) | std::ranges::to<std::vector>();
}

void BoundTensor::collect(const Data& data) {
  if (!buffer_) return;
  buffer_->check_red_zone();
  if (tensor_->is_written()) {
    placement_->unpack(tensor_->type, buffer_->bytes().data(), data.output(tensor_->arg));
    if (tensor_->compensation != Compensation{}) take_compensation(descriptor_, buffer_->bytes(), data);
    if (padded_ || (has_gaps_ && !sparse_)) check_surroundings();
  } else if (!overwritten_) {
    const std::size_t same =
        sparse_ ? first_difference(before_, snapshot()) : first_difference(before_, buffer_->bytes());
    if (same == before_.size()) return;
    throw Setback{Verdict::fail, Kind::stray_write,
                  fmt::format("write to byte {} of the input {}", same, tensor_->name)};
  }
}

// With the elements cleared, what is left is the padding or the gaps.
void BoundTensor::check_surroundings() {
  const auto bytes = buffer_->bytes();
  placement_->fill(tensor_->type, 0, bytes.data());
  if (padded_) {
    before_.assign(bytes.size(), std::byte{0});
  } else {
    placement_->fill(tensor_->type, 0, before_.data());
  }
  std::size_t same = first_difference(before_, bytes);
  // A negative zero is still a zero.
  const std::size_t width = info(tensor_->type).bits / 8;
  while (padded_ && same < bytes.size() && !is_integer(tensor_->type) && width > 0 &&
         (same + 1) % width == 0 && bytes[same] == std::byte{0x80}) {
    same += 1 + first_difference(std::span(before_).subspan(same + 1), bytes.subspan(same + 1));
  }
  if (same == bytes.size()) return;
  if (padded_)
    throw Setback{Verdict::fail, Kind::dirty_padding,
                  fmt::format("padding at byte {} of {} is not zero", same, tensor_->name)};
  throw Setback{Verdict::fail, Kind::stray_write,
                fmt::format("write to a gap at byte {} of {}", same, tensor_->name)};
}

}  // namespace diffdnn

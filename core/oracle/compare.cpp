#include <fmt/ranges.h>

#include "core/oracle/oracle.hpp"
#include "core/support/simd.hpp"

namespace diffdnn {
namespace {

DIFFDNN_VECTORIZED Dim count_wrong(std::span<const float> values, std::span<const Range> ranges) {
  Dim count = 0;
  for (std::size_t i = 0; i < values.size(); ++i) count += ranges[i].allows(values[i]) ? 0 : 1;
  return count;
}

}  // namespace

std::optional<Mismatch> compare(const Data& data, const Expected& expected) {
  for (const auto& [arg, ranges] : expected) {
    const auto values = data.output(arg);
    const Dim count = count_wrong(values, ranges);
    if (count == 0) continue;
    const Tensor& tensor = *data.plan().find(arg);
    Mismatch mismatch{.tensor = tensor.name, .arg = arg, .dims = tensor.dims, .count = count};
    for (std::size_t i = 0; i < values.size() && mismatch.elements.size() < Mismatch::kMostListed; ++i) {
      if (!ranges[i].allows(values[i])) mismatch.elements.push_back(static_cast<Dim>(i));
    }
    mismatch.got = values[mismatch.elements.front()];
    mismatch.expected = ranges[mismatch.elements.front()];
    return mismatch;
  }
  return std::nullopt;
}

std::string describe(const Mismatch& mismatch) {
  const auto [low, high] = mismatch.expected;
  return fmt::format("{}[{}] is {}, expected {} ({} of {} wrong)", mismatch.tensor,
                     fmt::join(position_of(mismatch.elements.front(), mismatch.dims), ","), mismatch.got,
                     low == high ? fmt::format("{}", low + 0.0F) : fmt::format("{} to {}", low, high),
                     mismatch.count, element_count(mismatch.dims));
}

}  // namespace diffdnn

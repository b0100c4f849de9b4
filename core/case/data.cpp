#include "core/case/data.hpp"

#include <algorithm>

namespace diffdnn {

Data::Data(const Plan& plan, float* storage) : plan_(&plan) {
  const auto take = [&](bool wanted, const Tensor& tensor) {
    const std::span<float> values(storage, wanted ? element_count(tensor.dims) : 0);
    storage += values.size();
    return values;
  };
  entries_.reserve(plan.tensors.size());
  for (const Tensor& tensor : plan.tensors) {
    entries_.push_back({tensor.arg, take(tensor.is_read(), tensor), take(tensor.is_written(), tensor)});
  }
}

std::size_t Data::floats_for(const Plan& plan) {
  std::size_t floats = 0;
  for (const Tensor& tensor : plan.tensors) {
    floats += element_count(tensor.dims) * (tensor.role == Role::updated ? 2 : 1);
  }
  return floats;
}

std::span<float> Data::input(Arg arg) const {
  const auto entry = std::ranges::find(entries_, arg, &Entry::arg);
  return entry == entries_.end() ? std::span<float>{} : entry->input;
}

std::span<float> Data::output(Arg arg) const {
  const auto entry = std::ranges::find(entries_, arg, &Entry::arg);
  return entry == entries_.end() ? std::span<float>{} : entry->output;
}

}  // namespace diffdnn

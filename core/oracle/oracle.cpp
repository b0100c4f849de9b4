#include "core/oracle/oracle.hpp"

#include "core/case/primitive.hpp"
#include "core/oracle/range.hpp"

namespace diffdnn {
namespace {

// Fewer outputs than this say nothing about their own variety.
constexpr std::size_t kFewOutputs = 10;
constexpr int kMostAttempts = 4;

// The share of the outputs that are equal, saturated or unchecked, from a sample.
double dull_share(const Ranges& ranges, DataType type) {
  constexpr std::size_t kSample = 200;
  constexpr std::size_t kPrime = 1000003;
  if (ranges.size() < kFewOutputs)
    return !ranges.empty() && std::ranges::all_of(ranges, &Range::is_unchecked) ? 1 : 0;
  const std::size_t count = std::min(ranges.size(), kSample);
  const auto sample = [&](std::size_t i) { return ranges[count < kSample ? i : i * kPrime % ranges.size()]; };
  // A value that most outputs have survives this vote.
  Range common;
  std::size_t lead = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (sample(i).is_unchecked()) continue;
    if (lead == 0) common = sample(i);
    lead = sample(i) == common ? lead + 1 : lead - 1;
  }
  std::size_t equal = 0;
  std::size_t saturated = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Range range = sample(i);
    equal += range.is_unchecked() || range == common ? 1 : 0;
    saturated += range.high > info(type).lowest && range.low < info(type).highest ? 0 : 1;
  }
  return static_cast<double>(std::max(equal, saturated)) / static_cast<double>(count);
}

bool is_vacuous(const Plan& plan, const Expected& expected) {
  return std::ranges::all_of(expected, [&](const auto& output) {
    return dull_share(output.second, plan.find(output.first)->type) > 0.9;
  });
}

}  // namespace

int run_count(const Case& c, const Plan& plan) {
  constexpr double kCheap = 2000;
  if (c.environment.create_only) return 0;
  Dim outputs = 0;
  for (const Tensor& tensor : plan.tensors) outputs += tensor.is_written() ? element_count(tensor.dims) : 0;
  const int enough =
      outputs == 0 || plan.cost() > kCheap ? 1 : static_cast<int>(std::min<Dim>(32 / outputs, 4));
  return std::max(c.environment.runs, enough);
}

Expected expected_outputs(const Case& c, const Data& data) {
  const auto& tensors = data.plan().tensors;
  if (std::ranges::all_of(tensors, [&](const Tensor& tensor) { return data.output(tensor.arg).empty(); }))
    return {};
  Expected expected = c.primitive->reference(c, data);
  for (auto& [arg, ranges] : expected) store_as(data.plan().find(arg)->type, ranges);
  return expected;
}

Expectation prepare_run(const Case& c, const Data& data, int run) {
  for (int attempt = 0;; ++attempt) {
    fill_inputs(c, data, run, attempt);
    Expected ranges = expected_outputs(c, data);
    const bool vacuous = is_vacuous(data.plan(), ranges);
    if (!vacuous || ranges.empty() || attempt + 1 == kMostAttempts) return {std::move(ranges), vacuous};
  }
}

}  // namespace diffdnn

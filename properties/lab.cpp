#include "properties/lab.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <limits>
#include <ranges>
#include <stdexcept>

#include "core/oracle/oracle.hpp"

namespace diffdnn {
namespace {

void copy_into(std::span<float> to, const std::vector<float>& from, const Tensor& tensor) {
  if (to.size() != from.size()) {
    throw std::invalid_argument(
        fmt::format("{} has {} elements, but the property gave {}", tensor.name, to.size(), from.size()));
  }
  std::ranges::copy(from, to.begin());
}

void write_inputs(const Tensors& inputs, const Data& data) {
  for (const Tensor& tensor : data.plan().tensors) {
    if (tensor.is_read() && inputs.contains(tensor.arg))
      copy_into(data.input(tensor.arg), inputs.at(tensor.arg), tensor);
  }
}

Tensors read_inputs(const Data& data) {
  Tensors inputs;
  for (const Tensor& tensor : data.plan().tensors) {
    if (tensor.is_read()) inputs[tensor.arg].assign_range(data.input(tensor.arg));
  }
  return inputs;
}

Tensors read_outputs(const Data& data) {
  Tensors outputs;
  for (const Tensor& tensor : data.plan().tensors) {
    // The forward pass before a backward one runs only if there is a workspace to fill.
    if (tensor.is_written() && tensor.stage != Stage::forward)
      outputs[tensor.arg].assign_range(data.output(tensor.arg));
  }
  return outputs;
}

struct Judgement {
  Expected ranges;
  std::optional<Mismatch> mismatch;
};

Judgement ask_oracle(const Run& run) {
  std::vector<float> storage(Data::floats_for(run.plan));
  const Data data(run.plan, storage.data());
  write_inputs(run.inputs, data);
  for (const auto& [arg, values] : run.outputs) std::ranges::copy(values, data.output(arg).begin());
  Judgement judgement{.ranges = expected_outputs(run.c, data)};
  judgement.mismatch = compare(data, judgement.ranges);
  return judgement;
}

// Describes the first element that `agree(arg, element, ours, theirs)` rejects.
std::optional<std::string> first_difference(const Run& run, const Tensors& outputs, const auto& agree) {
  for (const auto& [arg, theirs] : outputs) {
    const std::vector<float>& ours = run.outputs.at(arg);
    const Tensor& tensor = *run.plan.find(arg);
    if (ours.size() != theirs.size())
      return fmt::format("{} has {} elements one way and {} the other", tensor.name, ours.size(),
                         theirs.size());
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (agree(arg, i, ours[i], theirs[i])) continue;
      return fmt::format("{}[{}] is {} one way and {} the other", tensor.name,
                         fmt::join(position_of(static_cast<Dim>(i), tensor.dims), ","), ours[i], theirs[i]);
    }
  }
  return std::nullopt;
}

}  // namespace

Tensors leeway_of(const Run& run) {
  const Expected expected = ask_oracle(run).ranges;
  Tensors leeway;
  for (const auto& [arg, values] : run.outputs) {
    std::vector<float>& widths = leeway[arg];
    widths.assign(values.size(), std::numeric_limits<float>::infinity());
    if (!expected.contains(arg)) continue;
    for (auto [width, range] : std::views::zip(widths, expected.at(arg))) {
      if (!range.is_unchecked()) width = range.low == range.high ? 0 : range.high - range.low;
    }
  }
  return leeway;
}

const Run& Lab::run(const Case& c, const Tensors& given) {
  Case once = c;
  once.environment.runs = 1;
  once.environment.concurrent = false;
  return *run_repeatedly(once, given).front();
}

const Run* Lab::try_run(const Case& c, const Tensors& given) {
  try {
    return &run(c, given);
  } catch (const Inapplicable&) {
    return nullptr;
  } catch (const Violation&) {
    return nullptr;
  }
}

std::vector<const Run*> Lab::run_repeatedly(const Case& c, const Tensors& given) {
  if (c.environment.create_only) throw Inapplicable{"the case is only created"};
  const Plan plan = make_plan(c);
  if (auto obstacle = obstacle_to(c, plan)) throw Inapplicable{*obstacle};
  Executor& executor = checker_->executor();
  executor.open(c, plan);
  while (executor.impl() && !c.environment.filter.accepts(*executor.impl())) executor.next();
  if (!executor.impl()) stop(c, executor.interruption().value_or(Check{.reason = "no implementation"}));
  const std::string impl = *executor.impl();

  fill_inputs(c, executor.data(0), 0);
  write_inputs(given, executor.data(0));
  const Tensors inputs = read_inputs(executor.data(0));
  for (int run = 1; run < c.environment.runs; ++run) write_inputs(inputs, executor.data(run));
  if (const Check check = executor.run(c.environment.runs); check.verdict != Verdict::pass) stop(c, check);

  std::vector<const Run*> runs(c.environment.runs);
  for (int run = 0; run < c.environment.runs; ++run)
    runs[run] = &runs_.emplace_back(c, plan, impl, inputs, read_outputs(executor.data(run)));
  return runs;
}

void Lab::expect_same(const Run& run, const Tensors& outputs) const {
  std::optional<Tensors> leeway;
  const auto agree = [&](Arg arg, std::size_t element, float ours, float theirs) {
    if (ours == theirs) return true;
    if (!leeway) leeway = leeway_of(run);
    const float width = leeway->at(arg)[element];
    return std::isinf(width) || std::fabs(ours - theirs) <= width;
  };
  if (auto difference = first_difference(run, outputs, agree)) fail(*difference);
}

void Lab::expect_same_bits(const Run& run, const Tensors& outputs) const {
  const auto agree = [](Arg, std::size_t, float ours, float theirs) {
    return std::bit_cast<std::uint32_t>(ours) == std::bit_cast<std::uint32_t>(theirs);
  };
  if (auto difference = first_difference(run, outputs, agree)) fail(*difference);
}

void Lab::expect_reference(const Case& c) {
  const Result result = checker_->check(c);
  if (result.verdict == Verdict::pass) return;
  if (result.verdict != Verdict::fail) throw Inapplicable{result.reason};
  std::vector<Blame> blames;
  for (const Check& check : result.checks) {
    if (check.verdict == Verdict::fail) blames.emplace_back(c, check.impl, check.reason);
  }
  throw violation("an implementation differs from the reference", std::move(blames));
}

void Lab::fail(std::string reason) const {
  std::vector<Blame> blames;
  for (const Run& run : runs_) {
    const auto mismatch = ask_oracle(run).mismatch;
    blames.emplace_back(run.c, run.impl, mismatch ? describe(*mismatch) : "");
  }
  const auto is_clean = [](const Blame& blame) { return blame.fault.empty(); };
  if (!std::ranges::all_of(blames, is_clean)) std::erase_if(blames, is_clean);
  throw violation(std::move(reason), std::move(blames));
}

void Lab::stop(const Case& c, const Check& check) const {
  if (check.verdict != Verdict::fail) throw Inapplicable{check.reason};
  throw violation(check.reason, {{c, check.impl, check.reason}});
}

Violation Lab::violation(std::string reason, std::vector<Blame> blames) const {
  Violation result{std::move(reason), std::move(blames)};
  for (const Run& run : runs_) result.ran.emplace_back(run.c, run.impl);
  return result;
}

}  // namespace diffdnn

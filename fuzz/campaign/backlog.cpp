#include "fuzz/campaign/backlog.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/batch/line.hpp"

namespace diffdnn {
namespace {

// Roughly what an examination takes, in runs of its case. So large cases wait for small ones.
constexpr double kTriageCost = 100;
constexpr std::size_t kQueueLength = 12;
constexpr std::size_t kExplainedQueueLength = 3;
// A queue of explained failures starts as if it had already had this much triage.
constexpr double kExplainedHandicap = 1;

}  // namespace

Backlog::Queue& Backlog::queue_of(const Failure& failure) {
  if (failure.explained_by)
    return queues_.try_emplace(std::to_string(*failure.explained_by), Queue{{}, kExplainedHandicap})
        .first->second;
  return queues_[fmt::format("{} {} {} {}", failure.failing.primitive->name, failure.failing.is_forward(),
                             families_of(failure.check.impl), static_cast<int>(failure.check.kind))];
}

std::optional<Failure> Backlog::add(Failure failure) {
  auto& failures = queue_of(failure).failures;
  const auto place =
      std::ranges::upper_bound(failures, failure.cpu_seconds, std::greater{}, &Failure::cpu_seconds);
  const std::size_t room = failure.explained_by ? kExplainedQueueLength : kQueueLength;
  failures.insert(place, std::move(failure));
  if (failures.size() <= room) return std::nullopt;
  Failure dropped = std::move(failures.front());
  failures.erase(failures.begin());
  return dropped;
}

std::optional<Failure> Backlog::take() {
  const auto precedence = [](const Queue& queue) {
    return queue.seconds + (kTriageCost * queue.failures.back().cpu_seconds);
  };
  Queue* first = nullptr;
  for (Queue& queue : std::views::values(queues_))
    if (!queue.failures.empty() && (!first || precedence(queue) < precedence(*first))) first = &queue;
  if (!first) return std::nullopt;
  Failure failure = std::move(first->failures.back());
  first->failures.pop_back();
  return failure;
}

void Backlog::charge(const Failure& failure, double seconds) { queue_of(failure).seconds += seconds; }

std::vector<std::size_t> Backlog::remove_explained(const Findings& findings) {
  std::vector<std::size_t> explanations;
  for (Queue& queue : std::views::values(queues_)) {
    std::erase_if(queue.failures, [&](const Failure& failure) {
      const auto index =
          failure.explained_by ? std::nullopt : findings.match(failure.failing, failure.check.impl);
      if (index) explanations.push_back(*index);
      return index.has_value();
    });
  }
  return explanations;
}

bool Backlog::has_unseen() const {
  return std::ranges::any_of(std::views::values(queues_), [](const Queue& queue) {
    return queue.seconds == 0 && !queue.failures.empty();
  });
}

std::vector<std::string> Backlog::waiting_lines() const {
  std::vector<std::string> lines;
  for (const Queue& queue : std::views::values(queues_))
    if (!queue.failures.empty() && !queue.failures.back().explained_by)
      lines.push_back(print_line(queue.failures.back().failing));
  return lines;
}

}  // namespace diffdnn

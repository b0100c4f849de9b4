#include "fuzz/campaign/scheduler.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/batch/line.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// Space::large_share for each alternative of size. A large case costs as much as a hundred others, so those
// that may be large get a share of the time, not of the cases.
constexpr auto kLargeShares = std::to_array<double>({0, 0.1});

// Bugs also hide in code that has already run, so nothing starves for want of new blocks. An aimed campaign
// has no use for drivers and ISAs that never reach its kernel.
double floor_for(const Scope& scope) { return scope.aim.empty() ? 0.25 : 0.005; }

std::vector<double> driver_weights(const Space& space) {
  return space.primitives | std::views::transform(&Primitive::weight) | std::ranges::to<std::vector>();
}

// The first entry, the native ISA or one thread, is what most users run.
std::vector<double> favouring_first(std::size_t count) {
  std::vector<double> weights(count, 1);
  weights.front() = 3;
  return weights;
}

template <class T>
std::size_t index_in(const std::vector<T>& values, T value) {
  return std::ranges::find(values, value) - values.begin();
}

}  // namespace

Scheduler::Scheduler(const Scope& scope, std::uint64_t seed)
    : scope_(&scope),
      random_(seed),
      origins_({3, 0.4, 0.2, 1.2}, floor_for(scope)),
      sizes_({7, 1}, floor_for(scope)),
      drivers_(driver_weights(scope.space), floor_for(scope)),
      threads_(favouring_first(scope.space.threads.size()), floor_for(scope)) {}

Case Scheduler::draw(Space space) {
  if (!scope_->around.empty()) return mutate(random_.pick(scope_->around), space, random_);
  // Drawing is far cheaper than checking, so draw a few, and take a promising one on a promising ISA.
  constexpr int kCandidates = 3;
  space.threads = {space.threads[threads_.choose(random_)]};
  const std::vector<double> isa_weights = favouring_first(space.isas.size());
  std::vector<Case> candidates;
  std::vector<double> odds;
  for (int count = 0; count < kCandidates; ++count) {
    space.primitives = {scope_->space.primitives[drivers_.choose(random_)]};
    const auto likeness = Forecast::likeness_of(candidates.emplace_back(draw_case(space, random_)));
    for (const auto [isa, weight] : std::views::zip(space.isas, isa_weights))
      odds.push_back(weight * std::pow(forecast_.promise(likeness, isa), 3));
  }
  const std::size_t index = random_.weighted(odds);
  Case c = std::move(candidates[index / space.isas.size()]);
  c.environment.isa = space.isas[index % space.isas.size()];
  return c;
}

// libFuzzer offers parents without regard to their worth, so they are weighted by refusing some.
Scheduler::Parent* Scheduler::accept(std::string_view line) {
  constexpr double kAverageOdds = 0.15;
  constexpr double kLeastOdds = 0.005;
  const auto found = parents_.find(stable_hash(line));
  if (found == parents_.end()) return nullptr;
  Parent& parent = found->second;
  const double thrift = std::min(2.0, overall_.seconds_per_case() / parent.seconds_per_check);
  const double odds = kAverageOdds * parent.yield.relative() * parent.impl_yield->relative() * thrift;
  return random_.chance(std::max(odds, kLeastOdds)) ? &parent : nullptr;
}

std::optional<Case> Scheduler::next(std::string_view parent, std::optional<std::string_view> other) {
  if (!origin_) origin_ = parents_.empty() ? Origin::draw : static_cast<Origin>(origins_.choose(random_));
  parent_ = nullptr;
  if (!scope_->guided && scope_->around.empty()) return draw_case(scope_->space, random_);
  if (origin_ == Origin::crossover && !(other && parents_.contains(stable_hash(*other)))) return std::nullopt;
  if (origin_ != Origin::draw) {
    parent_ = accept(parent);
    if (!parent_) return std::nullopt;
  }
  size_ = sizes_.choose(random_);
  Space space = scope_->space;
  space.large_share = kLargeShares[size_];
  if (origin_ == Origin::draw) return draw(std::move(space));
  if (origin_ == Origin::mutation) return mutate(parse_line(parent), space, random_);
  if (origin_ == Origin::steering) return steering_.turn(parse_line(parent), space, random_);
  return crossover(parse_line(parent), parse_line(*other), space, random_);
}

void Scheduler::learn(const Case& c, double gain, double checks, double seconds) {
  forecast_.learn(c, gain, checks, seconds);
  const Payoff payoff{gain, seconds, overall_.gain_per_second() * seconds};
  overall_.credit(payoff);
  origins_.credit(static_cast<std::size_t>(*origin_), payoff);
  origin_.reset();
  steering_.learn(payoff);
  sizes_.credit(size_, payoff);
  if (parent_) {
    parent_->yield.credit(payoff);
    parent_->impl_yield->credit(payoff);
    return;
  }
  drivers_.credit(index_in(scope_->space.primitives, c.primitive), payoff);
  threads_.credit(index_in(scope_->space.threads, c.environment.threads), payoff);
}

void Scheduler::admit(std::string_view line, const std::string& impl, double gain, double checks,
                      double seconds) {
  constexpr double kShortest = 1e-5;
  // A refused case still has children that are not.
  constexpr double kFewestChecks = 0.1;
  parents_.try_emplace(stable_hash(line), Yield(gain), &impls_[impl],
                       std::max(seconds, kShortest) / std::max(checks, kFewestChecks));
}

}  // namespace diffdnn

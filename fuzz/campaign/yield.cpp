#include "fuzz/campaign/yield.hpp"

namespace diffdnn {
namespace {

// Enough gains for an estimate within about a fifth, given that one case often brings ten.
constexpr double kMemory = 400;

}  // namespace

void Yield::credit(const Payoff& payoff) {
  gain_ += payoff.gain;
  expected_ += payoff.expected;
  seconds_ += payoff.seconds;
  ++cases_;
  if (gain_ + expected_ < 2 * kMemory) return;
  for (double* sum : {&gain_, &expected_, &seconds_, &cases_}) *sum /= 2;
}

double Yield::relative() const { return (gain_ + kPrior) / (expected_ + kPrior); }

std::size_t Bandit::choose(Random& random) const {
  std::vector<double> odds = weights_;
  for (std::size_t i = 0; i < odds.size(); ++i)
    odds[i] *= (floor_ + yields_[i].relative()) / yields_[i].seconds_per_case();
  return random.weighted(odds);
}

void Bandit::credit(std::size_t index, const Payoff& payoff) {
  if (index < yields_.size()) yields_[index].credit(payoff);
}

}  // namespace diffdnn

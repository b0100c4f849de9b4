// How well each way of making cases repays its CPU time.
#pragma once

#include <vector>

#include "core/support/random.hpp"

namespace diffdnn {

// What one case brought.
struct Payoff {
  double gain = 0;
  double seconds = 0;
  // The gain of an average case in that time.
  double expected = 0;
};

// Gains grow rarer as a campaign goes on, so a yield forgets by gains expected, not by the clock.
class Yield {
 public:
  explicit Yield(double head_start = 0) : gain_(head_start) {}

  void credit(const Payoff& payoff);
  // Gain per second against the campaign's average; 1 while little is known.
  double relative() const;
  double gain_per_second() const { return (gain_ + kPrior) / seconds_; }
  double seconds_per_case() const { return seconds_ / cases_; }

 private:
  // The evidence, in gains, that it takes to move an estimate halfway.
  static constexpr double kPrior = 8;

  double gain_;
  double expected_ = 0;
  // As if a few cases of a millisecond had run.
  double seconds_ = 0.01;
  double cases_ = 10;
};

// Alternatives that share CPU time in proportion to their weight and their yield.
class Bandit {
 public:
  // `floor` is the relative yield that even a barren alternative is granted.
  Bandit(std::vector<double> weights, double floor)
      : weights_(std::move(weights)), yields_(weights_.size()), floor_(floor) {}

  std::size_t choose(Random& random) const;
  // An index past the end is no alternative's, and is ignored.
  void credit(std::size_t index, const Payoff& payoff);

 private:
  std::vector<double> weights_;
  std::vector<Yield> yields_;
  double floor_;
};

}  // namespace diffdnn

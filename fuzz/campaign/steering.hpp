// Mutation that learns which knobs are worth turning.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/generate/generate.hpp"
#include "fuzz/campaign/yield.hpp"

namespace diffdnn {

// The generator draws a knob's usual values far more often than the rest, so what a campaign has yet to reach
// lies mostly behind the rest. Here all values are equally likely.
class Steering {
 public:
  // A valid case inside the space, a few knobs away from `c`.
  Case turn(Case c, const Space& space, Random& random);
  // Credits the knobs of the last turn.
  void learn(const Payoff& payoff);

 private:
  void turn_one(Case& c, const Space& space, Random& random);

  // By name, so that drivers share what they learn about attributes.
  std::map<std::string, Yield> yields_;
  std::vector<Yield*> turned_;
};

}  // namespace diffdnn

#include "fuzz/campaign/steering.hpp"

#include "core/case/repair.hpp"

namespace diffdnn {
namespace {

// In knobs. Most kernels are compiled once for each ISA, so a case that was new on one is new on the next.
constexpr double kIsaWeight = 8;

Dim other_value(const Case& c, const Knob& knob, Random& random) {
  if (!knob.values) return knob.draw(c, random);
  std::vector<Dim> values = knob.values(c);
  std::erase(values, knob.get(c));
  return values.empty() ? knob.get(c) : random.pick(values);
}

}  // namespace

void Steering::turn_one(Case& c, const Space& space, Random& random) {
  const auto knobs = knobs_of(c);
  std::vector<Yield*> yields;
  std::vector<double> odds;
  const auto offer = [&](const std::string& name, double weight) {
    yields.push_back(&yields_[name]);
    odds.push_back(weight * yields.back()->relative() * yields.back()->relative());
  };
  for (const Knob* knob : knobs) offer(knob->name, knob->chance > 0 ? 1 : 0);
  offer("ISA cap", space.isas.size() > 1 ? kIsaWeight : 0);

  const std::size_t index = random.weighted(odds);
  turned_.push_back(yields[index]);
  if (index == knobs.size()) {
    c.environment.isa = random.pick(space.isas);
  } else {
    const Dim value = other_value(c, *knobs[index], random);
    c = with_knob(std::move(c), *knobs[index], value);
  }
}

Case Steering::turn(Case c, const Space& space, Random& random) {
  c.unchecked_options.clear();
  repair(c);
  for (int count = random.pick({1, 2, 3, 4}); count > 0; --count) turn_one(c, space, random);
  return mutate(c, space, random);
}

void Steering::learn(const Payoff& payoff) {
  for (Yield* yield : turned_) yield->credit(payoff);
  turned_.clear();
}

}  // namespace diffdnn

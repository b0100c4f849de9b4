#include "core/case/knob.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "core/case/primitive.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

std::vector<Dim> counting(Dim least, std::size_t count) {
  std::vector<Dim> values(count);
  std::ranges::iota(values, least);
  return values;
}

Dim draw_size(Random& random, Dim least, Dim typical, Dim largest) {
  const Dim most = random.chance(0.08) ? largest : typical;
  const double choice = random.unit();
  if (choice < 0.2) return std::min(most, least + random.between(0, 2));
  // Uniform in the logarithm, so that each power of two gets its share.
  const auto size =
      least - 1 + static_cast<Dim>(std::pow(static_cast<double>(most - least + 2), std::sqrt(random.unit())));
  if (choice < 0.55 || size < 4) return size;
  const Dim block =
      std::min<Dim>(random.pick({4, 8, 16, 16, 32, 64, 256}), std::bit_floor<std::uint64_t>(size));
  return std::max(least, (size / block * block) + random.pick({0, 0, 0, 0, 1, -1}));
}

}  // namespace

Knob Knob::when(Condition condition) && {
  if (applies) {
    condition = [first = std::move(condition), second = applies](const Case& c) {
      return first(c) && second(c);
    };
  }
  applies = std::move(condition);
  return std::move(*this);
}

Knob Knob::sometimes(double share) && {
  chance = share;
  return std::move(*this);
}

Knob Knob::labelled(std::function<std::string(Dim)> labeller) && {
  label = std::move(labeller);
  return std::move(*this);
}

Knob index_knob(std::string name, Field<Dim> field, std::vector<double> weights) {
  const std::size_t count = weights.size();
  return {.name = std::move(name),
          .get = std::move(field.get),
          .set = std::move(field.set),
          .draw = [weights = std::move(weights)](const Case&, Random& random) -> Dim {
            return random.weighted(weights);
          },
          .values = [count](const Case&) { return counting(0, count); }};
}

Knob flag_knob(std::string name, const Field<bool>& field, double share) {
  return choice_knob<bool>(std::move(name), field, {{false, 1 - share}, {true, share}})
      .labelled([](Dim value) { return value != 0 ? "yes" : "no"; });
}

Knob direction_knob(const std::vector<Choice<Direction>>& choices) {
  return choice_knob<Direction>("direction", DIFFDNN_FIELD(direction), choices);
}

Knob algorithm_knob(const std::vector<Choice<Algorithm>>& choices) {
  return choice_knob<Algorithm>("algorithm", DIFFDNN_FIELD(algorithm), choices);
}

Knob structure_knob(std::string name, Field<Dim> field, Dim least, std::vector<double> weights) {
  Knob knob = index_knob(std::move(name), std::move(field), std::move(weights));
  knob.kind = KnobKind::structure;
  knob.simplest = least;
  knob.draw = [draw = knob.draw, least](const Case& c, Random& random) { return least + draw(c, random); };
  knob.values = [values = knob.values, least](const Case& c) { return counting(least, values(c).size()); };
  return knob;
}

Knob size_knob(std::string name, Field<Dim> field, Dim least, Dim typical, Dim largest) {
  return {.name = std::move(name),
          .kind = KnobKind::size,
          .simplest = least,
          .get = std::move(field.get),
          .set = std::move(field.set),
          .draw = [=](const Case&, Random& random) { return draw_size(random, least, typical, largest); }};
}

Knob mask_knob(std::string name, const Field<Mask>& field, std::function<Mask(const Case&)> allowed) {
  return {.name = std::move(name),
          .get = field.get,
          .set = [set = field.set](Case& c, Dim value) { set(c, static_cast<Mask>(value)); },
          .draw = [allowed](const Case& c, Random& random) -> Dim {
            const Mask all = allowed(c);
            const Mask last = std::bit_floor(all);
            const auto some = static_cast<Mask>(random.next());
            return all & random.pick({Mask{0}, all, all, Mask{2}, Mask{2}, last, last | 1, ~Mask{2}, ~Mask{1},
                                      some, some, some});
          },
          .values =
              [allowed = std::move(allowed)](const Case& c) {
                constexpr std::size_t kMost = 64;
                const Mask all = allowed(c);
                std::vector<Dim> subsets{0};
                // Counts upward through the subsets of `all`.
                for (Mask subset = 0; subset != all && subsets.size() < kMost;) {
                  subset = (subset - all) & all;
                  subsets.push_back(subset);
                }
                return subsets;
              }};
}

Knob type_knob(const std::string& name, std::size_t operand, const std::vector<Choice<DataType>>& choices) {
  return choice_knob<DataType>(name + " type", DIFFDNN_FIELD(operands[operand].type), choices)
      .when([=](const Case& c) { return operand < c.operands.size(); });
}

Knob types_knob(std::string name, const std::vector<Choice<Types>>& choices) {
  const std::size_t count = choices.front().value.size();
  const auto get = [count](const Case& c) {
    Types types(count);
    for (std::size_t i = 0; i < count; ++i) types[i] = c.operands[i].type;
    return types;
  };
  const auto set = [](Case& c, const Types& types) {
    for (std::size_t i = 0; i < types.size(); ++i) c.operands[i].type = types[i];
  };
  return choice_knob<Types>(std::move(name), {get, set}, choices);
}

}  // namespace diffdnn

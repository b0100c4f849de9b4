#include "core/shrink/candidates.hpp"

#include <bit>
#include <ranges>

#include "core/batch/line.hpp"
#include "core/case/repair.hpp"

namespace diffdnn {
namespace {

// Compared member by member.
struct Complexity {
  // The primitives that others are built on have the greater weights.
  double primitive = 0;
  Dim structure = 0;
  Dim choices_made = 0;
  Dim sizes = 0;
  // The last knob first, so that what a case needs settles in the earliest knobs that can hold it.
  std::vector<Dim> values;

  auto operator<=>(const Complexity&) const = default;
};

Complexity complexity_of(const Case& c) {
  Complexity complexity{.primitive = -c.primitive->weight};
  const auto knobs = knobs_of(c);
  for (const Knob* knob : std::views::reverse(knobs)) {
    const Dim distance = std::abs(knob->get(c) - knob->simplest);
    if (knob->kind == KnobKind::structure) complexity.structure += distance;
    if (knob->kind == KnobKind::choice) complexity.choices_made += distance != 0 ? 1 : 0;
    if (knob->kind == KnobKind::size) complexity.sizes += distance;
    complexity.values.push_back(distance);
  }
  return complexity;
}

// Dropping a dim can leave a layout that no user has, and that oneDNN's API cannot name.
bool has_odd_blocks(const Case& c) {
  return std::ranges::any_of(c.operands, [](const Operand& operand) {
    return operand.layout.is_blocked() && !is_common_tag(operand.layout.tag);
  });
}

// Collects the steps from one case.
class Steps {
 public:
  explicit Steps(const Case& from) : from_(&from), complexity_(complexity_of(from)) {}

  void add(Case to) {
    repair(to);
    if (has_odd_blocks(to) && !has_odd_blocks(*from_)) return;
    if (to != *from_ && !std::ranges::contains(steps_, to) && complexity_of(to) < complexity_)
      steps_.push_back(std::move(to));
  }
  void add(const Knob& first, Dim first_value, const Knob& second, Dim second_value) {
    Case to = *from_;
    first.set(to, first_value);
    if (!second.applies_to(to)) return;
    second.set(to, second_value);
    add(std::move(to));
  }
  template <class Holds>
  void add_with_simplest(Holds holds) {
    Case to = *from_;
    for (const Knob& knob : all_knobs(*to.primitive)) {
      if (knob.applies_to(to) && holds(knob)) knob.set(to, knob.simplest);
    }
    add(std::move(to));
  }
  std::vector<Case> take() { return std::move(steps_); }

 private:
  const Case* from_;
  Complexity complexity_;
  std::vector<Case> steps_;
};

// Ascending: the least few, the edges of blocks, the same tail on fewer blocks, and then a bisection.
std::vector<Dim> smaller_sizes(Dim size, Dim simplest) {
  std::vector<Dim> sizes{simplest, simplest + 1, simplest + 2};
  for (Dim block = 4; block < size; block *= size > 256 ? 4 : 2)
    sizes.append_range(std::array{block, block + 1});
  for (const Dim block : {16, 64})
    sizes.append_range(std::array{size % block, block + (size % block), size - block});
  for (Dim step = size / 2; step > 0; step /= size > 4096 ? 16 : 2) sizes.push_back(size - step);
  sizes.append_range(std::array{size - 2, size - 1});
  std::erase_if(sizes, [&](Dim other) { return other < simplest || (other >= size && other != simplest); });
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  return sizes;
}

}  // namespace

bool is_simpler(const Case& a, const Case& b) {
  const auto order = complexity_of(a) <=> complexity_of(b);
  return order == 0 ? print_line(a) < print_line(b) : order < 0;
}

std::vector<Case> structure_steps(const Case& c) {
  Steps steps(c);
  const auto& post_ops = c.attributes.post_ops;
  Case bare = c;
  bare.attributes = {};
  steps.add(bare);
  bare.attributes.post_ops = post_ops;
  steps.add(bare);
  for (std::ptrdiff_t index = 0; index < std::ssize(post_ops); ++index) {
    Case fewer = c;
    fewer.attributes.post_ops.erase(fewer.attributes.post_ops.begin() + index);
    steps.add(std::move(fewer));
  }
  for (std::size_t index = 1; index < post_ops.size(); ++index) {
    Case swapped = c;
    std::swap(swapped.attributes.post_ops[index - 1], swapped.attributes.post_ops[index]);
    steps.add(std::move(swapped));
  }
  steps.add_with_simplest([](const Knob& knob) { return knob.kind == KnobKind::size; });
  for (Case& form : c.primitive->smaller_forms(c)) steps.add(std::move(form));
  for (const std::string_view group : {" tag", " type"}) {
    steps.add_with_simplest([&](const Knob& knob) { return knob.name.ends_with(group); });
  }
  if (auto basic = c.primitive->basic_form(c)) steps.add(std::move(*basic));
  return steps.take();
}

std::vector<Case> knob_steps(const Case& c, const Knob& knob) {
  if (!knob.applies_to(c) || knob.get(c) == knob.simplest) return {};
  const Dim value = knob.get(c);
  Steps steps(c);
  for (const Dim smaller :
       knob.kind == KnobKind::size ? smaller_sizes(value, knob.simplest) : knob.values(c)) {
    if (smaller >= value && smaller != knob.simplest) break;
    Case to = c;
    knob.set(to, smaller);
    steps.add(std::move(to));
  }
  return steps.take();
}

std::vector<Case> pair_steps(const Case& c) {
  // Other values of a choice, tried to free another knob.
  constexpr std::size_t kMostExchanges = 3;
  Steps steps(c);
  const auto knobs = knobs_of(c);
  for (const Knob* first : knobs) {
    const Dim value = first->get(c);
    if (value <= first->simplest) continue;
    for (const Knob* second : knobs) {
      if (second == first) continue;
      const Dim other = second->get(c);
      const bool sizes = first->kind == KnobKind::size && second->kind == KnobKind::size;
      if (other > second->simplest && first < second) {
        steps.add(*first, first->simplest, *second, second->simplest);
        if (first->kind == second->kind) steps.add(*first, value - 1, *second, other - 1);
        if (sizes)
          steps.add(*first, std::max(value / 2, first->simplest), *second,
                    std::max(other / 2, second->simplest));
      }
      if (sizes && first->simplest == second->simplest && !second->name.contains(" gap ")) {
        steps.add(*first, first->simplest, *second, other + value - first->simplest);
        if (value > first->simplest + 2) steps.add(*first, first->simplest, *second, other + 1);
      }
      if (first->kind != KnobKind::size && second->kind == KnobKind::choice && other > second->simplest) {
        for (const Dim exchanged :
             second->values(c) | std::views::drop(1) | std::views::take(kMostExchanges)) {
          steps.add(*first, first->kind == KnobKind::choice ? first->simplest : value - 1, *second,
                    exchanged);
        }
      }
    }
  }
  return steps.take();
}

std::vector<Case> simpler_cases(const Case& c) {
  std::vector<Case> cases = structure_steps(c);
  for (const Knob* knob : knobs_of(c)) cases.append_range(knob_steps(c, *knob));
  cases.append_range(pair_steps(c));
  return cases;
}

}  // namespace diffdnn

#include <deque>

#include "core/case/repair.hpp"
#include "properties/onednn/suite.hpp"

namespace diffdnn {
namespace {

// Each case here runs some dozens of others.
bool is_small(const Case& c) { return make_plan(c).cost() < 1e5; }

Case with_cache(Case c, bool on) {
  c.environment.cached = on;
  return c;
}

// For each knob that the library can see, the case with its next value.
std::vector<Case> neighbours_of(const Case& c) {
  std::vector<Case> neighbours;
  for (const Knob* knob : knobs_of(c)) {
    Dim value = knob->get(c) + 1;
    if (const auto values = knob->values ? knob->values(c) : Dims{}; !values.empty()) {
      const auto next = std::ranges::lower_bound(values, value);
      value = next == values.end() ? values.front() : *next;
    }
    Case neighbour = with_knob(c, *knob, value);
    const int threads = neighbour.environment.threads;
    neighbour.environment = c.environment;
    neighbour.environment.threads = threads;
    if (neighbour != c && is_small(neighbour) && !std::ranges::contains(neighbours, neighbour))
      neighbours.push_back(std::move(neighbour));
  }
  return neighbours;
}

void cache_keeps_neighbours_apart(Lab& lab, const Case& c) {
  // Turning the cache off empties it, so every run without it comes first.
  lab.restart();
  std::deque<Lab> labs;
  std::vector<std::pair<Lab*, const Run*>> uncached;
  for (const Case& neighbour : neighbours_of(c)) {
    Lab& own = labs.emplace_back(lab.another());
    if (const Run* run = own.try_run(with_cache(neighbour, false))) uncached.emplace_back(&own, run);
  }
  lab.run(with_cache(c, true));
  for (const auto& [own, run] : uncached) {
    const Run& cached = own->run(with_cache(run->c, true), run->inputs);
    // Two tags that spell one layout rightly share an entry, though each may dispatch its own kernel.
    if (cached.impl == run->impl) {
      own->expect_same_bits(cached, run->outputs);
    } else {
      own->expect_same(cached, run->outputs);
    }
  }
}

void same_bits_twice(Lab& lab, Case c) {
  c.environment.runs = 2;
  c.environment.concurrent = false;
  const auto runs = lab.run_repeatedly(c);
  lab.expect_same_bits(*runs[1], runs[0]->outputs);
}

void same_bits_from_several_threads(Lab& lab, Case c) {
  c.attributes.user_scratchpad = true;
  const Run& alone = lab.run(c);
  c.environment.runs = 3;
  c.environment.concurrent = true;
  for (const Run* run : lab.run_repeatedly(c, alone.inputs)) lab.expect_same_bits(*run, alone.outputs);
}

}  // namespace

Properties reuse_properties() {
  return {{.name = "Reuse.cache_keeps_neighbours_apart",
           .applies = is_small,
           .check = cache_keeps_neighbours_apart},
          {.name = "Reuse.same_bits_twice", .check = same_bits_twice},
          {.name = "Reuse.same_bits_from_several_threads", .check = same_bits_from_several_threads}};
}

}  // namespace diffdnn

#include "core/generate/generate.hpp"

#include <cmath>

#include "core/batch/settings.hpp"
#include "core/case/repair.hpp"
#include "core/oracle/oracle.hpp"

namespace diffdnn {
namespace {

// What a case may cost, in elements; a multiply-add counts as a fraction of one.
constexpr double kSmall = 2e4;
constexpr double kMedium = 1.5e5;
constexpr double kLarge = 4e6;
constexpr double kWorkPerElement = 24;
constexpr int kMostTries = 50;

double cost_of(const Plan& plan) { return plan.elements() + (plan.work / kWorkPerElement); }

std::vector<const Knob*> sizes_of(const Case& c) {
  std::vector<const Knob*> sizes;
  for (const Knob& knob : c.primitive->knobs) {
    if (knob.kind == KnobKind::size && knob.simplest > 0 && knob.applies_to(c)) sizes.push_back(&knob);
  }
  return sizes;
}

// Cuts sizes until the case costs at most `budget`. One size is spared as long as possible, since a kernel's
// thresholds mostly concern one dim at a time.
bool fit(Case& c, double budget, Random& random) {
  const auto sizes = sizes_of(c);
  const Knob* spared = sizes.empty() ? nullptr : random.pick(sizes);
  for (int step = 0; step < kMostTries; ++step) {
    const Plan plan = make_plan(c);
    const double excess = c.environment.create_only ? 0 : cost_of(plan) / budget;
    if (excess <= 1) return !obstacle_to(c, plan);
    std::vector<double> weights;
    for (const Knob* size : sizes) {
      const double spare = size->applies_to(c) ? std::log2(std::max<Dim>(size->get(c), 1)) : 0;
      weights.push_back(size == spared ? spare / 30 : spare);
    }
    if (sizes.empty()) break;
    const Knob& knob = *sizes[random.weighted(weights)];
    if (!knob.applies_to(c)) continue;
    const Dim size = knob.get(c);
    auto cut = static_cast<Dim>(static_cast<double>(size) / std::clamp(excess, 2.0, 8.0 + (excess / 1e3)));
    // Keeps the tail, so that whole blocks stay whole.
    if (cut >= 16) cut = (cut / 16 * 16) + (size % 16);
    c = with_knob(std::move(c), knob, std::max(cut, knob.simplest));
  }
  return false;
}

void enlarge(Case& c, Random& random) {
  const auto sizes = sizes_of(c);
  for (int count = 0; count < 3 && !sizes.empty(); ++count) {
    // Sizes that are large already are the ones meant to be: channels rather than strides.
    std::vector<double> weights;
    weights.reserve(sizes.size());
    for (const Knob* size : sizes)
      weights.push_back(std::log2(std::max<Dim>(size->draw(c, random), 1)) + 0.01);
    const Knob& knob = *sizes[random.weighted(weights)];
    knob.set(c, std::min<Dim>((knob.get(c) << random.between(2, 6)) + random.pick({0, 0, 1, 7}), 1 << 17));
  }
}

// A size of zero, or one so large that the primitive can only be created.
void make_extreme(Case& c, Random& random) {
  const auto sizes = sizes_of(c);
  if (sizes.empty()) return;
  if (random.chance(0.4)) {
    sizes.front()->set(c, 0);
    return;
  }
  c.environment.create_only = true;
  // Only the outer sizes: a kernel's code may rightly grow with the others, a window's for one.
  const Knob& knob = *sizes[random.below(std::min<std::size_t>(sizes.size(), 3))];
  knob.set(c, std::min<Dim>((Dim{1} << random.between(20, 31)) + random.pick({-1, 0, 0, 1}), INT32_MAX));
}

// oneDNN has no bf16 below AVX-512, so such a case had better move to another of the space's caps.
void suit_isa(const Space& space, Case& c, Random& random) {
  constexpr std::array kWithoutBf16{Isa::sse41, Isa::avx, Isa::avx2, Isa::avx2_vnni};
  if (!std::ranges::contains(c.operands, DataType::bf16, &Operand::type)) return;
  for (int tries = 0; tries < 5 && std::ranges::contains(kWithoutBf16, c.environment.isa); ++tries) {
    c.environment.isa = random.pick(space.isas);
  }
}

void enter(const Space& space, Case& c, Random& random) {
  Environment& environment = c.environment;
  if (!std::ranges::contains(space.isas, environment.isa)) environment.isa = random.pick(space.isas);
  if (!std::ranges::contains(space.threads, environment.threads))
    environment.threads = random.pick(space.threads);
  if (environment.data == DataMode::special && !space.special_values) environment.data = DataMode::wide;
  suit_isa(space, c, random);
  environment.filter = {};
  environment.cached = false;
}

void redraw(Case& c, const Knob& knob, Random& random) {
  if (knob.applies_to(c) && knob.chance > 0 && random.chance(knob.chance)) knob.set(c, knob.draw(c, random));
}

// Sets one knob, and draws those that it brings into play.
void turn(Case& c, const Knob& knob, Dim value, Random& random) {
  const auto before = knobs_of(c);
  c = with_knob(std::move(c), knob, value);
  for (const Knob& other : all_knobs(*c.primitive)) {
    if (&other > &knob && other.applies_to(c) && !std::ranges::binary_search(before, &other))
      redraw(c, other, random);
  }
  repair(c);
}

void mutate_once(Case& c, const Space& space, Random& random) {
  if (random.chance(0.1)) c.environment.isa = random.pick(space.isas);
  if (random.chance(0.1)) c.environment.threads = random.pick(space.threads);
  const auto knobs = knobs_of(c);
  for (int tries = 0; tries < kMostTries; ++tries) {
    const Knob& knob = *random.pick(knobs);
    if (knob.chance == 0) continue;
    const Dim old = knob.get(c);
    Dim value = knob.draw(c, random);
    if (knob.kind == KnobKind::size && knob.simplest > 0 && random.chance(0.4)) {
      value =
          std::max(knob.simplest,
                   random.pick<Dim>({old + 1, old - 1, old * 2, old / 2, old + 16, (old + 15) / 16 * 16}));
    }
    if (value != old) return turn(c, knob, value, random);
  }
}

bool is_inside(const Space& space, const Case& c) {
  return space.primitives.empty() || std::ranges::contains(space.primitives, c.primitive);
}

// Applies `change` until it gives a checkable case. A large case stays large only as often as one is drawn.
template <class Change>
Case vary(const Case& c, const Space& space, Random& random, Change change) {
  constexpr int kTries = 4;
  for (int tries = 0; tries < kTries && is_inside(space, c); ++tries) {
    Case varied = c;
    varied.unchecked_options.clear();
    varied.environment.create_only = false;
    repair(varied);
    change(varied);
    enter(space, varied, random);
    repair(varied);
    if (fit(varied, random.chance(space.large_share * 4) ? kLarge : kSmall * 2, random)) return varied;
  }
  return draw_case(space, random);
}

}  // namespace

Case draw_case(const Space& space, Random& random) {
  static std::map<const Primitive*, Case> starts;
  const auto choices = space.primitives.empty() ? primitives() : std::span(space.primitives);
  std::vector<double> weights;
  for (const Primitive* primitive : choices) weights.push_back(primitive->weight);
  const Primitive& primitive = *choices[random.weighted(weights)];
  if (!starts.contains(&primitive)) starts[&primitive] = default_case(primitive);
  while (true) {
    Case c = starts[&primitive];
    c.environment.isa = random.pick(space.isas);
    c.environment.threads = random.pick(space.threads);
    // Swarm testing: a case leaves out a share of the features, which lets the others reach kernels that
    // would refuse the mix.
    const double left_out = random.pick({0.0, 0.0, 0.1, 0.3});
    for (const Knob& knob : all_knobs(primitive)) {
      if (!knob.applies_to(c)) continue;
      const bool is_own = std::cmp_less(&knob - all_knobs(primitive).data(), primitive.knobs.size());
      if (is_own && knob.kind == KnobKind::choice) knob.set(c, knob.simplest);
      if (is_own || !random.chance(left_out)) redraw(c, knob, random);
    }
    const bool large = random.chance(space.large_share);
    // Enough for one long dim, at a fraction of the cost.
    const bool medium = random.chance(space.large_share * 6);
    if (large || medium) enlarge(c, random);
    repair(c);
    const double drawn_cost = cost_of(make_plan(c));
    primitive.favour(c, random);
    suit_isa(space, c, random);
    if (space.special_values && random.chance(0.3)) c.environment.data = DataMode::special;
    if (random.chance(space.large_share / 2)) make_extreme(c, random);
    repair(c);
    // A primitive may favour a size for the sake of a kernel that nothing smaller reaches.
    const bool wanted_large =
        space.large_share > 0 && cost_of(make_plan(c)) > std::max(2 * drawn_cost, kMedium);
    if (fit(c, large || wanted_large ? kLarge : medium ? kMedium : kSmall, random)) return c;
  }
}

Case mutate(const Case& c, const Space& space, Random& random) {
  return vary(c, space, random, [&](Case& varied) {
    for (int count = random.pick({1, 1, 2, 2, 3, 5}); count > 0; --count) mutate_once(varied, space, random);
  });
}

Case crossover(const Case& c, const Case& other, const Space& space, Random& random) {
  std::map<std::string_view, Dim> theirs;
  for (const Knob* knob : knobs_of(other)) theirs[knob->name] = knob->get(other);
  return vary(c, space, random, [&](Case& varied) {
    // A run of neighbouring knobs, which tend to belong together.
    bool taking = random.chance(0.3);
    for (const Knob& knob : all_knobs(*c.primitive)) {
      const auto value = theirs.find(knob.name);
      if (value == theirs.end() || !knob.applies_to(varied)) continue;
      if (random.chance(0.12)) taking = !taking;
      const bool fits = knob.kind == KnobKind::size
                            ? value->second >= knob.simplest
                            : std::ranges::contains(knob.values(varied), value->second);
      if (taking && fits && knob.get(varied) != value->second)
        varied = with_knob(std::move(varied), knob, value->second);
    }
  });
}

}  // namespace diffdnn

#include "properties/generator.hpp"

#include <rapidcheck.h>

#include "core/batch/line.hpp"
#include "core/case/repair.hpp"
#include "core/shrink/candidates.hpp"

namespace diffdnn {
namespace {

// As simpler_cases, but each pass is worked out only when RapidCheck reaches it, which it seldom does.
rc::Seq<Case> steps_from(const Case& c) {
  const std::vector<const Knob*> knobs = knobs_of(c);
  return rc::seq::mapcat(rc::seq::range<std::size_t>(0, knobs.size() + 2), [=](std::size_t pass) {
    return rc::seq::fromContainer(pass == 0              ? structure_steps(c)
                                  : pass <= knobs.size() ? knob_steps(c, *knobs[pass - 1])
                                                         : pair_steps(c));
  });
}

}  // namespace

std::optional<Case> draw_case_that(const Condition& applies, const Space& space, Random& random) {
  // Ample for a condition that one case in a few thousand meets, and a few seconds for one that none does.
  constexpr int kMostDraws = 50'000;
  for (int draw = 0; draw < kMostDraws; ++draw) {
    Case c = draw_case(space, random);
    if (!applies || applies(c)) return c;
  }
  return std::nullopt;
}

rc::Gen<Case> cases(Space space, Condition applies) {
  const auto steps = [applies, primitives = space.primitives](const Case& c) {
    return rc::seq::filter(steps_from(c), [=](const Case& step) {
      return (primitives.empty() || std::ranges::contains(primitives, step.primitive)) &&
             (!applies || applies(step));
    });
  };
  return [space = std::move(space), applies = std::move(applies), steps](rc::Random source, int /*size*/) {
    Random random(source.next());
    std::optional<Case> c = draw_case_that(applies, space, random);
    if (!c) throw rc::GenerationFailure("no drawn case meets the condition");
    return rc::shrinkable::shrinkRecur(std::move(*c), steps);
  };
}

std::ostream& operator<<(std::ostream& out, const Case& c) { return out << print_line(c); }

}  // namespace diffdnn

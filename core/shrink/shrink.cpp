#include "core/shrink/shrink.hpp"

#include "core/case/plan.hpp"
#include "core/case/repair.hpp"
#include "core/shrink/candidates.hpp"

namespace diffdnn {

// In multiply-adds: a check of this size takes about as long as one of a single element.
constexpr double kCheap = 1e6;

std::vector<Case> shrink(const Case& start, const std::function<bool(const Case&)>& fails,
                         const std::function<bool()>& should_stop) {
  std::vector<Case> path{start};
  const auto take_one = [&](std::vector<Case> steps) {
    for (Case& step : steps) {
      if (should_stop()) return false;
      if (!fails(step)) continue;
      path.push_back(std::move(step));
      return true;
    }
    return false;
  };
  const auto lower = [&](bool sizes) {
    for (const Knob& knob : all_knobs(*path.back().primitive)) {
      if ((knob.kind == KnobKind::size) != sizes) continue;
      while (take_one(knob_steps(path.back(), knob)) && sizes) {
      }
    }
  };
  // On a small case a feature may be needed only to make the failure show, so each is first dropped here.
  const auto drop_choices = [&] {
    for (const Knob& knob : all_knobs(*path.back().primitive)) {
      if (knob.kind != KnobKind::choice) continue;
      std::vector<Case> steps = knob_steps(path.back(), knob);
      steps.resize(std::min<std::size_t>(steps.size(), 1));
      take_one(std::move(steps));
    }
  };

  if (make_plan(start).cost() < kCheap) drop_choices();
  for (std::size_t length = 0; length != path.size() && !should_stop();) {
    length = path.size();
    while (take_one(structure_steps(path.back()))) {
    }
    // Sizes first, since they make every later check cheaper.
    lower(true);
    lower(false);
    if (length == path.size()) take_one(pair_steps(path.back()));
  }
  return path;
}

}  // namespace diffdnn

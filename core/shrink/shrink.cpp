#include "core/shrink/shrink.hpp"

#include "core/case/repair.hpp"
#include "core/shrink/candidates.hpp"

namespace diffdnn {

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

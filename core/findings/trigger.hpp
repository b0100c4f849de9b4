// Learning what a bug needs, by probing around its minimal case.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/case/primitive.hpp"

namespace diffdnn {

// `gone`: the failing kernel does not take the case, which proves nothing.
enum class Outcome : std::uint8_t { fails, passes, gone };
using Prober = std::function<Outcome(const Case&)>;

struct Lesson {
  Facts facts;
  // For each fact, a near case that lacks it and passes.
  std::vector<Case> passing_cases;
};

// Cases one knob away, both simpler and larger. Knobs that only decide whether a bug shows are left alone.
std::vector<Case> neighbours_of(const Case& c);

// The features that the last case in `path` needs, and the fewest further facts that tell the passing probes
// apart. Every failing probe has them all. Details that hold along the whole path are preferred.
Lesson learn_trigger(std::span<const Case> path, const Prober& probe);

}  // namespace diffdnn

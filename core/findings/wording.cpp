#include "core/findings/wording.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "core/batch/line.hpp"
#include "core/findings/benchdnn.hpp"
#include "core/support/text.hpp"

namespace diffdnn {

std::string kernel_name(const Check& check) {
  return check.impl.empty() ? "(while choosing an implementation)" : check.impl;
}

std::string describe_failure(const Check& check) {
  return fmt::format("{}: {}", name_in(kKindNames, check.kind), check.reason);
}

std::string describe_reach(const Finding& finding) {
  if (finding.dispatched_on.empty()) return "only next_impl reaches it";
  const auto name = [](Isa isa) { return isa == Isa::native ? "no ISA cap" : name_of(isa); };
  return fmt::format("default dispatch reaches it with {}",
                     fmt::join(finding.dispatched_on | std::views::transform(name), ", "));
}

bool found_by_emulation(const Finding& finding) { return is_emulated(finding.minimal.environment.isa); }

std::string describe_replay(const Sighting& sighting) {
  switch (sighting.benchdnn) {
    case Replayed::untried: return "not tried in benchdnn";
    case Replayed::fails: return "fails in benchdnn too";
    case Replayed::fails_on_dirty_heap: return "fails in benchdnn too, on a dirty heap";
    case Replayed::not_shown: break;
  }
  if (found_by_emulation(sighting.finding)) return "benchdnn cannot show it without AMX hardware";
  return "benchdnn cannot show it, with its own data and buffers; use the reproducer";
}

std::string print_finding(const Finding& finding) {
  std::string text = fmt::format("{} {}: {} in {}\n", name_in(kStatusNames, finding.status), finding.id,
                                 name_in(kKindNames, finding.check.kind), kernel_name(finding.check));
  const auto add = [&](std::string_view label, std::string_view value) {
    text += fmt::format("  {:<9}{}\n", label, value);
  };
  add("observed", finding.check.reason);
  add("trigger", describe(finding.trigger));
  add("reach", describe_reach(finding) + (found_by_emulation(finding) ? "; found under AMX emulation" : ""));
  if (finding.attempts > 0) {
    add("evidence", fmt::format("failed in {} of {} fresh processes; hits: {}", finding.confirmations,
                                finding.attempts, finding.hits));
  }
  if (finding.culprit) add("after", print_line(*finding.culprit));
  add("line", benchdnn_line(finding));
  return text;
}

}  // namespace diffdnn

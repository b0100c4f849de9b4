#include "core/findings/bug_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/batch/line.hpp"
#include "core/findings/benchdnn.hpp"
#include "core/findings/reproducer.hpp"
#include "core/findings/wording.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

// Markdown shows an indented block as it is, whatever it holds.
std::string block(std::string_view text) {
  return fmt::format("\n    {}\n\n", fmt::join(split(text, '\n'), "\n    "));
}

// "0, 3-5".
std::string print_runs(const std::set<Dim>& indexes) {
  std::vector<std::string> runs;
  for (auto first = indexes.begin(); first != indexes.end();) {
    auto last = std::adjacent_find(first, indexes.end(), [](Dim a, Dim b) { return b != a + 1; });
    if (last == indexes.end()) --last;
    runs.push_back(first == last ? fmt::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = ++last;
  }
  return fmt::to_string(fmt::join(runs, ", "));
}

std::string summary(const Finding& finding) {
  std::string text =
      fmt::format("# Summary\n\n{}: {} in `{}`; {}. It needs:\n{}", finding.minimal.primitive->name,
                  name_in(kKindNames, finding.check.kind), kernel_name(finding.check),
                  describe_reach(finding), block(describe(finding.trigger)));
  if (finding.check.kind == Kind::stray_write || finding.check.kind == Kind::stray_read ||
      finding.check.kind == Kind::crash) {
    text +=
        "This may be a memory error, which oneDNN asks to be reported in private:\n"
        "https://github.com/uxlfoundation/oneDNN/security/advisories/new\n\n";
  }
  return text;
}

std::string environment(const Sighting& sighting) {
  const Environment& settings = sighting.finding.minimal.environment;
  return fmt::format(
      "# Environment\n\n- CPU: {} ({})\n- System: {}\n- ISA cap: {}{}\n- Threads: {} ({})\n\n",
      sighting.host.cpu, describe(sighting.host.caches), sighting.host.system, name_of(settings.isa),
      found_by_emulation(sighting.finding)
          ? ". AMX was emulated by diffdnn: reproducing this needs AMX hardware, or `diffdnn run`"
          : "",
      settings.threads, sighting.library.threading);
}

std::string steps(const Sighting& sighting) {
  const Finding& finding = sighting.finding;
  std::string text = "# Steps to reproduce\n\n";
  if (finding.culprit) {
    text += "The cause is this case. It harms the process, so that the next one fails:\n" +
            block(print_line(*finding.culprit));
  }
  text += fmt::format("As a line ({}):\n{}", describe_replay(sighting), block(benchdnn_command(sighting)));
  text += "With `reproducer.cpp`, which needs only oneDNN, and exits non-zero while the bug is there:\n" +
          block(kReproducerCommand);
  return text + "It was shrunk from:\n" + block(print_line(finding.original));
}

std::string observed(const Finding& finding) {
  std::string text = "# Observed behavior\n" + block(describe_failure(finding.check));
  if (finding.attempts > 0) {
    text +=
        fmt::format("It failed in {} of {} fresh processes.\n\n", finding.confirmations, finding.attempts);
  }
  if (const auto& mismatch = finding.check.mismatch) {
    const bool all_listed = std::cmp_equal(mismatch->count, mismatch->elements.size());
    text += fmt::format("The {}wrong elements of {} lie at:\n{}",
                        all_listed ? "" : fmt::format("first {} ", mismatch->elements.size()),
                        mismatch->tensor, block(locate(*mismatch)));
  }
  return text;
}

std::string_view promise(Kind kind) {
  switch (kind) {
    case Kind::wrong_result:
      return "Every output matches the documented formula, up to rounding. `reproducer.cpp` lists the "
             "values.";
    case Kind::stray_write: return "The primitive writes only to its outputs and its scratchpad.";
    case Kind::stray_read: return "The primitive reads only inside the buffers that it was given.";
    case Kind::dirty_padding: return "The padding of a blocked output is zero afterwards.";
    case Kind::crash:
    case Kind::hang:
    case Kind::error: break;
  }
  return "The primitive runs to its end, or the library declines the problem as unimplemented.";
}

std::string expected(const Finding& finding) {
  std::string text = fmt::format("# Expected behavior\n\n{}\n\n", promise(finding.check.kind));
  if (!finding.passing_impls.empty()) {
    text += "These implementations pass the same case:\n" +
            block(fmt::to_string(fmt::join(finding.passing_impls, "\n")));
  }
  if (!finding.passing_cases.empty()) {
    std::vector<std::string> lines(finding.passing_cases.size());
    std::ranges::transform(finding.passing_cases, lines.begin(), print_line);
    text +=
        "The nearest cases that pass on the same kernel:\n" + block(fmt::to_string(fmt::join(lines, "\n")));
  }
  text.pop_back();
  return text;
}

}  // namespace

std::string locate(const Mismatch& mismatch) {
  std::vector<std::set<Dim>> indexes(mismatch.dims.size());
  for (const Dim element : mismatch.elements) {
    const Dims position = position_of(element, mismatch.dims);
    for (std::size_t dim = 0; dim < position.size(); ++dim) indexes[dim].insert(position[dim]);
  }
  std::vector<std::string> lines;
  for (std::size_t dim = 0; dim < indexes.size(); ++dim) {
    const bool everywhere = std::cmp_equal(indexes[dim].size(), mismatch.dims[dim]);
    lines.push_back(fmt::format("dim {}, of {}: {}", dim, mismatch.dims[dim],
                                everywhere ? "all" : print_runs(indexes[dim])));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

std::string print_bug_report(const Sighting& sighting) {
  return summary(sighting.finding) +
         fmt::format("# Version\n\noneDNN {} (commit {})\n\n", sighting.library.version,
                     sighting.library.commit) +
         environment(sighting) + steps(sighting) + observed(sighting.finding) + expected(sighting.finding);
}

}  // namespace diffdnn

#include <fmt/format.h>

#include <cstdio>
#include <map>

#include "core/findings/benchdnn.hpp"
#include "core/findings/corpus.hpp"
#include "core/findings/wording.hpp"
#include "fuzz/commands/cases.hpp"
#include "fuzz/commands/commands.hpp"
#include "fuzz/commands/junit.hpp"
#include "fuzz/commands/subjects.hpp"

namespace diffdnn {
namespace {

// A probe beside the bug's record. As a test, a known failure is expected, and so is skipped.
struct Standing {
  std::string_view name;
  JUnit::Outcome outcome;
};
constexpr Standing kBack{"BACK", JUnit::Outcome::failed};
constexpr Standing kKnown{"KNOWN", JUnit::Outcome::skipped};
constexpr Standing kFixed{"FIXED", JUnit::Outcome::passed};
constexpr Standing kCannotRun{"cannot run here", JUnit::Outcome::skipped};

Standing standing_of(Presence presence, bool recorded_fixed) {
  if (presence == Presence::cannot_run) return kCannotRun;
  if (presence == Presence::fixed) return kFixed;
  return recorded_fixed ? kBack : kKnown;
}

}  // namespace

int replay_command(const ReplayOptions& options) {
  const std::filesystem::path corpus = corpus_folder(options.corpus);
  std::vector<KnownBug> bugs = load_known_bugs(corpus);
  std::deque<Subject> subjects = load_subjects(options.libraries);
  JUnit junit(options.junit, "diffdnn replay");
  if (bugs.empty()) {
    fmt::println(stderr, "diffdnn: {} has no known bugs; add some with `diffdnn corpus add`",
                 (corpus / "bugs").string());
  }

  bool came_back = false;
  bool tested = false;
  for (Subject& subject : subjects) {
    const std::string& release = subject.checker.library().version;
    std::map<std::string_view, std::size_t> counts;
    for (KnownBug& bug : bugs) {
      const auto [presence, check] = probe(subject.checker, bug);
      const bool fails = presence == Presence::fails;
      const Standing standing = standing_of(presence, is_recorded_fixed(bug, release));
      std::string detail =
          fails ? fmt::format("{} fails, {}", kernel_name(check), describe_failure(check)) : check.reason;
      if (standing.name == kBack.name) detail += "\n  recorded as fixed: " + benchdnn_line(bug.finding);
      fmt::println("{} {}: {}", standing.name, bug.finding.id, detail);
      std::fflush(stdout);
      junit.add("oneDNN " + subject.label, bug.finding.id, standing.outcome,
                fmt::format("{}: {}", standing.name, detail));
      ++counts[standing.name];
      if (options.record && presence != Presence::cannot_run) {
        record(bug, release, fails);
        save_known_bug(corpus, bug);
      }
    }
    fmt::println("oneDNN {}: {} known, {} fixed, {} back, {} cannot run here", subject.label,
                 counts[kKnown.name], counts[kFixed.name], counts[kBack.name], counts[kCannotRun.name]);
    came_back |= counts[kBack.name] > 0;
    tested |= counts[kCannotRun.name] < bugs.size();
  }
  junit.finish();
  return exit_status(came_back, true, tested);
}

}  // namespace diffdnn

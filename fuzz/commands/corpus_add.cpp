#include <fmt/format.h>

#include <algorithm>

#include "core/findings/corpus.hpp"
#include "core/findings/folder.hpp"
#include "core/support/error.hpp"
#include "fuzz/commands/commands.hpp"

namespace diffdnn {

int corpus_add_command(const CorpusAddOptions& options) {
  if (options.corpus == "none") refuse("--corpus none has no room for a finding; give a folder");
  const auto corpus = options.corpus.empty() ? default_corpus() : std::filesystem::path(options.corpus);
  std::vector<KnownBug> bugs = load_known_bugs(corpus);
  // Read first, so that one bad argument changes nothing.
  std::vector<Sighting> sightings(options.findings.size());
  std::ranges::transform(options.findings, sightings.begin(), read_finding);

  for (const Sighting& sighting : sightings) {
    const Finding& finding = sighting.finding;
    if (finding.status == Status::fixed) {
      fmt::println("passed over {}: it did not fail; `diffdnn replay --record` records a fix", finding.id);
      continue;
    }
    auto bug = std::ranges::find(bugs, finding.id, [](const KnownBug& known) { return known.finding.id; });
    if (bug == bugs.end()) {
      bug =
          std::ranges::find_if(bugs, [&](const KnownBug& known) { return same_bug(known.finding, finding); });
    }
    const bool is_new = bug == bugs.end();
    if (is_new) bug = bugs.insert(bug, {.finding = finding, .host = sighting.host});
    if (!options.note.empty()) bug->note = options.note;
    if (!options.upstream.empty()) bug->upstream = options.upstream;
    record(*bug, sighting.library.version, true);
    fmt::println("{} {}", is_new ? "added" : "updated", save_known_bug(corpus, *bug).string());
  }
  return kExitPassed;
}

}  // namespace diffdnn

#include "fuzz/campaign/fuzz.hpp"

#include <algorithm>
#include <limits>
#include <random>
#include <unordered_set>

#include "core/batch/line.hpp"
#include "core/execute/cores.hpp"
#include "core/findings/corpus.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "fuzz/campaign/process.hpp"
#include "fuzz/campaign/seeds.hpp"
#include "fuzz/campaign/supervisor.hpp"
#include "fuzz/campaign/usage.hpp"

namespace diffdnn {
namespace {

namespace fs = std::filesystem;

std::uint64_t random_bits() {
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

bool has_driver(const Space& space, const Case& c) {
  return std::ranges::contains(space.primitives, c.primitive);
}

// Drops the cases of other drivers, and moves the rest to an ISA and a thread count of the space.
std::vector<Case> within(const Space& space, std::vector<Case> cases) {
  std::erase_if(cases, [&](const Case& c) { return !has_driver(space, c); });
  for (Case& c : cases) {
    if (!std::ranges::contains(space.isas, c.environment.isa)) c.environment.isa = space.isas.front();
    if (!std::ranges::contains(space.threads, c.environment.threads))
      c.environment.threads = space.threads.front();
  }
  return cases;
}

Scope scope_of(const FuzzOptions& options) {
  Scope scope{.space = parse_space(options.space), .aim = options.aim, .guided = !options.unguided};
  Space& space = scope.space;
  keep_runnable_isas(space);
  if (space.primitives.empty()) space.primitives.assign_range(primitives());
  if (options.around.empty()) return scope;

  scope.around = within(space, read_all_cases(options.around));
  if (scope.around.empty())
    refuse("--around {}: holds no case for the drivers chosen; give benchdnn lines or an ONEDNN_VERBOSE log",
           options.around.string());
  std::erase_if(space.primitives, [&](const Primitive* primitive) {
    return !std::ranges::contains(scope.around, primitive, &Case::primitive);
  });
  return scope;
}

// Shuffled, so that a short campaign meets every driver.
std::vector<std::string> starting_lines(const FuzzOptions& options, const Scope& scope, const Record& record,
                                        std::uint64_t seed) {
  std::vector<Case> cases = scope.around;
  if (const fs::path corpus = corpus_folder(options.corpus); !corpus.empty() && cases.empty() && scope.guided)
    cases = load_seeds(corpus);
  for (const fs::path& folder : options.seeds) cases.append_range(load_seeds(folder));

  std::unordered_set<std::string> seen;
  for (const Seed& old : record.seeds) seen.insert(old.line);
  std::vector<std::string> lines;
  for (const Case& c : within(scope.space, std::move(cases)))
    if (std::string line = print_line(c); seen.insert(line).second) lines.push_back(std::move(line));
  std::ranges::shuffle(lines, std::mt19937_64(seed));
  return lines;
}

// A campaign can stand as a corpus: whatever it found is then known.
std::vector<KnownBug> known_bugs(const fs::path& corpus) {
  if (corpus.empty() || campaign_folders(corpus).empty()) return load_known_bugs(corpus);
  const Record record = load_merged({&corpus, 1});
  std::vector<KnownBug> bugs;
  for (Finding& finding : distinct_findings(record)) {
    if (finding.status == Status::fixed) continue;
    finding.status = Status::known;
    finding.hits = 0;
    bugs.push_back(
        {.finding = finding, .fails_on = {record.library.version}, .host = record.runs.front().host});
  }
  return bugs;
}

// Runs each known bug once. One that is fixed no longer explains failures, and one that is back where it is
// recorded as fixed is left for triage to find anew.
void probe_known_bugs(const std::vector<KnownBug>& bugs, const LibraryOptions& library, Campaign& campaign) {
  if (bugs.empty()) return;
  Checker checker(library);
  for (const KnownBug& bug : bugs) {
    Finding finding = bug.finding;
    const bool probed = has_driver(campaign.scope.space, finding.minimal) &&
                        finding.check.impl.contains(campaign.scope.aim) && !stop_was_signalled();
    const Probe result = probed ? probe(checker, bug) : Probe{};
    const bool fails = result.presence == Presence::fails;
    if (is_recorded_fixed(bug, checker.library().version)) {
      if (fails) campaign.starting_lines.insert(campaign.starting_lines.begin(), print_line(finding.minimal));
    } else if (result.presence == Presence::fixed) {
      finding.status = Status::fixed;
      campaign.fixed.push_back(std::move(finding));
    } else {
      if (fails) finding.check = result.check;
      finding.hits = fails;
      campaign.known.merge(std::move(finding));
    }
  }
}

// Arms the coverage too, so that workers need not wait for each other.
void identify_library(const LibraryOptions& library, const fs::path& folder, Record& record) {
  const Checker checker(library);
  const std::uint64_t fingerprint = library.coverage->fingerprint();
  if (!record.runs.empty() && fingerprint != record.fingerprint)
    refuse(
        "{0}: holds a campaign on another build of oneDNN ({1}, {2}); choose another --out, and add "
        "`--seeds {0}` to start from its seeds",
        folder.string(), record.library.version, record.library.path.string());
  record.library = checker.library();
  record.fingerprint = fingerprint;
  record.library_blocks = library.coverage->blocks().all;
}

Run& own_run(Record& record) {
  if (record.own_run.empty()) {
    record.own_run = fmt::format("{:016x}", random_bits());
    record.runs.push_back({.id = record.own_run});
  }
  return *std::ranges::find(record.runs, record.own_run, &Run::id);
}

}  // namespace

int fuzz_command(const FuzzOptions& options) {
  Campaign campaign{.scope = scope_of(options),
                    .jobs = options.jobs > 0 ? options.jobs : static_cast<int>(own_cores().count()),
                    .memory_mb = static_cast<double>(options.memory_mb),
                    .cpu_seconds = options.cpu_time.empty() ? std::numeric_limits<double>::infinity()
                                                            : parse_duration(options.cpu_time, "--cpu-time"),
                    .start = wall_seconds()};
  const double seconds = parse_duration(options.time, "--time");
  const Shard shard = options.shard.empty() ? Shard{} : parse_shard(options.shard);
  const auto bugs = known_bugs(corpus_folder(options.corpus));

  catch_stop_signals();
  require_own_folder(options.out);
  const OutFolder folder(folder_of(options.out, shard));
  Record record = load_record(folder.path()).value_or(Record{});
  const std::uint64_t seed = options.seed.value_or(random_bits() >> 32);
  campaign.starting_lines = starting_lines(options, campaign.scope, record, seed + shard.index);

  Coverage coverage(record.blocks);
  campaign.library = {.path = options.library, .coverage = &coverage};
  identify_library(campaign.library, folder.path(), record);

  Run& run = own_run(record);
  const bool resumes = run.seconds_left > 0 && run.seconds_asked == seconds;
  if (!resumes) run.seconds_asked = run.seconds_left = seconds;
  run.shard = shard;
  run.host = this_host();
  run.seed = seed;
  run.aim = options.aim;

  Console console;
  console.say(fmt::format("{} oneDNN {} for {}; jobs: {}, seed: {}, seeds: {}, known bugs: {}\n",
                          resumes ? "Resuming on" : "Fuzzing", record.library.version,
                          print_duration(run.seconds_left), campaign.jobs, seed,
                          campaign.starting_lines.size() + record.seeds.size(), bugs.size()));
  probe_known_bugs(bugs, {.path = options.library}, campaign);
  supervise(std::move(campaign), record, run, folder, console);

  console.say(closing_words(record, folder.path()));
  if (run.tally.checks == 0 && !stop_was_signalled())
    throw SetupError(options.aim.empty()
                         ? "nothing was checked; give the campaign more --time"
                         : fmt::format("--impl {}: no implementation with that in its name ran; "
                                       "a campaign's report lists the names",
                                       shell_word(options.aim)));
  return shard.count > 0 ? kExitPassed : exit_status_of(record);
}

}  // namespace diffdnn

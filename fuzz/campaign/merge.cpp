#include "fuzz/campaign/merge.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "fuzz/campaign/console.hpp"
#include "fuzz/campaign/folder.hpp"
#include "fuzz/campaign/seeds.hpp"
#include "fuzz/options/choices.hpp"

namespace diffdnn {

int report_command(const MergeOptions& options) {
  // Before --out is touched, so that a mistyped campaign leaves nothing behind.
  for (const auto& path : options.campaigns) require_campaign(path);
  const auto fallback = options.campaigns.size() == 1 ? options.campaigns.front() : "diffdnn-report";
  const OutFolder out(options.out.empty() ? fallback : options.out);
  Record record = load_merged(options.campaigns);

  if (const auto old = load_record(out.path()); old && !old->own_run.empty()) {
    if (!std::ranges::contains(record.runs, old->own_run, &Run::id))
      refuse("--out {}: holds a campaign that the report would replace; merge it too, or name another folder",
             out.path().string());
    record.own_run = old->own_run;
  }
  out.save_all(record);
  Console().say(closing_words(record, out.path()));
  return exit_status_of(record);
}

int export_command(const MergeOptions& options) {
  std::vector<Seed> seeds = load_merged(options.campaigns).seeds;
  std::ranges::stable_sort(seeds, std::greater{}, [](const Seed& seed) { return seed.blocks.size(); });
  seeds.resize(std::min(seeds.size(), options.count));
  const auto folder = (options.out.empty() ? "diffdnn-corpus" : options.out) / "seeds";
  const std::size_t count = export_seeds(seeds, folder);
  fmt::println("Wrote {} seeds to {}", count, folder.string());
  return kExitPassed;
}

}  // namespace diffdnn

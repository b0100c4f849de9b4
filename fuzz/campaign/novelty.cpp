#include "fuzz/campaign/novelty.hpp"

#include "core/support/text.hpp"
#include "fuzz/campaign/tally.hpp"

namespace diffdnn {

int FactFeedback::note(const Case& c, const Facts& facts, const Result& result) {
  std::vector<std::uint64_t> impls;
  for (const Check& check : result.checks)
    if (was_made(check) && !is_reference_impl(check.impl))
      impls.push_back(stable_hash(check.impl, stable_hash(c.primitive->name)));
  if (impls.empty()) return 0;

  int fresh = 0;
  for (const std::string& fact : facts) {
    const std::uint64_t hash = stable_hash(fact);
    for (const std::uint64_t impl : impls) {
      auto seen = seen_[Random(hash ^ impl).next() % seen_.size()];
      fresh += !seen;
      seen = true;
    }
  }
  return fresh;
}

}  // namespace diffdnn

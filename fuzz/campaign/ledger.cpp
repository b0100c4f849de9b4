#include "fuzz/campaign/ledger.hpp"

#include <algorithm>

namespace diffdnn {

Ledger::Ledger(Findings known, const std::vector<Finding>& earlier) : findings_(std::move(known)) {
  for (std::size_t i = 0; i < findings_.all().size(); ++i) index_of_[findings_[i].id] = i;
  for (const Finding& finding : earlier)
    if (finding.status != Status::fixed) enter(finding);
}

std::pair<const Finding&, Ledger::Change> Ledger::enter(Finding finding) {
  struct Before {
    Case minimal;
    Trigger trigger;
    bool seen = false;
  };
  std::vector<Before> before;
  before.reserve(findings_.all().size());
  for (const Finding& old : findings_.all()) before.push_back({old.minimal, old.trigger, old.hits > 0});

  const std::string id = finding.id;
  const std::size_t index = index_of_[id] = findings_.merge(std::move(finding));
  const Finding& entry = findings_[index];
  if (index >= before.size() || !before[index].seen) return {entry, Change::first_seen};
  const bool same = entry.minimal == before[index].minimal && entry.trigger == before[index].trigger;
  return {entry, same ? Change::none : Change::improved};
}

void Ledger::add_hits(const Counts& hits) {
  for (const auto& [id, count] : hits) findings_[index_of_.at(id)].hits += count;
}

std::vector<Finding> Ledger::seen() const {
  std::vector<Finding> seen;
  std::ranges::copy_if(findings_.all(), std::back_inserter(seen),
                       [](const Finding& entry) { return entry.hits > 0; });
  return seen;
}

}  // namespace diffdnn

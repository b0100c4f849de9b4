// The supervisor's findings, which those of all workers are merged into.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/findings/finding.hpp"
#include "fuzz/campaign/tally.hpp"

namespace diffdnn {

class Ledger {
 public:
  enum class Change : std::uint8_t { none, improved, first_seen };

  // `known` come from the corpus, with a hit if they failed when probed. `earlier` are from before a resume.
  Ledger(Findings known, const std::vector<Finding>& earlier);

  // Returns the entry for its bug, and what became of it besides the hits.
  std::pair<const Finding&, Change> enter(Finding finding);
  // By any id that was entered.
  void add_hits(const Counts& hits);

  const Findings& all() const { return findings_; }
  // Those that have failed.
  std::vector<Finding> seen() const;

 private:
  Findings findings_;
  // Workers name the same bug differently, until they hear of each other's findings.
  std::map<std::string, std::size_t> index_of_;
};

}  // namespace diffdnn

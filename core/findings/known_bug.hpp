// One entry of the corpus, and its text: a "key: value" on each line.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/findings/finding.hpp"
#include "core/findings/host.hpp"

namespace diffdnn {

struct KnownBug {
  // Its status is `known`. It has no hits, confirmations or passing cases, and `original` is `minimal`.
  Finding finding;
  // A sentence about the cause, and a link to the upstream report. Either may be empty.
  std::string note;
  std::string upstream;
  // Releases, such as "3.13.4".
  std::vector<std::string> fails_on;
  std::vector<std::string> fixed_on;
  // Where it was seen to fail.
  Host host;
};

std::string print_known_bug(const KnownBug& bug);
// The file's name gives the id. Throws InputError.
KnownBug parse_known_bug(std::string_view text, const std::filesystem::path& file);

// Whether the record says that this release is free of the bug: it is listed as fixed, or is newer than every
// recorded release and the newest of those is fixed.
bool is_recorded_fixed(const KnownBug& bug, std::string_view release);
void record(KnownBug& bug, const std::string& release, bool fails);

}  // namespace diffdnn

#include "core/findings/known_bug.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>
#include <ranges>

#include "core/batch/line.hpp"
#include "core/findings/benchdnn.hpp"
#include "core/findings/stored.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr int kEntryFormat = 1;
constexpr std::string_view kByteOrderMark = "\ufeff";
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

enum class Key : std::uint8_t {
  format,
  note,
  upstream,
  line,
  after,
  kind,
  impl,
  observed,
  dispatched_on,
  driver,
  family,
  needs,
  fails_on,
  fixed_on,
  cpu,
  caches,
};
constexpr auto kKeyNames = std::to_array<std::string_view>(
    {"format", "note", "upstream", "line", "after", "kind", "impl", "observed", "dispatched on", "driver",
     "family", "needs", "fails on", "fixed on", "cpu", "caches"});

std::string spaced(const auto& items) { return fmt::to_string(fmt::join(items, " ")); }

// So that 3.9.1 comes before 3.11.1.
std::vector<std::int64_t> release_numbers(std::string_view release) {
  std::vector<std::int64_t> numbers;
  for (const auto part : split(release, '.')) {
    numbers.push_back(parse_integer(part, "each part of a release such as 3.13.4", 0, kLargest));
  }
  return numbers;
}

std::vector<std::string> parse_releases(std::string_view text) {
  std::vector<std::string> releases;
  for (const auto word : words(text))
    releases.push_back(fmt::to_string(fmt::join(release_numbers(word), ".")));
  return releases;
}

CacheSizes parse_caches(std::string_view text) {
  const auto sizes = words(text);
  if (sizes.size() != 3) refuse("caches takes three sizes in bytes: L1d, L2 and L3");
  const auto size = [&](std::size_t level) {
    return parse_integer(sizes[level], "a cache size", 0, kLargest);
  };
  return {size(0), size(1), size(2)};
}

void read_value(KnownBug& bug, Key key, const std::string& value) {
  Finding& finding = bug.finding;
  switch (key) {
    case Key::format:
      require_known_format(parse_integer(value, "the format", 0, kLargest), kEntryFormat);
      break;
    case Key::note: bug.note = value; break;
    case Key::upstream: bug.upstream = value; break;
    case Key::line:
      finding.minimal = parse_line(value);
      finding.filter = std::exchange(finding.minimal.environment.filter, {});
      finding.original = finding.minimal;
      break;
    case Key::after: finding.culprit = parse_line(value); break;
    case Key::kind: finding.check.kind = parse_name<Kind>(kKindNames, value, "kind"); break;
    case Key::impl: finding.check.impl = value; break;
    case Key::observed: finding.check.reason = value; break;
    case Key::dispatched_on:
      for (const auto isa : words(value)) finding.dispatched_on.push_back(parse_isa(isa));
      break;
    case Key::driver: finding.trigger.driver = value; break;
    case Key::family: finding.trigger.families.push_back(value); break;
    case Key::needs: finding.trigger.facts.push_back(value); break;
    case Key::fails_on: bug.fails_on = parse_releases(value); break;
    case Key::fixed_on: bug.fixed_on = parse_releases(value); break;
    case Key::cpu: bug.host.cpu = value; break;
    case Key::caches: bug.host.caches = parse_caches(value); break;
  }
}

}  // namespace

std::string print_known_bug(const KnownBug& bug) {
  const Finding& finding = bug.finding;
  const CacheSizes& caches = bug.host.caches;
  std::string text;
  const auto put = [&](Key key, std::string_view value) {
    text += fmt::format("{}:{}{}\n", name_in(kKeyNames, key), value.empty() ? "" : " ", spaced(words(value)));
  };
  put(Key::format, fmt::to_string(kEntryFormat));
  put(Key::note, bug.note);
  put(Key::upstream, bug.upstream);
  put(Key::line, benchdnn_line(finding));
  if (finding.culprit) put(Key::after, print_line(*finding.culprit));
  put(Key::kind, name_in(kKindNames, finding.check.kind));
  put(Key::impl, finding.check.impl);
  put(Key::observed, finding.check.reason);
  put(Key::dispatched_on,
      spaced(finding.dispatched_on | std::views::transform([](Isa isa) { return name_of(isa); })));
  put(Key::driver, finding.trigger.driver);
  for (const auto& family : finding.trigger.families) put(Key::family, family);
  for (const auto& fact : finding.trigger.facts) put(Key::needs, fact);
  put(Key::fails_on, spaced(bug.fails_on));
  put(Key::fixed_on, spaced(bug.fixed_on));
  put(Key::cpu, bug.host.cpu);
  put(Key::caches, spaced(std::array{caches.l1, caches.l2, caches.l3}));
  return text;
}

KnownBug parse_known_bug(std::string_view text, const std::filesystem::path& file) {
  KnownBug bug{.finding = {.status = Status::known, .check = {.verdict = Verdict::fail}}};
  std::map<Key, int> seen;
  int number = 0;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  try {
    for (const auto line : split(text, '\n')) {
      ++number;
      if (words(line).empty()) continue;
      const std::size_t colon = line.find(':');
      if (colon == std::string_view::npos) refuse("expected 'key: value'");
      const auto key = parse_name<Key>(kKeyNames, line.substr(0, colon), "key");
      if (++seen[key] > 1 && key != Key::family && key != Key::needs) {
        refuse("'{}' is given twice", name_in(kKeyNames, key));
      }
      read_value(bug, key, spaced(words(line.substr(colon + 1))));
    }
    for (const Key key : {Key::format, Key::line, Key::kind, Key::impl, Key::driver}) {
      if (!seen.contains(key)) refuse("the entry ends without a '{}:' line", name_in(kKeyNames, key));
    }
    bug.finding.id = checked_id(file.stem());
  } catch (const InputError& error) {
    refuse("{}:{}: {}", file.string(), number, error.what());
  }
  std::ranges::sort(bug.finding.trigger.facts);
  return bug;
}

bool is_recorded_fixed(const KnownBug& bug, std::string_view release) {
  if (std::ranges::contains(bug.fixed_on, release)) return true;
  if (bug.fixed_on.empty()) return false;
  const auto newest_fix = std::ranges::max(bug.fixed_on | std::views::transform(release_numbers));
  const auto is_older = [&](const std::string& other) { return release_numbers(other) < newest_fix; };
  return newest_fix < release_numbers(release) && std::ranges::all_of(bug.fails_on, is_older);
}

void record(KnownBug& bug, const std::string& release, bool fails) {
  std::erase(bug.fails_on, release);
  std::erase(bug.fixed_on, release);
  auto& releases = fails ? bug.fails_on : bug.fixed_on;
  releases.push_back(release);
  std::ranges::sort(releases, {}, release_numbers);
}

}  // namespace diffdnn

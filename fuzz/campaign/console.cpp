#include "fuzz/campaign/console.hpp"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <ranges>

#include "core/findings/benchdnn.hpp"
#include "core/findings/wording.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "fuzz/options/choices.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

void put(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  std::clearerr(stdout);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

std::string run_notes(const Record& record) {
  std::string text;
  std::size_t waiting = 0;
  for (const Run& run : record.runs) {
    waiting += run.waiting.size();
    if (!run.aim.empty())
      text +=
          fmt::format("--impl {}: hit rate {:.1f}% ({} of {} cases)\n", shell_word(run.aim),
                      100 * ratio(run.tally.checked, run.tally.cases), run.tally.checked, run.tally.cases);
    if (run.seconds_left > 0)
      text += fmt::format("{} stopped with {} left; the same command resumes it.\n",
                          run.shard.count > 0 ? "Shard " + print_shard(run.shard) : "The campaign",
                          print_duration(run.seconds_left));
  }
  if (waiting > 0)
    text += fmt::format("Failures that still wait for triage, listed in the report: {}\n", waiting);
  if (const auto missing = missing_shards(record); !missing.empty() && record.own_run.empty())
    text += fmt::format("Missing shards: {}\n", fmt::join(missing | std::views::transform(print_shard), " "));
  return text;
}

}  // namespace

Console::Console() : terminal_(isatty(STDOUT_FILENO) != 0) {}

void Console::say(std::string_view text) {
  if (std::exchange(status_shown_, false)) put(kEraseLine);
  put(text);
}

void Console::show_status(const Sample& sample, double seconds_left, std::size_t new_findings) {
  if (!last_) last_ = sample;
  const double seconds = sample.seconds - last_->seconds;
  if (seconds < (terminal_ ? 0.9 : std::clamp(sample.seconds / 10, 10.0, 60.0))) return;
  const auto checks = static_cast<double>(sample.checks - last_->checks);
  const std::string status =
      fmt::format("{} left | {:.0f} checks/s | {} blocks | {} findings, {} new", print_duration(seconds_left),
                  ratio(checks, seconds), sample.blocks, sample.findings, new_findings);
  if (terminal_) {
    put(fmt::format("{}{}", kEraseLine, status.substr(0, terminal_width() - 1)));
    status_shown_ = true;
  } else {
    put(fmt::format("[{}] {} | {} checks in {:.0f} CPU s, now {:.0f} per CPU s | {:.0f} MB\n",
                    print_duration(sample.seconds), status, sample.checks, sample.cpu_seconds,
                    ratio(checks, sample.cpu_seconds - last_->cpu_seconds), sample.memory_mb));
  }
  last_ = sample;
}

std::string print_duration(double seconds) {
  const auto whole = std::llround(std::max(seconds, 0.0));
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

double parse_duration(std::string_view text, std::string_view flag) {
  constexpr std::string_view kUnits = "smhd";
  constexpr auto kSeconds = std::to_array<double>({1, 60, 3600, 86'400});
  constexpr double kLongest = 365 * kSeconds.back();
  double total = 0;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    double count = 0;
    const auto [rest, error] = std::from_chars(at, end, count, std::chars_format::fixed);
    const std::size_t unit = rest == end ? 0 : kUnits.find(*rest);
    if (error != std::errc{} || unit == std::string_view::npos || count < 0)
      refuse("{} {}: expected a time such as 90, 90s, 20m or 8h", flag, text);
    total += count * kSeconds[unit];
    at = rest == end ? end : rest + 1;
  }
  if (total > 0 && total <= kLongest) return total;
  refuse("{} {}: the time must be more than 0, and at most 365d", flag, text);
}

std::string closing_words(const Record& record, const std::filesystem::path& folder) {
  const Tally tally = total_tally(record);
  const auto findings = distinct_findings(record);
  std::string text = "\n";
  // The report has them all.
  constexpr int kMostKnown = 10;
  for (int known = 0; const Finding& finding : findings) {
    if (finding.status == Status::known && ++known > kMostKnown) continue;
    text += fmt::format("{} {}: {} in {}, hits: {}\n  {}\n", name_in(kStatusNames, finding.status),
                        finding.id, name_in(kKindNames, finding.check.kind), kernel_name(finding.check),
                        finding.hits, benchdnn_line(finding));
  }
  text += fmt::format(
      "\noneDNN {}: {} cases, {} checks on {} implementations, {:.0f}% of them on optimized kernels\n"
      "{:.0f} CPU seconds, {:.0f} checks per CPU second; {} blocks, {} outside reorders\n{}"
      "Findings: {} new, {} known, {} fixed\nReport: {}\n",
      record.library.version, tally.cases, tally.checks, tally.impls.size(),
      100 * ratio(tally.optimized_checks, tally.checks), tally.cpu_seconds,
      ratio(tally.checks, tally.cpu_seconds), record.blocks.size(),
      record.blocks.size() - record.reorder_blocks.size(), run_notes(record),
      count_with(findings, Status::fresh), count_with(findings, Status::known),
      count_with(findings, Status::fixed), (folder / "report.html").string());
  return text;
}

int exit_status_of(const Record& record) {
  if (count_with(distinct_findings(record), Status::fresh) > 0) return kExitFailed;
  return total_tally(record).checks == 0 ? kExitUntested : kExitPassed;
}

}  // namespace diffdnn

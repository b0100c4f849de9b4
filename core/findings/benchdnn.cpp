#include "core/findings/benchdnn.hpp"

#include <fmt/ranges.h>

#include "core/batch/line.hpp"
#include "core/findings/wording.hpp"
#include "core/support/error.hpp"
#include "core/support/process.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kProgram = "benchdnn ";
// By default benchdnn takes oneDNN's own f32 kernels for its reference, which hides the bugs that they share.
constexpr std::string_view kOwnReference = "--fast-ref=false";
constexpr std::string_view kDirtyHeap = "MALLOC_PERTURB_=165 ";
// A shrunk case takes milliseconds, so this is a hang.
constexpr std::chrono::seconds kPatience{30};

// A line in pieces. Each keeps the space that separates it from the next.
struct Pieces {
  std::string variables;
  std::string driver;
  std::string arguments;
  std::string comment;
};

Pieces pieces_of(const Case& c) {
  const std::string line = print_line(c);
  const std::size_t program = line.find(kProgram);
  const std::size_t driver = program + kProgram.size();
  const std::size_t arguments = line.find(' ', driver) + 1;
  const std::size_t comment = std::min(line.find(" # ", arguments), line.size());
  return {line.substr(0, program), line.substr(driver, arguments - driver),
          line.substr(arguments, comment - arguments), line.substr(comment)};
}

// The culprit goes first, if benchdnn can run both in one process.
Pieces pieces_of(const Finding& finding, bool with_culprit) {
  Case c = finding.minimal;
  if (!finding.filter.parts.empty()) c.environment.filter = finding.filter;
  Pieces pieces = pieces_of(c);
  if (with_culprit && finding.culprit && finding.culprit->primitive == c.primitive) {
    pieces.arguments = pieces_of(*finding.culprit).arguments + " --reset " + pieces.arguments;
  }
  pieces.arguments = fmt::format("{} {}", kOwnReference, pieces.arguments);
  return pieces;
}

std::string joined(const Pieces& pieces, std::string_view program = kProgram) {
  return fmt::format("{}{}{}{}{}", pieces.variables, program, pieces.driver, pieces.arguments,
                     pieces.comment);
}

Pieces pieces_of(const Sighting& sighting) {
  Pieces pieces = pieces_of(sighting.finding, true);
  if (sighting.benchdnn == Replayed::fails_on_dirty_heap) pieces.variables += kDirtyHeap;
  return pieces;
}

std::string heading(const Sighting& sighting) {
  return fmt::format("# {}: {}.\n", sighting.finding.id, describe_replay(sighting));
}

ProcessResult run_benchdnn(const std::filesystem::path& program, const LibraryInfo& library,
                           const Pieces& pieces) {
  const auto quoted = [](const auto& path) { return shell_word(std::filesystem::absolute(path).string()); };
  // Preloading wins over benchdnn's own search path, so it tests the same library.
  const std::string script = fmt::format("exec env -u ONEDNN_MAX_CPU_ISA LD_PRELOAD={} {}",
                                         quoted(library.path), joined(pieces, quoted(program) + ' '));
  return run_process({"sh", "-c", script}, {}, kPatience);
}

bool shows_failure(const std::filesystem::path& program, const Sighting& sighting) {
  const ProcessResult result = run_benchdnn(program, sighting.library, pieces_of(sighting));
  return result.status > 128 || (result.status != 0 && result.out.contains("FAILED"));
}

}  // namespace

std::string benchdnn_line(const Finding& finding) { return joined(pieces_of(finding, false)); }

std::string benchdnn_command(const Sighting& sighting) { return joined(pieces_of(sighting)); }

std::string benchdnn_script(const Sighting& sighting) {
  return fmt::format("#!/bin/sh\n{}{}\n", heading(sighting), benchdnn_command(sighting));
}

std::string benchdnn_batch(const Sighting& sighting) {
  const Pieces pieces = pieces_of(sighting);
  return fmt::format("{}# {}{}{}--batch=line.batch\n--reset {}{}\n", heading(sighting), pieces.variables,
                     kProgram, pieces.driver, pieces.arguments, pieces.comment);
}

void require_benchdnn(const std::filesystem::path& program, const LibraryInfo& library) {
  const ProcessResult result = run_benchdnn(program, library, {.driver = "--eltwise ", .arguments = "1"});
  if (result.status != 0 || !result.out.contains("passed:1")) {
    refuse(
        "--benchdnn {}: it does not run as benchdnn on oneDNN {} (status {}); give one built for that "
        "release\n{}",
        program.string(), library.version, result.status, split(result.err, '\n').front());
  }
}

Replayed replay_in_benchdnn(const std::filesystem::path& program, const LibraryInfo& library,
                            const Finding& finding) {
  if (found_by_emulation(finding)) return Replayed::not_shown;
  for (const Replayed way : {Replayed::fails, Replayed::fails_on_dirty_heap}) {
    if (shows_failure(program, {.finding = finding, .library = library, .benchdnn = way})) return way;
  }
  return Replayed::not_shown;
}

}  // namespace diffdnn

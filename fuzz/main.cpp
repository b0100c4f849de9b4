// The diffdnn program: its flags, and the exit status of its errors.
#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "core/support/error.hpp"
#include "fuzz/campaign/commands.hpp"
#include "fuzz/commands/commands.hpp"
#include "fuzz/options/command.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kPrefix = "diffdnn: ";

// CASES may hold any of benchdnn's options, so it is whatever the command's own flags leave over.
void add_cases(CLI::App& app, std::vector<std::string>& cases, bool& first_impl) {
  app.add_flag("--first-impl", first_impl, "Check only the implementation that is dispatched first");
  app.allow_extras()->final_callback([&] { cases = app.remaining(); });
  app.usage(fmt::format("diffdnn {} [OPTIONS] CASES", app.get_name()));
  app.footer(
      "CASES is benchdnn's arguments from the driver on, as in `--conv --dt=bf16 ic3ih5oc4kh3`. Or it is "
      "files, folders and `-`, holding whole lines, benchdnn's output, or an ONEDNN_VERBOSE log.");
}

void add_libraries_flag(CLI::App& app, std::vector<std::string>& libraries, const std::string& help) {
  app.add_option("--lib", libraries, help)->type_name("PATH")->allow_extra_args(false);
}

CLI::Option* add_junit_flag(CLI::App& app, std::filesystem::path& file) {
  return app.add_option("--junit", file, "Also write the verdicts as JUnit XML")->type_name("FILE");
}

void add_run(Commands& commands, CLI::App& program) {
  auto [app, options] =
      add_command(commands, program, "run", "Check cases against the reference", run_command);
  add_libraries_flag(app, options.libraries,
                     "The oneDNN to test; repeat it to compare the last with the first");
  add_cases(app, options.cases, options.first_impl);
  app.add_flag("--list", options.list, "Print the cases as lines, and run nothing")
      ->excludes(app.add_flag("--coverage", options.coverage, "Count the library's basic blocks that ran"))
      ->excludes(app.add_flag("--json", options.json, "Print a JSON object for each case and library"))
      ->excludes(add_junit_flag(app, options.junit));
  app.add_flag("--quiet", options.quiet, "Print only failures, changes and the totals")->excludes("--json");
}

void add_shrink(Commands& commands, CLI::App& program) {
  auto [app, options] =
      add_command(commands, program, "shrink", "Turn failing cases into one finding per bug", shrink_command);
  add_library_flag(app, options.library);
  add_cases(app, options.cases, options.first_impl);
  app.add_option("--out", options.out, "Write reports and reproducers here")->type_name("DIR");
  add_corpus_flag(app, options.corpus);
  add_benchdnn_flag(app, options.benchdnn);
  app.add_option("--limit", options.limit_seconds, "The time to spend on shrinking one failure")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e6).description(""))
      ->capture_default_str();
}

void add_replay(Commands& commands, CLI::App& program) {
  auto [app, options] =
      add_command(commands, program, "replay", "Check each known bug against its record", replay_command);
  add_libraries_flag(app, options.libraries, "The oneDNN to test; repeat it for several");
  add_junit_flag(app, options.junit);
  app.add_flag("--record", options.record, "Write the result for this release into each entry");
  app.add_option("CORPUS", options.corpus, "By default the shipped corpus")->type_name("DIR");
}

void add_corpus_add(Commands& commands, CLI::App& corpus) {
  auto [app, options] =
      add_command(commands, corpus, "add", "Keep findings as known bugs", corpus_add_command);
  app.add_option("--corpus", options.corpus, "The corpus to add to; by default the shipped one")
      ->type_name("DIR");
  app.add_option("--note", options.note, "A sentence about the cause");
  app.add_option("--upstream", options.upstream, "A link to the upstream report")->type_name("URL");
  app.add_option("FINDING", options.findings, "Folders such as diffdnn-out/findings/ID")
      ->type_name("DIR")
      ->required();
}

void add_gen(Commands& commands, CLI::App& program) {
  auto [app, options] =
      add_command(commands, program, "gen", "Print distinct random cases as lines", gen_command);
  app.add_option("--count", options.count, "How many")
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{0}, kMostGenerated).description(""))
      ->capture_default_str();
  app.add_option("--seed", options.seed, "The same seed gives the same lines")
      ->type_name("N")
      ->capture_default_str();
  add_space_flags(app, options.space);
}

void add_info(Commands& commands, CLI::App& program) {
  auto [app, options] =
      add_command(commands, program, "info", "Show the library, the CPU and the testable ISAs", info_command);
  add_library_flag(app, options.library);
}

int dispatch(int count, char** arguments) {
  CLI::App program(
      "Finds wrong results, stray memory accesses, crashes and hangs in oneDNN's CPU primitives.", "diffdnn");
  program.set_version_flag("--version", "diffdnn " DIFFDNN_VERSION);
  program.require_subcommand(0, 1);
  program.failure_message([](const CLI::App*, const CLI::Error& error) {
    std::string_view cause = error.what();
    if (cause.starts_with(kPrefix)) cause.remove_prefix(kPrefix.size());
    return fmt::format("{}{}\nSee `diffdnn --help` and `diffdnn COMMAND --help`.\n", kPrefix, cause);
  });
  Commands commands;
  add_run(commands, program);
  add_shrink(commands, program);
  add_replay(commands, program);
  add_gen(commands, program);
  add_info(commands, program);
  CLI::App& corpus = *program.add_subcommand("corpus", "Keep a finding, or export a campaign's seeds");
  add_corpus_add(commands, corpus);
  add_campaign_commands(commands, program, corpus);

  try {
    program.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? kExitPassed : kExitBadInput;
  }
  for (const Command& command : commands) {
    if (command.app->parsed()) return command.run();
  }
  fmt::print(stderr, "{}", program.help());
  return kExitBadInput;
}

int report(const std::exception& error, int status) {
  std::fflush(stdout);
  std::fprintf(stderr, "diffdnn: %s\n", error.what());
  return status;
}

}  // namespace
}  // namespace diffdnn

int main(int count, char** arguments) {
  using namespace diffdnn;
  try {
    const int status = dispatch(count, arguments);
    if (std::fflush(stdout) != 0)
      throw SetupError(fmt::format("cannot write the output: {}", std::strerror(errno)));
    return status;
  } catch (const InputError& error) {
    return report(error, kExitBadInput);
  } catch (const std::exception& error) {
    return report(error, kExitUntested);
  }
}

// How a subcommand joins the program, and the flags that several of them share. CLI11 is slow to compile:
// include this only where flags are declared, and keep each command's work in a function of plain options.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "fuzz/options/choices.hpp"

namespace diffdnn {

// After parsing, the program calls `run` of the command whose `app` was given. It returns the exit status, or
// throws InputError (2) or SetupError (125).
struct Command {
  CLI::App* app = nullptr;
  std::function<int()> run;
};
using Commands = std::vector<Command>;

// Adds a subcommand that calls `work`, and returns it with the options that its flags should fill:
//   auto [app, options] = add_command(commands, program, "gen", "Print random cases", gen_command);
template <class Options>
std::pair<CLI::App&, Options&> add_command(Commands& commands, CLI::App& parent, const std::string& name,
                                           const std::string& help, int (*work)(const Options&)) {
  const auto options = std::make_shared<Options>();
  CLI::App* app = parent.add_subcommand(name, help);
  commands.push_back({app, [options, work] { return work(*options); }});
  return {*app, *options};
}

inline void add_library_flag(CLI::App& app, std::filesystem::path& path) {
  app.add_option("--lib", path, "The oneDNN to test: libdnnl.so, or a folder that holds it")
      ->type_name("PATH");
}

inline void add_corpus_flag(CLI::App& app, std::string& corpus) {
  app.add_option("--corpus", corpus, "Seeds and known bugs; by default the shipped corpus")
      ->type_name("DIR|none");
}

inline void add_benchdnn_flag(CLI::App& app, std::filesystem::path& path) {
  app.add_option("--benchdnn", path, "Also try each finding in this benchdnn")
      ->type_name("PATH")
      ->check(CLI::ExistingFile.description(""));
}

inline void add_space_flags(CLI::App& app, SpaceFlags& flags) {
  app.add_option("--driver", flags.drivers, "Drivers, such as conv,matmul; by default all")
      ->type_name("LIST");
  app.add_option("--isa", flags.isas, "ISA caps: native, all, or a list such as avx2,amx")
      ->type_name("LIST")
      ->capture_default_str();
  app.add_option("--threads", flags.threads, "Thread counts, such as 1,3")
      ->type_name("LIST")
      ->capture_default_str();
}

}  // namespace diffdnn

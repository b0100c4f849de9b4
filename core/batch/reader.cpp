#include "core/batch/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "core/batch/transcript.hpp"
#include "core/support/error.hpp"

namespace diffdnn {
namespace {

namespace fs = std::filesystem;

void read_command_line(std::span<const std::string> arguments, const Environment& defaults,
                       const CaseSink& sink) {
  std::vector<Word> all;
  std::size_t column = 1;
  for (const std::string& argument : arguments) {
    if (!all.empty() && all.back().text.starts_with('#')) {
      all.back().text += ' ' + argument;
    } else {
      all.push_back({argument, column});
    }
    column += argument.size() + 1;
  }
  ShellCommand command;
  try {
    const auto is_start = [](const std::string& word) {
      return is_program(word) || word.starts_with('-') || word.contains('=');
    };
    if (!is_start(arguments.front()))
      refuse("'{}' comes before the driver; give either files or one command", arguments.front());
    command = parse_command(std::move(all), defaults);
  } catch (const InputError& error) {
    return sink.on_error(error.what());
  }
  expand_command(command, {}, sink);
}

// Hidden files are left out, and so is all that lies beside a finding's line: reports, sources, its batch
// file.
bool holds_cases(const fs::path& path) {
  constexpr auto kOthers = std::to_array<std::string_view>({".json", ".html", ".xml", ".md", ".c", ".cpp"});
  return !path.filename().string().starts_with('.') && path.filename() != "line.batch" &&
         !std::ranges::contains(kOthers, path.extension().string());
}

void read_path(const fs::path& path, const Environment& defaults, const CaseSink& sink, SeenProblems& seen) {
  const std::string name = path.string();
  std::error_code error;
  if (!fs::is_directory(path, error)) {
    std::ifstream stream(path);
    if (stream) return read_transcript(stream, name, defaults, sink, seen);
    return sink.on_error(message_at({name}, fmt::format("cannot open: {}", std::strerror(errno))));
  }
  std::vector<fs::path> entries;
  for (fs::directory_iterator at(path, error), end; at != end; at.increment(error)) {
    // A link to a folder could form a cycle.
    std::error_code ignored;
    const bool is_folder = at->is_directory(ignored) && !at->is_symlink(ignored);
    if ((is_folder || at->is_regular_file(ignored)) && holds_cases(at->path())) entries.push_back(at->path());
  }
  if (error) sink.on_error(message_at({name}, fmt::format("cannot list: {}", error.message())));
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) read_path(entry, defaults, sink, seen);
}

bool is_whole_line(const std::string& argument) {
  std::error_code ignored;
  return argument.contains("--") && argument.contains(' ') && !fs::exists(argument, ignored);
}

}  // namespace

Environment inherited_environment() {
  Environment environment;
  for (const char* name : {"DNNL_MAX_CPU_ISA", "ONEDNN_MAX_CPU_ISA", "OMP_NUM_THREADS"}) {
    if (const char* value = std::getenv(name))
      assign_variable(environment, fmt::format("{}={}", name, value));
  }
  return environment;
}

bool is_driver_flag(std::string_view argument) { return driver_of(argument) != nullptr; }

void read_cases(std::span<const std::string> arguments, const Environment& defaults, const CaseSink& sink) {
  const auto is_option = [](const std::string& argument) {
    return argument.starts_with("--") && !is_whole_line(argument);
  };
  if (std::ranges::any_of(arguments, is_option)) return read_command_line(arguments, defaults, sink);
  SeenProblems seen;
  for (const std::string& argument : arguments) {
    if (argument == "-") {
      read_transcript(std::cin, "stdin", defaults, sink, seen);
    } else if (is_whole_line(argument)) {
      std::istringstream text(argument);
      read_transcript(text, "argument", defaults, sink, seen);
    } else {
      read_path(argument, defaults, sink, seen);
    }
  }
}

void read_cases(std::istream& stream, std::string_view name, const Environment& defaults,
                const CaseSink& sink) {
  SeenProblems seen;
  read_transcript(stream, name, defaults, sink, seen);
}

}  // namespace diffdnn

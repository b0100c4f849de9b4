// One benchdnn command, as a shell would split it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/batch/sink.hpp"

namespace diffdnn {

struct Word {
  std::string text;
  std::size_t column = 0;
};

struct ShellCommand {
  const Primitive* primitive = nullptr;
  Environment environment;
  // Everything after the program but the driver flag, up to any pipe or redirection.
  std::vector<Word> arguments;
  // Without its '#', and with no column if there is none.
  Word comment;
};

// Removes quotes. A comment is the last word, and keeps its '#'.
std::vector<Word> shell_words(std::string_view line);
// Null unless the word is "--conv" or the like.
const Primitive* driver_of(std::string_view word);
// Whether the word names benchdnn, or the "__REPRO:" after which benchdnn prints its arguments.
bool is_program(std::string_view word);
// Takes "NAME=value", and ignores the variables that do not matter to a case. Throws InputError.
void assign_variable(Environment& environment, std::string_view assignment);
// The message for words that hold no driver flag, with a column.
std::string missing_driver(const std::vector<Word>& all);

// The program is optional, and anything may come before it: a prompt, variables, a launcher. Throws
// InputError, with a column.
ShellCommand parse_command(std::vector<Word> all, const Environment& defaults);

}  // namespace diffdnn

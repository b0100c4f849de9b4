#include "core/batch/line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/batch/command.hpp"
#include "core/batch/comment.hpp"
#include "core/batch/state.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

void append_arguments(std::string& line, const Case& c) {
  const bool has_rare_tag = std::ranges::any_of(c.operands, [](const Operand& operand) {
    return !operand.layout.is_strided() && !is_common_tag(operand.layout.tag);
  });
  if (has_rare_tag) line += "--allow-enum-tags-only=0 ";
  if (c.environment.create_only) line += "--mode=I ";
  for (const Options* options : {&c.primitive->options, &shared_options()}) {
    for (const Option& option : *options) {
      const std::string text = option.print(c);
      if (text.empty() || text == option.default_text) continue;
      line.append("--").append(option.name).append("=").append(shell_word(text)).append(" ");
    }
  }
  line += c.primitive->print_descriptor(c);
}

}  // namespace

Case parse_line(std::string_view line, const Environment& defaults) {
  std::optional<Case> found;
  const auto keep = [&](Case c, const Place& place) {
    if (found) throw InputError(message_at(place, "expected one case, but the line has several"));
    found = std::move(c);
  };
  const CaseSink sink{keep, [](const std::string& message) { throw InputError(message); }};
  const ShellCommand command = parse_command(shell_words(line), defaults);
  BatchState state(command, sink);
  for (const Word& word : command.arguments) state.take(word.text, {.column = word.column});
  state.finish({});
  if (!found) refuse("--match leaves no case");
  return std::move(*found);
}

std::string print_line(const Case& c) {
  constexpr std::size_t kUsualLength = 256;
  std::string line;
  line.reserve(kUsualLength);
  const auto out = std::back_inserter(line);
  if (c.environment.isa != Isa::native)
    fmt::format_to(out, "ONEDNN_MAX_CPU_ISA={} ", name_of(c.environment.isa));
  fmt::format_to(out, "OMP_NUM_THREADS={} benchdnn --{} ", c.environment.threads, c.primitive->name);
  append_arguments(line, c);
  line += print_comment(c);
  return line;
}

std::string print_arguments(const Case& c) {
  std::string arguments;
  append_arguments(arguments, c);
  return arguments;
}

}  // namespace diffdnn

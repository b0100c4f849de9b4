#include "core/batch/transcript.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/batch/line.hpp"
#include "core/batch/text_lines.hpp"
#include "core/batch/verbose.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

constexpr std::string_view kRepro = "__REPRO:";
constexpr std::string_view kBlanks = " \t\f\v";

std::string_view trimmed(std::string_view text, std::string_view letters = kBlanks) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(letters)));
  return text.substr(0, text.find_last_not_of(letters) + 1);
}

bool is_continued(std::string_view line) {
  const std::string_view text = trimmed(line);
  return text.ends_with('\\') && !text.starts_with('#') && !text.contains(" #");
}

// Joins shell continuation lines to `line`.
void continue_line(TextLines& lines, std::string& line) {
  bool continued = is_continued(line);
  for (std::string next; continued && line.size() <= kMaxLineLength;) {
    line.erase(line.rfind('\\'));
    if (!lines.next(next)) return;
    continued = is_continued(next);
    // A shell shows this prompt on such lines.
    line += next.starts_with("> ") ? next.substr(2) : next;
  }
}

// "export OMP_NUM_THREADS=3", with or without the export or a prompt.
bool only_sets_variables(const std::vector<Word>& all) {
  return std::ranges::all_of(all, [](const Word& word) {
    const std::string_view text = word.text;
    return text == "$" || text == "export" || text.starts_with('#') ||
           (text.contains('=') && text[0] >= 'A' && text[0] <= 'Z');
  });
}

class Transcript {
 public:
  Transcript(const Environment& defaults, const CaseSink& sink, SeenProblems& seen, std::size_t most_files)
      : defaults_(defaults), of_output_(defaults), sink_(&sink), seen_(&seen), most_files_(most_files) {}

  void take(std::string_view line, const Place& place) {
    if (is_verbose_line(line)) return take_verbose(line, place);
    const std::string_view text = trimmed(line);
    if (text.empty() || text.starts_with('#')) return;
    if (line.contains(kRepro)) return take_result(line, place);
    if (text.starts_with("create: --") || text.starts_with("run: --")) return take_start(line, place);
    if (text.starts_with("tests:")) is_output_ = true;
    std::vector<Word> all = shell_words(line);
    const bool has_driver = std::ranges::any_of(all, driver_of, &Word::text);
    const auto program = std::ranges::find_if(all, is_program, &Word::text);
    const bool has_program = all.end() - program > 1 && (program + 1)->text.starts_with('-');
    if (has_program) return take_command(std::move(all), place, sink_->on_error);
    if (has_driver && !is_output_) {
      // After other words, a driver flag may be a program's own output: "training with --pool max".
      const bool is_sure = all.front().text.starts_with('-') || all.front().text.contains('=');
      const auto hold = [this](const std::string& message) { hold_error(message); };
      return take_command(std::move(all), place, is_sure ? sink_->on_error : std::function(hold));
    }
    if (only_sets_variables(all)) return take_variables(all, place);
    if (!is_output_) hold_error(message_at(place, missing_driver(all)));
  }

  void finish(std::string_view name) {
    flush_started();
    if (is_output_) return;
    for (const std::string& message : strays_) sink_->on_error(message);
    if (stray_count_ > strays_.size()) {
      sink_->on_error(
          message_at({name}, fmt::format("{} more lines are not cases", stray_count_ - strays_.size())));
    }
  }

 private:
  // Reports an InputError from `step`, and says whether there was none. No step calls the sink, whose own
  // exceptions must pass.
  bool attempt(const Place& place, const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const InputError& error) {
      sink_->on_error(message_at(place, error.what()));
      return false;
    }
  }

  bool is_new(std::string_view problem) { return seen_->insert(stable_hash(problem)).second; }

  void take_verbose(std::string_view line, const Place& place) {
    is_output_ = true;
    std::optional<VerboseCall> call;
    if (!attempt(place, [&] { call = split_verbose_line(line); }) || !call || !is_new(call->whole)) return;
    const Primitive* primitive = logged_primitive(*call);
    if (primitive == nullptr) {
      if (!is_new(call->kind)) return;
      return sink_->on_notice(message_at(
          place, fmt::format("diffdnn has no driver for '{}', so it leaves out such lines", call->kind)));
    }
    Case c;
    if (!attempt(place, [&] { c = case_of(*primitive, *call, of_output_); })) return;
    if (is_new(print_line(c))) sink_->on_case(std::move(c), place);
  }

  void take_command(std::vector<Word> all, const Place& place,
                    const std::function<void(const std::string&)>& on_error) {
    constexpr std::size_t kMostRemembered = 100'000;
    flush_started();
    ShellCommand command;
    if (!attempt(place, [&] { command = parse_command(std::move(all), defaults_); })) return;
    of_output_ = command.environment;
    of_command_ = {};
    const auto remember = [&](Case c, const Place& origin) {
      if (of_command_.size() < kMostRemembered) of_command_.insert(stable_hash(print_arguments(c)));
      sink_->on_case(std::move(c), origin);
    };
    expand_command(command, place, {remember, on_error}, most_files_);
  }

  // A case in benchdnn's output. If the command that made the output came first, it has given the case
  // already.
  void take_reproducer(std::string_view line, const Place& place) {
    ShellCommand command;
    if (!attempt(place, [&] { command = parse_command(shell_words(line), of_output_); })) return;
    const auto unless_given = [&](Case c, const Place& origin) {
      if (!of_command_.contains(stable_hash(print_arguments(c)))) sink_->on_case(std::move(c), origin);
    };
    expand_command(command, place, {unless_given, sink_->on_error}, most_files_);
  }

  // "3:FAILED (errors:1 total:9) (0 ms) __REPRO: --conv ...". A closing block repeats the failures.
  void take_result(std::string_view line, const Place& place) {
    is_output_ = true;
    started_.clear();
    const std::string_view state = line.substr(0, line.find(kRepro));
    const bool failed =
        state.contains("FAILED") || state.contains("UNIMPLEMENTED") || state.contains("INVALID");
    if (!failed || failures_.insert(stable_hash(trimmed(line))).second) take_reproducer(line, place);
  }

  // With -v1 benchdnn names each case before it runs it. After a crash, no result follows.
  void take_start(std::string_view line, const Place& place) {
    is_output_ = true;
    const auto arguments = [](std::string_view text) { return text.substr(text.find("--")); };
    if (!started_.empty() && arguments(started_) != arguments(line)) flush_started();
    started_ = line;
    started_place_ = place;
  }

  void flush_started() {
    if (!started_.empty()) take_reproducer(std::exchange(started_, {}), started_place_);
  }

  void take_variables(const std::vector<Word>& all, const Place& place) {
    attempt(place, [&] {
      for (const Word& word : all) assign_variable(defaults_, word.text);
    });
    of_output_ = defaults_;
  }

  // It is a mistake unless the file turns out to be some program's output.
  void hold_error(const std::string& message) {
    constexpr std::size_t kMostReported = 20;
    if (++stray_count_ <= kMostReported) strays_.push_back(message);
  }

  Environment defaults_;
  // That of the latest command, which its output does not repeat.
  Environment of_output_;
  const CaseSink* sink_;
  SeenProblems* seen_;
  std::size_t most_files_;
  bool is_output_ = false;
  SeenProblems of_command_;
  SeenProblems failures_;
  std::string started_;
  Place started_place_;
  std::vector<std::string> strays_;
  std::size_t stray_count_ = 0;
};

}  // namespace

void read_transcript(std::istream& stream, std::string_view name, const Environment& defaults,
                     const CaseSink& sink, SeenProblems& seen, std::size_t most_batch_files) {
  TextLines lines(stream, name, sink);
  Transcript transcript(defaults, sink, seen, most_batch_files);
  for (std::string line; lines.next(line);) {
    const Place place = lines.place();
    if (trimmed(line).starts_with("```") && !trimmed(line, "` \t").contains(' ')) continue;
    continue_line(lines, line);
    if (line.size() > kMaxLineLength) {
      sink.on_error(
          message_at(place, fmt::format("continuation lines pass the limit of {} bytes", kMaxLineLength)));
      continue;
    }
    // Markdown's marks for code.
    std::ranges::replace(line, '`', ' ');
    transcript.take(line, place);
  }
  transcript.finish(name);
}

}  // namespace diffdnn

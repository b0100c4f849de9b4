#include "core/batch/batch_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "core/batch/state.hpp"
#include "core/batch/text_lines.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBatch = "--batch=";

// Passes tokens on to a state. Without a state it only checks the includes, and leaves pipes unread.
class Includer {
 public:
  Includer(BatchState* state, const CaseSink& sink, std::size_t most_files)
      : state_(state), sink_(&sink), most_files_(most_files) {}

  void walk(const ShellCommand& command, Place place) {
    if (!place.file.empty()) folders_.push_back(fs::path(place.file).parent_path());
    for (const Word& word : command.arguments) {
      place.column = word.column;
      take(word.text, place);
    }
  }

  void walk(std::istream& stream, std::string_view name) {
    const CaseSink silent{.on_error = [](const std::string&) {}};
    TextLines lines(stream, name, state_ == nullptr ? silent : *sink_);
    // A token waits here, since a backslash may yet glue the next one to it.
    std::string token;
    Place start;
    bool glued = false;
    for (std::string line; !refused_ && lines.next(line);) {
      for (std::string_view word : words(line)) {
        if (word.starts_with('#')) break;
        if (!glued && word != "\\") {
          take(token, start);
          token.clear();
          start = {name, lines.place().line, static_cast<std::size_t>(word.data() - line.data()) + 1};
        }
        glued = word.ends_with('\\');
        token += word.substr(0, word.size() - (glued ? 1 : 0));
        if (token.size() > kMaxLineLength) {
          return refuse_all(start,
                            fmt::format("backslashes join more than the limit of {} bytes", kMaxLineLength));
        }
      }
    }
    take(token, start);
  }

  bool refused() const { return refused_; }

 private:
  void take(std::string_view token, const Place& place) {
    if (refused_ || token.empty()) return;
    if (token.starts_with(kBatch)) {
      if (state_ == nullptr || !state_->is_spoiled(place)) include(token.substr(kBatch.size()), place);
    } else if (state_ != nullptr) {
      state_->take(token, place);
    }
  }

  void include(std::string_view name, const Place& place) {
    if (++files_ > most_files_) {
      return refuse_all(
          place, fmt::format("the command includes more than the limit of {} batch files", most_files_));
    }
    std::error_code ignored;
    const fs::path path = locate(name);
    if (state_ == nullptr && !fs::is_regular_file(path, ignored)) return;
    std::ifstream stream(path);
    if (!stream) {
      if (state_ != nullptr) {
        state_->report(
            place,
            fmt::format("cannot open the batch file '{}', here or beside the files read so far", name));
      }
      return;
    }
    if (std::ranges::any_of(open_,
                            [&](const fs::path& other) { return fs::equivalent(path, other, ignored); })) {
      return refuse_all(place, fmt::format("include cycle: '{}' is already being read; remove this --batch",
                                           path.string()));
    }
    if (open_.size() == kMaxBatchDepth) {
      return refuse_all(place, fmt::format("batch files nest deeper than the limit of {}", kMaxBatchDepth));
    }
    if (!std::ranges::contains(folders_, path.parent_path())) folders_.push_back(path.parent_path());
    open_.push_back(path);
    walk(stream, *names_.insert(path.string()).first);
    open_.pop_back();
  }

  // Empty if there is no such file.
  fs::path locate(const fs::path& name) const {
    const auto is_file = [](const fs::path& path) {
      std::error_code ignored;
      return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
    };
    if (is_file(name)) return name;
    const auto folder =
        std::ranges::find_if(folders_, [&](const fs::path& each) { return is_file(each / name); });
    return folder == folders_.end() ? fs::path() : *folder / name;
  }

  void refuse_all(const Place& place, std::string_view cause) {
    refused_ = true;
    sink_->on_error(message_at(place, cause));
  }

  BatchState* state_;
  const CaseSink* sink_;
  std::size_t most_files_;
  std::size_t files_ = 0;
  bool refused_ = false;
  // Where to look, oldest first, as benchdnn does.
  std::vector<fs::path> folders_;
  std::vector<fs::path> open_;
  // Places point into these.
  std::set<std::string> names_;
};

}  // namespace

void expand_command(const ShellCommand& command, const Place& place, const CaseSink& sink,
                    std::size_t most_files) {
  if (std::ranges::any_of(command.arguments,
                          [](const Word& word) { return word.text.starts_with(kBatch); })) {
    Includer rehearsal(nullptr, sink, most_files);
    rehearsal.walk(command, place);
    if (rehearsal.refused()) return;
  }
  BatchState state(command, sink);
  Includer includer(&state, sink, most_files);
  includer.walk(command, place);
  if (!includer.refused()) state.finish(place);
}

void expand_batch_text(const ShellCommand& command, std::istream& text, const CaseSink& sink) {
  BatchState state(command, sink);
  Includer includer(&state, sink, 0);
  includer.walk(command, {});
  includer.walk(text, "batch");
}

}  // namespace diffdnn

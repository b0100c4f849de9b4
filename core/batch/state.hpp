// benchdnn's batch language, but for --batch: sticky options, lists, --reset and --match.
#pragma once

#include <regex.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/batch/command.hpp"
#include "core/case/primitive.hpp"

namespace diffdnn {

// The most cases that one descriptor may expand to.
inline constexpr Dim kMaxCombinations = 1'000'000;

class BatchState {
 public:
  // The command gives the driver, the environment and the comment. Both outlive this, as do the places'
  // files.
  BatchState(const ShellCommand& command, const CaseSink& sink) : command_(&command), sink_(&sink) {}

  // An option changes the state, and a descriptor sends its cases to the sink.
  void take(std::string_view token, const Place& place);
  // Says a thing once, though a sticky option spoils many cases.
  void report(const Place& place, std::string_view cause);
  // After an unknown option, the rest of its line cannot mean what the user intended.
  bool is_spoiled(const Place& place) const {
    return spoiled_ && spoiled_->line == place.line && spoiled_->file == place.file;
  }
  // Reports a command that never came to a descriptor.
  void finish(Place place);

 private:
  void set(std::string_view name, std::string_view text, const Place& place);
  void set_pattern(const std::string& text);
  void reset();
  void expand(std::string_view descriptor, const Place& place);
  void emit(const Settings& settings, std::string_view descriptor, const Place& place);

  const ShellCommand* command_;
  const CaseSink* sink_;
  // Whole lists, and where each was given.
  Settings settings_;
  std::map<std::string, Place, std::less<>> places_;
  std::shared_ptr<regex_t> pattern_;
  std::optional<Place> spoiled_;
  bool has_seen_descriptor_ = false;
  std::set<std::string> reported_;
};

}  // namespace diffdnn

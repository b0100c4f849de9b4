// What a campaign prints.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/campaign/record.hpp"

namespace diffdnn {

// Standard output. A terminal gets one status line that is redrawn, and a log gets a plain line now and then.
// A failed write is ignored, since the campaign matters more.
class Console {
 public:
  Console();

  // The text ends in a newline.
  void say(std::string_view text);
  void show_status(const Sample& sample, double seconds_left, std::size_t new_findings);

 private:
  bool terminal_;
  bool status_shown_ = false;
  // The sample that the last rates were measured up to.
  std::optional<Sample> last_;
};

// "45s", "12m05s", "7h59m".
std::string print_duration(double seconds);
// Seconds, from "90", "90s", "20m", "1.5h", "2d" or "1h30m". Throws InputError, naming `flag`.
double parse_duration(std::string_view text, std::string_view flag);

// The totals, the line of each new finding, and where the report is.
std::string closing_words(const Record& record, const std::filesystem::path& folder);
// That of `fuzz` and `report`.
int exit_status_of(const Record& record);

}  // namespace diffdnn

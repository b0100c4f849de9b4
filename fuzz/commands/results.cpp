#include "fuzz/commands/results.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "core/findings/wording.hpp"
#include "core/support/text.hpp"

namespace diffdnn {

std::string print_details(const Result& result, std::string_view indent) {
  std::string failures;
  std::string unchecked;
  std::vector<std::string_view> passing;
  for (const Check& check : result.checks) {
    if (check.verdict == Verdict::pass) {
      passing.push_back(check.impl);
    } else if (check.verdict == Verdict::fail) {
      failures += fmt::format("{}{} fails, {}\n", indent, kernel_name(check), describe_failure(check));
    } else {
      unchecked += fmt::format("{}{} is {}: {}\n", indent, kernel_name(check),
                               name_in(kVerdictNames, check.verdict), check.reason);
    }
  }
  if (result.checks.empty() && !result.reason.empty())
    unchecked = fmt::format("{}{}\n", indent, result.reason);
  return failures +
         (passing.empty() ? "" : fmt::format("{}passes on {}\n", indent, fmt::join(passing, ", "))) +
         unchecked;
}

std::string print_json(std::string_view line, std::string_view library, const Result& result) {
  using Json = nlohmann::ordered_json;
  Json object;
  object["line"] = line;
  object["lib"] = library;
  object["verdict"] = name_in(kVerdictNames, result.verdict);
  object["reason"] = result.reason;
  object["vacuous"] = result.vacuous;
  Json& impls = object["impls"] = Json::array();
  for (const Check& check : result.checks) {
    Json& impl = impls.emplace_back();
    impl["name"] = check.impl;
    impl["verdict"] = name_in(kVerdictNames, check.verdict);
    if (check.verdict == Verdict::fail) impl["kind"] = name_in(kKindNames, check.kind);
    if (check.verdict != Verdict::pass) impl["reason"] = check.reason;
  }
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace diffdnn

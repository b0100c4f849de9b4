#include "core/findings/json.hpp"

#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "core/batch/line.hpp"
#include "core/findings/benchdnn.hpp"
#include "core/findings/stored.hpp"
#include "core/findings/wording.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace diffdnn {

using nlohmann::json;

namespace {

constexpr auto kReplayedNames =
    std::to_array<std::string_view>({"untried", "fails", "fails-on-dirty-heap", "not-shown"});

std::string text_at(const json& object, const char* key) { return object.at(key).get<std::string>(); }

// As text, since JSON has no NaN or infinity.
float real_at(const json& object, const char* key) {
  return std::strtof(text_at(object, key).c_str(), nullptr);
}

json mismatch_json(const Mismatch& mismatch) {
  return {{"tensor", mismatch.tensor},
          {"arg", mismatch.arg},
          {"dims", mismatch.dims},
          {"run", mismatch.run},
          {"count", mismatch.count},
          {"elements", mismatch.elements},
          {"got", print_real(mismatch.got)},
          {"low", print_real(mismatch.expected.low)},
          {"high", print_real(mismatch.expected.high)}};
}

Mismatch mismatch_from(const json& object) {
  return {.tensor = object.at("tensor"),
          .arg = object.at("arg"),
          .dims = object.at("dims"),
          .run = object.at("run"),
          .count = object.at("count"),
          .elements = object.at("elements"),
          .got = real_at(object, "got"),
          .expected = {real_at(object, "low"), real_at(object, "high")}};
}

}  // namespace

void to_json(json& object, const Finding& finding) {
  const Trigger& trigger = finding.trigger;
  object = {
      {"format", kFindingFormat},
      {"id", finding.id},
      {"status", name_in(kStatusNames, finding.status)},
      {"kind", name_in(kKindNames, finding.check.kind)},
      {"impl", finding.check.impl},
      {"line", benchdnn_line(finding)},
      {"hits", finding.hits},
      {"position", finding.check.position},
      {"reason", finding.check.reason},
      {"minimal", print_line(finding.minimal)},
      {"original", print_line(finding.original)},
      {"trigger", {{"driver", trigger.driver}, {"families", trigger.families}, {"facts", trigger.facts}}},
      {"confirmations", finding.confirmations},
      {"attempts", finding.attempts},
      {"emulated", found_by_emulation(finding)},
      {"filter", {{"parts", finding.filter.parts}, {"skip", finding.filter.skip}}},
      {"dispatched_on", json::array()},
      {"passing_cases", json::array()},
      {"passing_impls", finding.passing_impls}};
  for (const Isa isa : finding.dispatched_on) object["dispatched_on"].push_back(name_of(isa));
  for (const Case& c : finding.passing_cases) object["passing_cases"].push_back(print_line(c));
  if (finding.culprit) object["culprit"] = print_line(*finding.culprit);
  if (finding.check.mismatch) object["mismatch"] = mismatch_json(*finding.check.mismatch);
}

void from_json(const json& object, Finding& finding) {
  require_known_format(object.at("format"), kFindingFormat);
  const json& trigger = object.at("trigger");
  const json& filter = object.at("filter");
  finding = {.id = checked_id(text_at(object, "id")),
             .status = parse_name<Status>(kStatusNames, text_at(object, "status"), "status"),
             .minimal = parse_line(text_at(object, "minimal")),
             .check = {.impl = object.at("impl"),
                       .position = object.at("position"),
                       .verdict = Verdict::fail,
                       .reason = object.at("reason"),
                       .kind = parse_name<Kind>(kKindNames, text_at(object, "kind"), "kind")},
             .original = parse_line(text_at(object, "original")),
             .trigger = {trigger.at("driver"), trigger.at("families"), trigger.at("facts")},
             .hits = object.at("hits"),
             .confirmations = object.at("confirmations"),
             .attempts = object.at("attempts"),
             .filter = {filter.at("parts"), filter.at("skip")},
             .passing_impls = object.at("passing_impls")};
  for (const json& isa : object.at("dispatched_on")) {
    finding.dispatched_on.push_back(parse_isa(isa.get<std::string>()));
  }
  for (const json& line : object.at("passing_cases")) {
    finding.passing_cases.push_back(parse_line(line.get<std::string>()));
  }
  if (object.contains("culprit")) finding.culprit = parse_line(text_at(object, "culprit"));
  if (object.contains("mismatch")) finding.check.mismatch = mismatch_from(object.at("mismatch"));
}

void to_json(json& object, const Host& host) {
  object = {{"cpu", host.cpu},
            {"caches", {{"l1", host.caches.l1}, {"l2", host.caches.l2}, {"l3", host.caches.l3}}},
            {"system", host.system}};
}

void from_json(const json& object, Host& host) {
  const json& caches = object.at("caches");
  host = {object.at("cpu"), {caches.at("l1"), caches.at("l2"), caches.at("l3")}, object.at("system")};
}

void to_json(json& object, const LibraryInfo& library) {
  object = {{"path", library.path.string()},
            {"version", library.version},
            {"commit", library.commit},
            {"threading", library.threading}};
}

void from_json(const json& object, LibraryInfo& library) {
  library = {text_at(object, "path"), object.at("version"), object.at("commit"), object.at("threading")};
}

std::string print_sighting(const Sighting& sighting) {
  json object = sighting.finding;
  object["library"] = sighting.library;
  object["host"] = sighting.host;
  object["benchdnn"] = name_in(kReplayedNames, sighting.benchdnn);
  return object.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

Sighting parse_sighting(std::string_view text) try {
  const json object = json::parse(text);
  return {object.get<Finding>(), object.at("library"), object.at("host"),
          parse_name<Replayed>(kReplayedNames, text_at(object, "benchdnn"), "benchdnn result")};
} catch (const json::exception& error) {
  refuse("not a finding of diffdnn: {}", error.what());
}

}  // namespace diffdnn

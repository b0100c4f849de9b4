// Findings as JSON: `nlohmann::json(finding)` and `json.get<Finding>()`. Cases are stored as their lines.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "core/findings/sighting.hpp"

namespace diffdnn {

// Every stored finding carries it as "format". A release reads all formats up to its own.
inline constexpr int kFindingFormat = 1;

// Holds "id", "status", "kind", "impl", "line" and "hits" at its top level, so it can stand in a summary.
void to_json(nlohmann::json& json, const Finding& finding);
// Throws InputError for a later format or a bad value, and nlohmann's exceptions for a missing key.
void from_json(const nlohmann::json& json, Finding& finding);

void to_json(nlohmann::json& json, const Host& host);
void from_json(const nlohmann::json& json, Host& host);
void to_json(nlohmann::json& json, const LibraryInfo& library);
void from_json(const nlohmann::json& json, LibraryInfo& library);

// The text of finding.json: the finding's keys, with "library", "host" and "benchdnn".
std::string print_sighting(const Sighting& sighting);
// Throws InputError.
Sighting parse_sighting(std::string_view text);

}  // namespace diffdnn

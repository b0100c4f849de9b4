// Records and updates as JSON text, each on one line.
#pragma once

#include <string>
#include <string_view>

#include "fuzz/campaign/link.hpp"
#include "fuzz/campaign/record.hpp"

namespace diffdnn {

// Stored as "format" in campaign.json and summary.json. A release reads all formats up to its own.
inline constexpr int kCampaignFormat = 1;

std::string encode(const Record& record);
// Throws InputError.
Record decode_record(std::string_view text);

std::string encode(const Update& update);
Update decode_update(std::string_view text);

// The text of summary.json. `findings` are the record's distinct ones.
std::string encode_summary(const Record& record, const std::vector<Finding>& findings);

}  // namespace diffdnn

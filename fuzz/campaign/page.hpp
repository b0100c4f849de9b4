#pragma once

#include <string>
#include <vector>

#include "fuzz/campaign/record.hpp"

namespace diffdnn {

// The text of report.html, which needs no other file. `findings` are the record's distinct ones.
std::string render_page(const Record& record, const std::vector<Finding>& findings);

}  // namespace diffdnn

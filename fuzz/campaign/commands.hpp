// What the rest of the program needs from campaigns.
#pragma once

#include <vector>

#include "fuzz/campaign/folder.hpp"

namespace CLI {
class App;
}

namespace diffdnn {

struct Command;

// Adds `fuzz` and `report` to `program`, and `export` to `corpus`.
void add_campaign_commands(std::vector<Command>& commands, CLI::App& program, CLI::App& corpus);

}  // namespace diffdnn

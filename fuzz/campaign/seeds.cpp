#include "fuzz/campaign/seeds.hpp"

#include <map>
#include <set>

#include "core/batch/line.hpp"
#include "core/batch/reader.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "fuzz/campaign/folder.hpp"

namespace diffdnn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kReset = "--reset ";
constexpr std::string_view kBatch = " --batch=";
// They are all held in memory.
constexpr std::size_t kMostCases = 200'000;

std::string file_name(const Case& c) {
  const Isa isa = c.environment.isa;
  if (isa == Isa::native) return fmt::format("{}.batch", c.primitive->name);
  return fmt::format("{}-{}.batch", c.primitive->name, name_of(isa));
}

void read_batch(const fs::path& file, std::vector<Case>& cases) {
  const std::string text = read_file(file);
  std::string command;
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (line.starts_with("# ") && line.contains(kBatch)) command = line.substr(2, line.find(kBatch) - 2);
    if (line.starts_with('#') || words(line).empty()) continue;
    try {
      if (command.empty()) refuse("a comment such as '# benchdnn --conv --batch=conv.batch' must come first");
      cases.push_back(parse_line(
          fmt::format("{} {}", command, line.substr(line.starts_with(kReset) ? kReset.size() : 0))));
    } catch (const InputError& error) {
      refuse("{}:{}: {}", file.string(), number, error.what());
    }
  }
}

}  // namespace

std::size_t export_seeds(std::span<const Seed> seeds, const fs::path& folder) {
  // File, then command, then arguments.
  std::map<std::string, std::map<std::string, std::set<std::string>>> files;
  std::size_t count = 0;
  for (const Seed& seed : seeds) {
    const Case c = parse_line(seed.line);
    // benchdnn would try to allocate it.
    if (c.environment.create_only) continue;
    const std::string line = print_line(c);
    const std::size_t end = line.find(' ', line.find("--"));
    count += files[file_name(c)][line.substr(0, end)].insert(line.substr(end + 1)).second;
  }
  for (const auto& [name, commands] : files) {
    std::string text;
    for (const auto& [command, entries] : commands) {
      text += fmt::format("# {}{}{}\n", command, kBatch, name);
      for (const std::string& entry : entries) text += fmt::format("{}{}\n", kReset, entry);
    }
    write_file(folder / name, text);
  }
  return count;
}

std::vector<Case> load_seeds(const fs::path& path) {
  std::vector<Case> cases;
  if (!campaign_folders(path).empty()) {
    for (const Seed& seed : load_merged({&path, 1}).seeds) cases.push_back(parse_line(seed.line));
    return cases;
  }
  for (const fs::path& file : entries_of(path / "seeds")) {
    if (file.extension() == ".batch") {
      read_batch(file, cases);
    } else if (!file.filename().string().starts_with('.')) {
      cases.append_range(read_all_cases(file));
    }
  }
  return cases;
}

std::vector<Case> read_all_cases(const fs::path& path) {
  std::vector<Case> cases;
  const std::string argument = path.string();
  read_cases({&argument, 1}, {},
             {.on_case =
                  [&](Case c, const Place&) {
                    if (cases.size() == kMostCases)
                      refuse("{}: holds over {} cases; give a sample", argument, kMostCases);
                    cases.push_back(std::move(c));
                  },
              .on_error = [](const std::string& message) { fmt::println(stderr, "diffdnn: {}", message); }});
  return cases;
}

}  // namespace diffdnn

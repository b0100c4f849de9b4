#include "fuzz/options/choices.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/execute/library.hpp"
#include "core/support/error.hpp"
#include "core/support/locations.hpp"
#include "core/support/text.hpp"

namespace diffdnn {
namespace {

template <class T>
void add_once(std::vector<T>& items, T item) {
  if (!std::ranges::contains(items, item)) items.push_back(item);
}

}  // namespace

Space parse_space(const SpaceFlags& flags) {
  Space space{.isas = {}, .threads = {}};
  if (!flags.drivers.empty() && flags.drivers != "all") {
    for (const auto name : split(flags.drivers, ',')) add_once(space.primitives, &find_primitive(name));
  }
  for (const auto name : split(flags.isas, ',')) {
    for (const Isa isa : name == "all" ? testable_isas() : std::vector{parse_isa(name)}) {
      add_once(space.isas, isa);
    }
  }
  for (const auto count : split(flags.threads, ',')) {
    add_once(space.threads, static_cast<int>(parse_integer(count, "thread count", 1, kMaxThreads)));
  }
  return space;
}

void keep_runnable_isas(Space& space) {
  std::erase_if(space.isas, [](Isa isa) {
    if (can_run(isa)) return false;
    fmt::println(stderr, "diffdnn: this CPU can neither run nor emulate {}", name_of(isa));
    return true;
  });
  if (space.isas.empty()) throw SetupError("no ISA is left to test; `diffdnn info` lists the testable ones");
}

std::filesystem::path corpus_folder(const std::string& flag) {
  if (flag.empty()) return default_corpus();
  if (flag == "none") return {};
  if (!std::filesystem::is_directory(flag)) {
    refuse("{}: no such corpus; give a folder that holds bugs/ or seeds/, or `none`", flag);
  }
  return flag;
}

}  // namespace diffdnn

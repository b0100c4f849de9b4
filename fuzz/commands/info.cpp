#include <fmt/ranges.h>

#include <ranges>

#include "core/execute/executor.hpp"
#include "core/findings/corpus.hpp"
#include "fuzz/commands/commands.hpp"

namespace diffdnn {
namespace {

std::string describe_isa(Isa isa) {
  if (isa == Isa::native) return "native";
  return fmt::format("{}{}", name_of(isa), is_emulated(isa) ? " (emulated)" : "");
}

std::string_view describe_amx() {
  if (!can_run(Isa::amx))
    return "not testable: this CPU lacks it, and emulation needs AVX-512 with VNNI and BF16";
  return is_emulated(Isa::amx) ? "emulated" : "hardware";
}

}  // namespace

int info_command(const InfoOptions& options) {
  const Executor executor({.path = options.library});
  const LibraryInfo& library = executor.library();
  const auto show = [](std::string_view label, std::string_view value) {
    fmt::println("{:<11}{}", label, value);
  };
  show("library", library.path.string());
  show("version", fmt::format("{} (commit {})", library.version, library.commit));
  show("threading", library.threading);
  show("CPU", this_host().cpu);
  show("caches", describe(this_host().caches));
  show("ISAs", fmt::to_string(fmt::join(testable_isas() | std::views::transform(describe_isa), ", ")));
  show("AMX", describe_amx());
  show("drivers", fmt::to_string(fmt::join(primitives() | std::views::transform(&Primitive::name), ", ")));
  show("corpus", fmt::format("{} ({} known bugs)", default_corpus().string(),
                             load_known_bugs(default_corpus()).size()));
  return kExitPassed;
}

}  // namespace diffdnn

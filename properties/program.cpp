// The properties as a GoogleTest program.
#include <gtest/gtest.h>

#include <iostream>
#include <span>

#include "core/batch/line.hpp"
#include "core/findings/corpus.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "fuzz/options/command.hpp"
#include "properties/search.hpp"

namespace diffdnn {
namespace {

struct Flags {
  std::filesystem::path library = default_library();
  std::string corpus;
  SpaceFlags space{.isas = "all", .threads = "1,2,3,4"};
  double large_share = Space{}.large_share;
  std::string line;
};

// What the tests of one program share.
struct Bench {
  Bench(const Flags& flags, std::string_view program)
      : checker({.path = flags.library}),
        known(expected_findings(load_known_bugs(corpus_folder(flags.corpus)), checker.library().version)),
        space(parse_space(flags.space)),
        command(shell_word(program)) {
    keep_runnable_isas(space);
    space.large_share = flags.large_share;
    if (!flags.line.empty()) only = parse_line(flags.line);
    if (flags.library != default_library()) command += " --lib " + shell_word(flags.library.string());
    if (!flags.corpus.empty()) command += " --corpus " + shell_word(flags.corpus);
  }

  Checker checker;
  Findings known;
  Space space;
  std::optional<Case> only;
  // How a replay command starts.
  std::string command;
};

std::string explain(const Counterexample& counterexample, const Property& property, const Bench& bench) {
  std::string text = counterexample.violation.reason + "\n";
  for (const auto& [c, impl] : counterexample.violation.ran)
    text += fmt::format("Ran on {}:\n  {}\n", impl, print_line(c));
  const std::vector<Blame>& blames = counterexample.violation.blames;
  if (blames.front().fault.empty()) text += "The reference accepts each of these runs.\n";
  for (const Blame& blame : blames) {
    if (!blame.fault.empty())
      text += fmt::format("At fault is {}: {}\n  {}\n", blame.impl, blame.fault, print_line(blame.c));
  }
  return text + fmt::format("Replay:\n  {} --gtest_filter={} --line {}", bench.command,
                            shell_word(property.name), shell_word(print_line(counterexample.c)));
}

class PropertyTest : public testing::Test {
 public:
  PropertyTest(const Property& property, Bench& bench) : property_(&property), bench_(&bench) {}

  void TestBody() override {
    const Search result = bench_->only ? replay(*property_, *bench_->only, bench_->checker, bench_->known)
                                       : search(*property_, bench_->space, bench_->checker, bench_->known);
    RecordProperty("held", result.held);
    RecordProperty("inapplicable", result.inapplicable);
    fmt::println("Held for {} cases; {} more were inapplicable.", result.held, result.inapplicable);
    for (const auto& [id, count] : result.known) {
      RecordProperty("known-" + id, count);
      fmt::println("Stepped over {} with the known bug {}.", count, id);
    }
    if (result.counterexample) FAIL() << explain(*result.counterexample, *property_, *bench_);
    if (result.held == 0) GTEST_SKIP() << "No case could be checked.";
  }

 private:
  const Property* property_;
  Bench* bench_;
};

void register_test(const Property& property, Bench& bench) {
  const auto parts = split(property.name, '.');
  if (parts.size() != 2) refuse("the property '{}' needs a name like 'Suite.name'", property.name);
  testing::RegisterTest(std::string(parts[0]).c_str(), std::string(parts[1]).c_str(), nullptr, nullptr,
                        __FILE__, __LINE__, [&] { return new PropertyTest(property, bench); });
}

void add_flags(CLI::App& app, Flags& flags) {
  add_library_flag(app, flags.library);
  add_corpus_flag(app, flags.corpus);
  add_space_flags(app, flags.space);
  app.add_option("--large", flags.large_share, "The share of cases that may be large")
      ->check(CLI::Range(0.0, 1.0))
      ->capture_default_str();
  app.add_option("--line", flags.line, "Check this one case instead of drawing cases")->type_name("LINE");
  app.footer("GoogleTest's flags work too. RC_PARAMS='max_success=2000 seed=7' sets the count and the seed.");
}

}  // namespace

int run_properties(int argc, char** argv, const Properties& properties) {
  testing::InitGoogleTest(&argc, argv);
  Flags flags;
  CLI::App app("Checks properties of oneDNN's CPU primitives on random cases, and shrinks what breaks them");
  add_flags(app, flags);
  try {
    app.parse(argc, argv);
    require_valid_rc_params();
    Bench bench(flags, argv[0]);
    for (const Property& property : properties) register_test(property, bench);
    if (RUN_ALL_TESTS() != 0) return kExitFailed;
    const bool tested = testing::UnitTest::GetInstance()->successful_test_count() > 0;
    return tested || GTEST_FLAG_GET(list_tests) ? kExitPassed : kExitUntested;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitPassed : kExitBadInput;
  } catch (const InputError& error) {
    std::cerr << error.what() << '\n';
    return kExitBadInput;
  } catch (const SetupError& error) {
    std::cerr << error.what() << '\n';
    return kExitUntested;
  }
}

}  // namespace diffdnn

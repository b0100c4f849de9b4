// Campaigns as a user runs them. Each test waits for an event, never for a time.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "core/batch/line.hpp"
#include "core/findings/folder.hpp"
#include "core/support/files.hpp"
#include "core/support/locations.hpp"
#include "core/testing/planted.hpp"
#include "core/testing/program.hpp"
#include "fuzz/campaign/folder.hpp"
#include "fuzz/campaign/process.hpp"
#include "fuzz/campaign/seeds.hpp"

namespace diffdnn {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using Arguments = std::vector<std::string>;

constexpr std::string_view kWrongFromFive = "wrong-element kind=binary dst.1>=5";

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const fs::path& process : entries_of("/proc")) {
    std::string word;
    pid_t its_parent = 0;
    std::ifstream stat(process / "stat");
    pid_t id = 0;
    if (std::getline(stat >> id, word, ')') >> word >> its_parent && its_parent == parent)
      children.push_back(id);
  }
  return children;
}

class Campaigns : public testing::Test {
 protected:
  void TearDown() override {
    if (id != 0) stop(SIGKILL);
  }

  Arguments command(std::string_view fault, const Arguments& more) const {
    Arguments arguments{"fuzz", "--out", out, "--lib", plant(std::string(fault)).path};
    for (const auto& [flag, value] : {std::pair{"--driver", "binary"},
                                      {"--isa", "native"},
                                      {"--threads", "1"},
                                      {"--jobs", "1"},
                                      {"--seed", "1"},
                                      {"--corpus", "none"},
                                      {"--time", "9m"}}) {
      if (!std::ranges::contains(more, flag)) arguments.append_range(Arguments{flag, value});
    }
    arguments.append_range(more);
    return arguments;
  }

  void start(std::string_view fault, const Arguments& more = {}) {
    Arguments arguments = command(fault, more);
    arguments.insert(arguments.begin(), program_folder() / "diffdnn");
    std::vector<char*> words(arguments.size() + 1);
    std::ranges::transform(arguments, words.begin(), [](std::string& word) { return word.data(); });
    const FileDescriptor file(creat((scratch / "log").c_str(), 0600));
    id = fork();
    if (id != 0) return;
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(file.get(), stream);
    _exit(execv(words[0], words.data()));
  }

  // Returns its exit status, or minus the signal that ended it.
  int stop(int signal) {
    kill(id, signal);
    int status = 0;
    waitpid(std::exchange(id, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  // Fails if the campaign ends first.
  void await(const std::function<bool()>& event) {
    while (!event()) {
      siginfo_t end{};
      waitid(P_PID, id, &end, WEXITED | WNOHANG | WNOWAIT);
      if (end.si_pid != 0) throw std::runtime_error("the campaign ended: " + log());
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
  void await_text(std::string_view text) {
    await([&] { return log().contains(text); });
  }
  void await_checks(std::uint64_t count, const fs::path& folder) {
    await([&] { return total_tally(load_record(folder).value_or(Record{})).checks > count; });
  }

  // The finding of kWrongFromFive, or of another effect under its conditions.
  std::optional<Finding> planted(Kind kind = Kind::wrong_result) const {
    for (const fs::path& folder : entries_of(out / "findings")) {
      Finding finding = read_finding(folder).finding;
      if (finding.check.kind == kind && print_line(finding.minimal).contains("1x5")) return finding;
    }
    return std::nullopt;
  }

  std::string log() const { return read_file(scratch / "log"); }
  Record record() const { return load_record(out).value(); }

  ScratchFolder scratch;
  fs::path out = scratch / "out";
  pid_t id = 0;
};

TEST_F(Campaigns, ReportAPlantedFaultShrunkAndKnowItNextTime) {
  start(kWrongFromFive);
  await([&] { return planted().has_value(); });
  EXPECT_EQ(stop(SIGINT), 1) << log();

  const std::string name = planted()->id;
  EXPECT_THAT(log(), HasSubstr("NEW " + name));
  EXPECT_THAT(read_file(out / "report.html"), HasSubstr(name));
  const std::string summary = read_file(out / "summary.json");
  EXPECT_THAT(summary, HasSubstr(name));
  for (const std::string key : {"format", "cases", "checks", "cpu_seconds", "blocks", "impls", "hits"})
    EXPECT_THAT(summary, HasSubstr('"' + key + "\":"));
  EXPECT_GT(record().blocks.size(), 1000);

  const std::string last_night = std::exchange(out, scratch / "next");
  start(kWrongFromFive, {"--corpus", last_night});
  await_checks(0, out);
  stop(SIGTERM);
  EXPECT_EQ(read_finding(out / "findings" / name).finding.status, Status::known);
}

TEST_F(Campaigns, OutliveCrashes) {
  start("crash kind=binary dst.1>=5");
  await([&] { return planted(Kind::crash).has_value(); });
  await_checks(total_tally(record()).checks, out);
  EXPECT_EQ(stop(SIGTERM), 1) << log();
  EXPECT_EQ(record().runs.at(0).worker_restarts, 0);
}

TEST_F(Campaigns, ResumeAfterAKillWithNothingLostAndNoProcessLeft) {
  adopt_orphans();
  start(kWrongFromFive);
  await([&] { return planted().has_value(); });
  await_checks(0, out);
  EXPECT_EQ(stop(SIGKILL), -SIGKILL);
  while (wait(nullptr) > 0) continue;
  const Record before = record();
  const std::string name = planted()->id;

  start("none");
  await_text("Resuming");
  await_checks(total_tally(before).checks, out);
  EXPECT_EQ(stop(SIGTERM), 1) << log();
  const Record after = record();
  ASSERT_EQ(after.runs.size(), 1);
  EXPECT_LT(after.runs[0].seconds_left, before.runs[0].seconds_left);
  EXPECT_TRUE(std::ranges::includes(after.blocks, before.blocks));
  EXPECT_TRUE(std::ranges::contains(distinct_findings(after), name, &Finding::id));
}

TEST_F(Campaigns, ReplaceAKilledWorkerAndKeepOthersOutOfTheirFolder) {
  start("none");
  await_checks(0, out);
  const auto second = run_diffdnn(command("none", {}));
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr("is in use"));

  for (const pid_t worker : children_of(id)) kill(worker, SIGKILL);
  await_text("Replacing a worker: Killed");
  await([&] { return record().runs.at(0).worker_restarts == 1; });
  await_checks(total_tally(record()).checks, out);
}

TEST_F(Campaigns, ReplaceAWorkerThatOutgrowsItsMemory) {
  start("none", {"--memory", "1"});
  await_text("which is over --memory");
}

TEST_F(Campaigns, StopOnAFullDiskAndDamageNothing) {
  start("none");
  await_checks(0, out);
  stop(SIGTERM);
  const std::string saved = read_file(out / "campaign.json");
  const auto entries = entries_of(out);

  // A limit on the size of files fails a write halfway, as a full disk does.
  Arguments limited{"sh", "-c", "ulimit -f 8; exec \"$@\"", "sh", program_folder() / "diffdnn"};
  limited.append_range(command("none", {}));
  const auto result = run_process(limited);
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.err, HasSubstr("cannot write " + (out / "campaign.json").string()));
  EXPECT_EQ(read_file(out / "campaign.json"), saved);
  EXPECT_EQ(entries_of(out), entries);
}

TEST_F(Campaigns, RefuseBadOptionsAndFoldersOfOtherThings) {
  write_file(out / "thesis.tex", "mine");
  const std::vector<std::pair<Arguments, std::string>> refusals{
      {{}, "holds 'thesis.tex'"},
      {{"--shard", "1/2"}, "holds 'thesis.tex'"},
      {{"--time", "8x"}, "--time 8x"},
      {{"--shard", "3/2"}, "the shard's number"},
      {{"--around", out / "thesis.tex"}, "holds no case"}};
  for (const auto& [arguments, message] : refusals) {
    const auto result = run_diffdnn(command("none", arguments));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_THAT(run_diffdnn({"report", out}).err, HasSubstr("holds no campaign"));
  EXPECT_THAT(entries_of(out), testing::ElementsAre(out / "thesis.tex"));
}

TEST_F(Campaigns, AimAtAnImplementationAroundTheUsersLines) {
  write_file(scratch / "mine.txt", "benchdnn --binary 2x3:2x3\n");
  start("none", {"--impl", "ref", "--driver", "all", "--around", scratch / "mine.txt"});
  await_checks(100, out);
  stop(SIGTERM);
  EXPECT_THAT(log(), HasSubstr("--impl ref: hit rate"));
  const Tally tally = total_tally(record());
  EXPECT_THAT(tally.impls, testing::Each(testing::Key(HasSubstr("ref"))));
  EXPECT_THAT(tally.drivers, testing::ElementsAre(testing::Key("binary")));
}

TEST_F(Campaigns, SayWhenNothingWasChecked) {
  const auto result = run_diffdnn(command("none", {"--impl", "no such", "--time", "0.5"}));
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.err, HasSubstr("--impl 'no such': no implementation"));
}

TEST_F(Campaigns, MergeShardsAndExportTheirSeeds) {
  const fs::path root = out;
  for (const int index : {1, 3}) {
    start(kWrongFromFive, {"--shard", print_shard({index, 3})});
    out = folder_of(root, {index, 3});
    await([&] { return planted().has_value() && !record().seeds.empty(); });
    EXPECT_EQ(stop(SIGTERM), 0) << log();
    out = root;
  }
  const auto report = run_diffdnn({"report", out});
  EXPECT_EQ(report.status, 1) << report.err;
  EXPECT_THAT(report.out, HasSubstr("Missing shards: 2/3"));
  EXPECT_EQ(record().runs.size(), 2);
  EXPECT_EQ(std::ranges::count(distinct_findings(record()), planted()->id, &Finding::id), 1);

  const std::string summary = read_file(out / "summary.json");
  run_diffdnn({"report", out});
  EXPECT_EQ(read_file(out / "summary.json"), summary);

  EXPECT_EQ(run_diffdnn({"corpus", "export", "--out", scratch / "corpus", out}).status, 0);
  const auto exported = load_seeds(scratch / "corpus");
  EXPECT_FALSE(exported.empty());
  EXPECT_TRUE(std::ranges::all_of(
      exported, [all = load_seeds(out)](const Case& c) { return std::ranges::contains(all, c); }));
}

}  // namespace
}  // namespace diffdnn

// What a campaign stores and shows, without running one.
#include "fuzz/campaign/record.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include "core/batch/line.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/locations.hpp"
#include "core/testing/program.hpp"
#include "fuzz/campaign/codec.hpp"
#include "fuzz/campaign/console.hpp"
#include "fuzz/campaign/page.hpp"
#include "fuzz/campaign/picture.hpp"
#include "fuzz/campaign/seeds.hpp"

namespace diffdnn {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr std::string_view kLine = "benchdnn --binary 1x5:1x5";
constexpr std::string_view kMarkup = "</code><img src=x onerror=\"document.title='owned'\">{{ cases }}";

Finding finding_of(const std::string& id, const std::string& fact) {
  const Case c = parse_line(kLine);
  return {.id = id,
          .minimal = c,
          .check = {.impl = "jit:uni", .verdict = Verdict::fail},
          .original = c,
          .trigger = {"binary", {"jit"}, {fact}},
          .hits = 1};
}

Record shard_record(int index, const std::vector<Block>& blocks) {
  return {.runs = {{.id = std::to_string(index),
                    .shard = {index, 3},
                    .tally = {.checks = 10},
                    .timeline = {{.seconds = 1, .blocks = blocks.size()}},
                    .findings = {finding_of("shared", "src0 is f32")}}},
          .seeds = {{std::string(kLine), blocks}},
          .blocks = blocks};
}

// With markup wherever a user or the library chooses the text.
std::string page_with_markup() {
  const std::string text(kMarkup);
  Record record = shard_record(1, {4});
  record.library = {text, text, text, text};
  record.unreached = {text};
  auto& run = record.runs[0];
  run.aim = run.host.cpu = text;
  run.waiting = {text};
  run.tally.impls[text] = run.tally.skipped[text] = 1;
  Finding finding = finding_of("id", text);
  finding.check = {.impl = text, .reason = text, .mismatch = Mismatch{text, 0, {1, 5}, 0, 1, {3}}};
  finding.filter.parts = {text};
  return render_page(record, {finding});
}

TEST(Records, MergeOnceHoweverOftenTheyAreMerged) {
  Record record = shard_record(1, {4, 8});
  record.unreached = {"a", "b"};
  Record other = shard_record(3, {8, 9});
  other.unreached = {"b", "c"};
  merge(record, other);
  const std::string once = encode(record);
  merge(record, other);
  merge(record, decode_record(once));

  EXPECT_EQ(encode(record), once);
  EXPECT_EQ(total_tally(record).checks, 20);
  EXPECT_THAT(record.blocks, ElementsAre(4, 8, 9));
  EXPECT_THAT(record.unreached, ElementsAre("b"));
  EXPECT_THAT(missing_shards(record), ElementsAre(Shard{2, 3}));
  EXPECT_THAT(distinct_findings(record), ElementsAre(testing::Field(&Finding::hits, 2)));
}

TEST(Records, KeepTheLaterStateOfARunAndOnlySeedsThatAddBlocks) {
  Record later = shard_record(1, {4, 8});
  later.runs[0].seconds = 5;
  later.runs[0].tally.checks = 50;
  merge(later, shard_record(1, {4}));
  EXPECT_EQ(total_tally(later).checks, 50);
  EXPECT_EQ(later.seeds.size(), 1);
}

TEST(Records, OfALaterFormatOrCutShortAreRefused) {
  EXPECT_THAT([] { decode_record(R"({"format": 2})"); }, ThrowsMessage<InputError>(HasSubstr("newer")));
  EXPECT_THAT([] { decode_record(encode(shard_record(1, {})).substr(0, 99)); },
              ThrowsMessage<InputError>(HasSubstr("damaged")));
}

TEST(Durations, HaveUnitsAndLimits) {
  EXPECT_EQ(parse_duration("90", "--time"), 90);
  EXPECT_EQ(parse_duration("1h30m", "--time"), parse_duration("1.5h", "--time"));
  EXPECT_EQ(print_duration(parse_duration("2d61s", "--time")), "48h01m");
  for (const char* text : {"", "0", "-5", "h", "8x", "nan", "inf", "400d"})
    EXPECT_THROW(parse_duration(text, "--time"), InputError) << text;
}

TEST(Seeds, ComeBackFromBatchFilesWithTheirEnvironment) {
  const ScratchFolder corpus;
  const std::string capped = "ONEDNN_MAX_CPU_ISA=AVX2 OMP_NUM_THREADS=3 benchdnn --binary 2:2 # data=wide";
  EXPECT_EQ(export_seeds(std::vector<Seed>{{std::string(kLine)}, {capped}}, corpus / "seeds"), 2);
  EXPECT_THAT(load_seeds(corpus.path()),
              testing::UnorderedElementsAre(parse_line(kLine), parse_line(capped)));
}

TEST(Seeds, ThatShipCoverEveryDriver) {
  const auto seeds = load_seeds(default_corpus());
  for (const Primitive* primitive : primitives())
    EXPECT_TRUE(std::ranges::contains(seeds, primitive, &Case::primitive)) << primitive->name;
}

TEST(Pictures, PutEachWrongElementInItsCell) {
  const Picture small = picture_of({.tensor = "dst", .dims = {2, 3, 4}, .count = 2, .elements = {0, 23}});
  EXPECT_EQ(small.rows * small.columns, 24);
  EXPECT_EQ(small.wrong, fmt::format("M0 0h1v1h-1zM{} {}h1v1h-1z", small.columns - 1, small.rows - 1));

  const Picture large = picture_of({.dims = {1000, 2000}, .count = 9, .elements = {1'999'999}});
  EXPECT_EQ(large.wrong, "M95 47h1v1h-1z");
  EXPECT_THAT(large.caption, HasSubstr("the first 1 are shown"));
}

TEST(Page, KeepsTextAsText) {
  const std::string page = page_with_markup();
  EXPECT_THAT(page, Not(HasSubstr("<img")));
  EXPECT_THAT(page, HasSubstr("&lt;img src=x onerror=&quot;"));
  EXPECT_THAT(page, HasSubstr("{{ cases }}"));
}

TEST(Page, SelectsALineForCopyingInChromium) {
  if (run_process({"chromium", "--version"}).status != 0) GTEST_SKIP() << "chromium is not on PATH";
  const ScratchFolder scratch;
  write_file(scratch / "report.html", page_with_markup() + R"(<script>
    document.querySelector("#waiting ~ .line button").click();
    document.documentElement.textContent =
        `images ${document.images.length}, selected ${encodeURI(getSelection().toString().slice(0, 11))}`;
  </script>)");
  std::vector<std::string> command{"chromium",
                                   "--headless",
                                   "--disable-gpu",
                                   "--disable-quic",
                                   "--no-first-run",
                                   "--disable-background-networking",
                                   "--disable-component-update",
                                   "--disable-sync",
                                   "--user-data-dir=" + scratch / "profile",
                                   "--dump-dom",
                                   "file://" + scratch / "report.html"};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  EXPECT_THAT(run_process(command).out, HasSubstr("images 0, selected %3C/code%3E%3Cimg"));
}

}  // namespace
}  // namespace diffdnn

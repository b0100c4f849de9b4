#include "fuzz/campaign/commands.hpp"

#include "fuzz/campaign/fuzz.hpp"
#include "fuzz/campaign/merge.hpp"
#include "fuzz/options/command.hpp"

namespace diffdnn {
namespace {

void add_fuzz(Commands& commands, CLI::App& program) {
  constexpr int kMostJobs = 1024;
  auto [app, options] = add_command(commands, program, "fuzz", "Run a campaign, or resume one", fuzz_command);
  app.add_option("--time", options.time, "Wall time, such as 90, 20m or 8h")
      ->type_name("TIME")
      ->capture_default_str();
  app.add_option("--cpu-time", options.cpu_time, "Stop sooner, once all processes have used this much")
      ->type_name("TIME");
  app.add_option("--jobs", options.jobs, "Workers; by default one for each core")
      ->type_name("N")
      ->check(CLI::Range(1, kMostJobs).description(""));
  app.add_option("--memory", options.memory_mb, "A worker that outgrows this is replaced")
      ->type_name("MB")
      ->check(CLI::Range(1, 1 << 30).description(""))
      ->capture_default_str();
  app.add_option("--seed", options.seed, "By default a random one")->type_name("N");
  app.add_option("--out", options.out, "The campaign's folder")->type_name("DIR")->capture_default_str();
  app.add_option("--shard", options.shard, "Be one of N campaigns that share --out")->type_name("K/N");
  add_space_flags(app, options.space);
  app.add_option("--impl", options.aim, "Check only implementations whose name holds this text")
      ->type_name("TEXT");
  app.add_option("--around", options.around, "Mutate the cases in this file of lines or verbose log")
      ->type_name("FILE");
  add_corpus_flag(app, options.corpus);
  app.add_option("--seeds", options.seeds, "Also start from the seeds of this campaign or corpus")
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory.description(""));
  app.add_flag("--unguided", options.unguided, "Draw every case afresh, with no feedback");
  add_library_flag(app, options.library);
}

void add_campaigns(CLI::App& app, MergeOptions& options) {
  app.add_option("CAMPAIGN", options.campaigns, "The --out folders of `diffdnn fuzz`")
      ->type_name("DIR")
      ->required();
}

}  // namespace

void add_campaign_commands(Commands& commands, CLI::App& program, CLI::App& corpus) {
  add_fuzz(commands, program);

  auto [report, report_options] =
      add_command(commands, program, "report", "Merge campaigns, and write their report", report_command);
  report.add_option("--out", report_options.out, "By default the one folder given, or else diffdnn-report")
      ->type_name("DIR");
  add_campaigns(report, report_options);

  auto [exporter, export_options] = add_command(
      commands, corpus, "export", "Write the lines that added coverage as batch files", export_command);
  exporter
      .add_option("--out,--corpus", export_options.out,
                  "The corpus whose seeds/ to write; by default diffdnn-corpus")
      ->type_name("DIR");
  exporter
      .add_option("--count", export_options.count, "Keep only this many: those that added the most blocks")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
  add_campaigns(exporter, export_options);
}

}  // namespace diffdnn

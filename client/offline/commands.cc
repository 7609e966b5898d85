#include "client/offline/commands.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "client/accepted_by.h"
#include "client/offline/analyze.h"
#include "client/offline/bench.h"
#include "common/cli/command_line.h"
#include "gpu/probe/device_choice.h"

namespace chirpgrid {
namespace {

void add_analyze_command(CLI::App& app) {
  const auto options = std::make_shared<AnalyzeOptions>();
  CLI::App& command = *app.add_subcommand("analyze", "Search one unit, with no server");
  command.add_option("unit", options->unit_file, "A .sah or .wu file, or a Chirpgrid unit")
      ->required();
  command.add_option("-o,--output", options->output_file, "Also write OUT.sah or OUT.json")
      ->check(accepted_by(result_format_of));
  command.add_flag("--json", options->json, "Print JSON instead of a table");
  add_device_flags(command, options->device, options->threads);
  command.footer("Example: gpuclient analyze work_unit.sah -o result.sah");
  command.callback([options] { analyze(*options); });
}

void add_bench_command(CLI::App& app) {
  const auto options = std::make_shared<BenchOptions>();
  CLI::App& command = *app.add_subcommand("bench", "Time the search beside the FFT library alone");
  CLI::Option* units = command.add_option("units", options->unit_files,
                                          "Unit files (default: a drifting and a tracking unit)");
  command.add_option("--repeat", options->repeat, "Timed runs, of which the median counts")
      ->check(CLI::Range(1, 1000));
  command
      .add_option("--max-drift", options->max_drift_hz_per_s,
                  "Hz/s, for the made-up units (default: 100 on a GPU, 2 on the CPU)")
      ->check(CLI::Range(0.001, 500.0))
      ->excludes(units);
  command.add_flag("--json", options->json, "Print JSON instead of tables");
  add_device_flags(command, options->device, options->threads);
  command.footer("Example: gpuclient bench --device gpu --repeat 5 work_unit.sah");
  command.callback([options] { bench(*options); });
}

}  // namespace

void add_device_flags(CLI::App& command, std::string& device, unsigned& threads) {
  as_setting(command.add_option("--device", device, "auto (the default), cpu, gpu, or GPUs' UUIDs"))
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)  // The settings may have a list.
      ->delimiter(',')
      ->check(accepted_by(parse_device_list));
  as_setting(command.add_option("--threads", threads, "For the CPU (default: one for each core)"))
      ->check(CLI::Range(0, 1024));
}

void add_offline_commands(CLI::App& app) {
  add_analyze_command(app);
  add_bench_command(app);
}

}  // namespace chirpgrid

#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <system_error>

#include "client/offline/commands.h"
#include "common/cli/command_line.h"
#include "common/durations.h"
#include "common/files.h"
#include "common/text.h"
#include "gpu/probe/device_start.h"
#include "workunits/analysis.h"
#include "workunits/formats/unit_file.h"

namespace chirpgrid {
namespace {

struct AnalyzeOptions {
  std::string unit_file;
  std::string output_file;  // Or none.
  std::string device = "auto";
  unsigned threads = 0;  // For one on each core.
  bool json = false;
};

std::string format_among(const std::vector<const Analysis*>& analyses, const std::string& file) {
  const std::string extension = std::filesystem::path(file).extension();
  std::string choices;
  for (const Analysis* analysis : analyses) {
    for (const std::string& format : analysis->result_formats()) {
      const std::string choice = '.' + format;
      if (fold_case(extension) == choice) return format;
      if (choices.find(choice) == std::string::npos) {
        choices += (choices.empty() ? "" : " or ") + choice;
      }
    }
  }
  throw std::invalid_argument(file + " must end in " + choices);
}

std::string search_on_chosen_device(const LoadedUnit& unit, OpenDevice chosen,
                                    const AnalyzeOptions& options) {
  spdlog::info("{}", chosen.reason);
  spdlog::info("searching the {} {}s of {} on {}", unit.trials(),
               analysis_of(unit.settings()).trial_name(), unit.settings().name(),
               chosen.device.name);
  SearcherOpener open_cpu;
  if (chosen.device.is_gpu() && std::ranges::count(parse_device_list(options.device), "auto") > 0) {
    open_cpu = [&] { return open_first_device(kCpuDeviceId, options.threads).searcher; };
  }
  return search_with_fallback(unit, std::move(chosen.searcher), open_cpu);
}

// The file's extension, in lower case. Throws std::invalid_argument if no analysis writes such
// files.
std::string result_format_of(const std::string& output_file) {
  return format_among(all_analyses(), output_file);
}

void analyze(const AnalyzeOptions& options) {
  FirstDeviceStart device(options.device, options.threads);
  const std::unique_ptr<LoadedUnit> unit = load_for_analysis(read_unit_file(options.unit_file));
  if (!options.output_file.empty()) {
    format_among({&analysis_of(unit->settings())}, options.output_file);
    check_output_file(options.output_file, {options.unit_file});
  }

  const auto start = std::chrono::steady_clock::now();
  const std::string result = search_on_chosen_device(*unit, device.open(), options);
  if (const std::string why = unit->summarize(result).early_stop; !why.empty()) {
    spdlog::warn("{}", why);
  }
  spdlog::info("done in {:.2f} s", seconds_since(start));

  // The file comes first, in case the reader of a pipe has gone. If it fails, the result still
  // shows.
  const auto print = [&] {
    fmt::print("{}", unit->format_result(result, options.json ? "json" : "table"));
  };
  try {
    if (!options.output_file.empty()) {
      write_file_atomically(options.output_file,
                            unit->format_result(result, result_format_of(options.output_file)));
    }
  } catch (const std::system_error&) {
    print();
    throw;
  }
  print();
}

}  // namespace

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

}  // namespace chirpgrid

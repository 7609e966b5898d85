#include "client/search/command.h"

#include <CLI/CLI.hpp>
#include <memory>

#include "client/accepted_by.h"
#include "client/offline/commands.h"
#include "client/search/output.h"
#include "client/search/search.h"
#include "workunits/input_error.h"
#include "workunits/intake/recording_flags.h"
#include "workunits/intake/request.h"
#include "workunits/recordings/quantities.h"

namespace chirpgrid {
namespace {

FrequencyMask parse_mask(const std::string& text) {
  const size_t colon = text.find(':');
  const std::optional<double> low_hz = parse_hertz(text.substr(0, colon));
  const std::optional<double> high_hz =
      colon == std::string::npos ? std::nullopt : parse_hertz(text.substr(colon + 1));
  if (!low_hz || !high_hz || *low_hz >= *high_hz) {
    throw CLI::ValidationError("--mask",
                               '"' + text + "\" is not a rising range like 1574.4M:1576.4M");
  }
  return {0, *low_hz, *high_hz, ""};
}

void run_search(const LocalSearchOptions& options) {
  require_ordered(options.request.selection);
  try {
    change_settings("{}", options.request.settings);
  } catch (const InputError& error) {
    throw CLI::ValidationError(error.what());  // Bad settings are wrong usage, not a bad file.
  }
  if (!search_locally(options)) throw CLI::RuntimeError();
}

}  // namespace

void add_search_command(CLI::App& app) {
  const auto options = std::make_shared<LocalSearchOptions>();
  CLI::App& command =
      *app.add_subcommand("search", "Search recordings on this machine, with no server");
  add_input_flags(command, options->paths, options->request);
  CLI::Option* output = command
                            .add_option("-o,--output", options->output_file,
                                        "Write OUT.csv, OUT.json or OUT.dat instead of a table")
                            ->check(accepted_by(row_format_of))
                            ->type_name("FILE");
  command.add_flag("--json", options->json, "Print JSON instead of a table")
      ->excludes(output)
      ->excludes("--dry-run");
  command
      .add_option("--off-target-file", options->off_target_paths,
                  "Also search this file or folder, as off-target scans; may be repeated")
      ->allow_extra_args(false)
      ->type_name("PATH");
  command
      .add_option_function<std::vector<std::string>>(
          "--mask",
          [options](const std::vector<std::string>& ranges) {
            for (const std::string& range : ranges) options->masks.push_back(parse_mask(range));
          },
          "Flag the signals between two sky frequencies; may be repeated")
      ->allow_extra_args(false)
      ->type_name("LOW:HIGH");
  add_device_flags(command, options->device, options->threads);
  command.footer("Example: gpuclient search pass.sigmf-meta --max-drift 150 -o signals.csv");
  command.callback([options] { run_search(*options); });
}

}  // namespace chirpgrid

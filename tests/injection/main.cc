// Measures what the whole system finds, from recordings with known contents to the export.
// docs/science.md has the method.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "tests/injection/modes.h"

namespace chirpgrid {
namespace {

struct BenchArguments {
  BenchRun run;
  double rate_hz = 0;
  double duration_s = 0;
  double max_drift_hz_per_s = 0;
  std::vector<std::string> kinds{kInterferenceNames.begin(), kInterferenceNames.end()};
  double strongest_db = InterferenceChoice().strongest_db;
  double target_hz = 0;
  std::string only;
};

CLI::App& add_mode(CLI::App& app, const std::string& name, const std::string& about,
                   BenchArguments& given) {
  CLI::App& mode = *app.add_subcommand(name, about);
  CampaignOptions& campaign = given.run.campaign;
  mode.add_option("DEVICE", campaign.device, "As gpuclient's --device")->required();
  mode.add_option("RECORDINGS", given.run.recordings,
                  "How many to make, or to make of each real one")
      ->required()
      ->check(CLI::PositiveNumber);
  if (name != "real") {
    mode.add_option("RATE_HZ", given.rate_hz)->required()->check(CLI::PositiveNumber);
    mode.add_option("SECONDS", given.duration_s)->required()->check(CLI::PositiveNumber);
  }
  mode.add_option("MAX_DRIFT_HZ_PER_S", given.max_drift_hz_per_s)->required();
  mode.add_option("--programs", campaign.programs, "The folder of another build's programs")
      ->check(CLI::ExistingDirectory);
  mode.add_option("--keep", campaign.keep,
                  "A folder for the recordings and lists of their contents");
  mode.add_flag("--narrowband-only", campaign.narrowband_only, "Switch the tone search off");
  if (name != "noise") {
    mode.add_option("--false-alarms", given.run.false_alarms,
                    "With 1e-5, a narrow recording is searched in two stages, as a wide one is");
  }
  mode.add_option("--seed", given.run.seed, "For other recordings of the same kind");
  return mode;
}

void add_interference_options(CLI::App& mode, BenchArguments& given) {
  mode.add_option("--kinds", given.kinds, "Only these kinds of interference, with commas")
      ->delimiter(',')
      ->check(CLI::IsMember(given.kinds));
  mode.add_option("--strongest-db", given.strongest_db, "Over the noise in 10 kHz")
      ->capture_default_str();
}

InterferenceChoice chosen_interference(const BenchArguments& given) {
  InterferenceChoice choice{.kinds = {}, .strongest_db = given.strongest_db};
  for (const std::string& name : given.kinds) {
    choice.kinds.insert(static_cast<InterferenceKind>(std::ranges::find(kInterferenceNames, name) -
                                                      kInterferenceNames.begin()));
  }
  return choice;
}

bool run_mode(const std::string& mode, const BenchArguments& given) {
  const BenchRun& run = given.run;
  if (mode == "real") return measure_real_recordings(run, given.max_drift_hz_per_s, given.only);

  const Trial trial(made_up_stream(given.rate_hz, given.duration_s), given.max_drift_hz_per_s,
                    run.false_alarms);
  fmt::print("{}: {} s, drifts to {} Hz/s, FFTs to {:.2g} s\n", mode, given.duration_s,
             given.max_drift_hz_per_s, 1 / trial.bin_hz());
  fmt::print("{} units of {} samples\n", run.recordings * trial.layout.units(),
             trial.layout.unit_samples);
  if (mode == "tones") return measure_recovery(run, trial);
  if (mode == "depth") return measure_depth(run, trial, given.target_hz);
  if (mode == "noise") return measure_false_alarms(run, trial);
  if (mode == "hostile") return measure_hostile_bands(run, trial, chosen_interference(given));
  if (mode == "steady") return measure_steady_bands(run, trial, chosen_interference(given));
  (mode == "pulses" ? measure_pulses : measure_triplets)(run, trial);
  return true;
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) try {
  using namespace chirpgrid;
  BenchArguments given;
  CLI::App app("Plants signals in recordings, and counts what the real programs find");
  app.require_subcommand(1);
  app.footer("Example: split_injection_bench tones cpu 4 48000 7.5 10");
  add_mode(app, "tones", "Tones in clean noise", given);
  add_mode(app, "depth", "The weakest tones that are found in clean noise", given)
      .add_option("TARGET_HZ", given.target_hz, "The C/N0 at which half must be found")
      ->required()
      ->check(CLI::PositiveNumber);
  add_mode(app, "noise", "False alarms in clean noise", given);
  add_mode(app, "pulses", "Trains of bursts in clean noise, one to a recording", given);
  add_mode(app, "triplets", "Three bursts in clean noise, one set to a recording", given);
  add_interference_options(add_mode(app, "hostile", "Tones among made-up interference", given),
                           given);
  add_interference_options(
      add_mode(app, "steady", "False rows from interference with no drift", given), given);
  add_mode(app, "real", "Tones in real recordings", given)
      .add_option("--only", given.only, "Only the files whose names hold this");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return run_mode(app.get_subcommands().front()->get_name(), given) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}

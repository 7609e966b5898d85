// Measures the search of filterbanks through `gpuclient search`. docs/filterbank.md has the
// figures.

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>

#include "tests/injection/draws.h"
#include "tests/injection/filterbank/dirt.h"
#include "tests/injection/filterbank/files.h"
#include "tests/support/test_process.h"

namespace chirpgrid {
namespace {

struct FilterbankRun {
  std::string device = "cpu";
  int64_t channels = kGreenBankFineChannels;
  int64_t spectra = 16;
  double degrees_of_freedom = kGreenBankDegreesOfFreedom;
  double max_drift_hz_per_s = kDirtDriftHzPerS;
  int files = 1;
  uint64_t seed = 1;
  double false_alarms = 20;
  std::vector<std::string> kinds{kDirtKinds.begin(), kDirtKinds.end()};
  bool lists_faults = false;
  std::filesystem::path keep;
  std::vector<std::filesystem::path> paths;
  std::string baseline = R"(dd if="$0" of=/dev/null bs=4M status=none)";
  int runs = 5;

  // Fewer degrees of freedom come of shorter spectra.
  [[nodiscard]] SpectraShape shape() const {
    SpectraShape shape = green_bank_shape(channels, spectra);
    shape.spectrum_s *= degrees_of_freedom / kGreenBankDegreesOfFreedom;
    return shape;
  }
  [[nodiscard]] SpectraScene rippled_noise(int file) const {
    SpectraScene scene(shape());
    scene.seed = seed + file;
    scene.degrees_of_freedom = degrees_of_freedom;
    scene.add_coarse_channels(std::min(channels, kGreenBankFineChannels), 0.03);
    return scene;
  }
  [[nodiscard]] SearchFlags flags() const {
    return {"--device", device, "--max-drift", fmt::format("{}", max_drift_hz_per_s)};
  }
};

struct Outcome {
  double sigmas = 0;
  bool is_found = false;
};

// The strengths are even in their logarithm, so the share that is missed tells the half point.
double half_point(const std::vector<Outcome>& outcomes) {
  const auto [weakest, strongest] = std::ranges::minmax(outcomes, {}, &Outcome::sigmas);
  const auto missed = static_cast<double>(std::ranges::count(outcomes, false, &Outcome::is_found));
  return weakest.sigmas *
         std::pow(strongest.sigmas / weakest.sigmas, missed / static_cast<double>(outcomes.size()));
}

void measure_depth(const FilterbankRun& run) {
  std::vector<double> edges{0, 0.15, 0.5, 1};
  while (edges.back() < run.max_drift_hz_per_s) edges.push_back(2 * edges.back());
  while (edges[edges.size() - 2] >= run.max_drift_hz_per_s) edges.pop_back();
  edges.back() = run.max_drift_hz_per_s;
  std::vector<std::vector<Outcome>> bands(edges.size() - 1);
  size_t strays = 0;
  for (int file = 0; file < run.files; ++file) {
    SpectraScene scene = run.rippled_noise(file);
    Draws draws(scene.seed);
    const double pitch = run.max_drift_hz_per_s * scene.duration_s() / scene.shape.channel_hz + 200;
    for (double channel = pitch; channel + pitch < static_cast<double>(run.channels);
         channel += pitch) {
      const size_t band = scene.tones.size() % bands.size();
      const double smear =
          (edges[band] + edges[band + 1]) / 2 * scene.shape.spectrum_s / scene.shape.channel_hz;
      // Steps of the golden ratio fill the range more evenly than chance would.
      const double along = std::fmod(0.618034 * static_cast<double>(bands[band].size()), 1);
      bands[band].push_back({3.5 * std::pow(4, along) * std::pow(3 + smear * smear, 0.25)});
      scene.tones.push_back({channel + draws.between(0, 16),
                             draws.sign() * draws.between(edges[band], edges[band + 1]),
                             scene.cn0_hz_for(bands[band].back().sigmas)});
    }
    FoundRows rows = search_scene(scene, run.flags());
    std::vector<size_t> left(bands.size());
    for (size_t tone = scene.tones.size(); tone-- > 0;) {
      const size_t band = tone % bands.size();
      bands[band].rbegin()[static_cast<ptrdiff_t>(left[band]++)].is_found =
          take_row_of(scene, scene.tones[tone], rows).has_value();
    }
    strays += std::ranges::count_if(rows, [](const FoundRow& row) { return !row.has_flag("dc"); });
  }
  for (size_t band = 0; band < bands.size(); ++band) {
    const double sigmas = half_point(bands[band]);
    fmt::print("{} to {} Hz/s: half of {} are found at {:.1f} sigmas, or {:.2f} Hz\n", edges[band],
               edges[band + 1], bands[band].size(), sigmas,
               run.rippled_noise(0).cn0_hz_for(sigmas));
  }
  fmt::print("{} rows match no tone\n", strays);
}

void measure_noise_rows(const FilterbankRun& run) {
  SearchFlags flags = run.flags();
  flags.insert(flags.end(), {"--false-alarms", fmt::format("{}", run.false_alarms)});
  int64_t rows = 0;
  for (int file = 0; file < run.files; ++file) {
    rows += std::ranges::count_if(search_scene(run.rippled_noise(file), flags),
                                  [](const FoundRow& row) { return !row.has_flag("dc"); });
  }
  fmt::print("{} false alarms, where {:g} are predicted\n", rows, run.false_alarms * run.files);
}

void measure_dirt(const FilterbankRun& run) {
  fmt::print("{:<12} {:>14} {:>14} {:>7}\n", "kind", "sources found", "probes found", "strays");
  for (const std::string& kind : run.kinds) {
    const DirtyScene dirty(run.shape(), run.degrees_of_freedom, kind, run.seed);
    const DirtScore score = score_dirt(dirty, search_scene(dirty.scene, run.flags()));
    fmt::print("{:<12} {:>6} of {:>4} {:>6} of {:>4} {:>7}\n", kind, score.sources_found,
               dirty.sources.size(), score.probes_found, dirty.probes.size(), score.strays.size());
    if (!run.keep.empty()) write_filterbanks(dirty.scene, {run.keep / (kind + ".fil")});
    if (!run.lists_faults) continue;
    for (const std::string& line : score.missed) fmt::print("  missed: {}\n", line);
    for (const std::string& line : score.strays) fmt::print("  stray: {}\n", line);
  }
}

// Each coarse channel has a few tones, from weak to strong.
void write_files(const FilterbankRun& run) {
  SpectraScene scene = run.rippled_noise(0);
  Draws draws(run.seed);
  for (int64_t i = 0; i < 4 * std::max<int64_t>(run.channels / kGreenBankFineChannels, 1); ++i) {
    scene.tones.push_back({draws.between(0, static_cast<double>(run.channels)),
                           draws.between(-1, 1) * run.max_drift_hz_per_s,
                           scene.cn0_hz_for(draws.log_between(50, 1000))});
  }
  write_filterbanks(scene, run.paths);
}

struct ProcessCost {
  double wall_s = 0;
  double processor_s = 0;
  double peak_mib = 0;
};

ProcessCost cost_of(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  int status = posix_spawnp(&child, words[0], &quiet, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&quiet);
  rusage usage{};
  if (status != 0 || wait4(child, &status, 0, &usage) < 0 || status != 0) {
    throw std::runtime_error(command[0] + " failed");
  }
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          seconds(usage.ru_utime) + seconds(usage.ru_stime),
          static_cast<double>(usage.ru_maxrss) / 1024};
}

void measure_time(const FilterbankRun& run) {
  for (const std::filesystem::path& path : run.paths) {
    SearchFlags search = run.flags();
    search.insert(search.begin(), {built_program("gpuclient"), "search", path});
    std::array<std::vector<ProcessCost>, 2> costs;
    for (int i = 0; i < run.runs; ++i) {
      costs[0].push_back(cost_of({"sh", "-c", run.baseline, path}));
      costs[1].push_back(cost_of(search));
    }
    for (size_t i = 0; i < costs.size(); ++i) {
      std::ranges::sort(costs[i], {}, &ProcessCost::wall_s);
      const ProcessCost& median = costs[i][costs[i].size() / 2];
      fmt::print(
          "{} {:<8}: {:.2f} s ({:.2f} to {:.2f}), {:.2f} s of the processor, {:.0f} MiB in its "
          "largest process\n",
          path.filename().string(), i == 0 ? "baseline" : "search", median.wall_s,
          costs[i].front().wall_s, costs[i].back().wall_s, median.processor_s,
          std::ranges::max(costs[i], {}, &ProcessCost::peak_mib).peak_mib);
    }
  }
}

void add_modes(CLI::App& app, FilterbankRun& run) {
  app.option_defaults()->always_capture_default();
  const auto add_mode = [&](const char* name, const char* about,
                            void (*measure)(const FilterbankRun&)) {
    return app.add_subcommand(name, about)->fallthrough()->callback([&run, measure] {
      measure(run);
    });
  };
  app.add_option("--device", run.device, "As gpuclient's");
  app.add_option("--channels", run.channels)
      ->check(CLI::Range(kChannelsADirtSource, int64_t{1} << 30));
  app.add_option("--spectra", run.spectra)->check(CLI::PositiveNumber);
  app.add_option("--degrees-of-freedom", run.degrees_of_freedom)->check(CLI::Range(2.0, 1e8));
  app.add_option("--max-drift", run.max_drift_hz_per_s)->check(CLI::PositiveNumber);
  app.add_option("--seed", run.seed);
  add_mode("depth", "The strength at which half of the tones are found", measure_depth)
      ->add_option("--files", run.files)
      ->check(CLI::PositiveNumber);
  CLI::App& noise = *add_mode("noise", "False alarms on a rippled band", measure_noise_rows);
  noise.add_option("--files", run.files)->check(CLI::PositiveNumber);
  noise.add_option("--false-alarms", run.false_alarms, "For each file");
  CLI::App& dirty = *add_mode("dirty", "Weak tones among interference", measure_dirt);
  dirty.add_option("--kinds", run.kinds)->delimiter(',')->check(CLI::IsMember(run.kinds));
  dirty.add_option("--keep", run.keep, "A folder for the files")->check(CLI::ExistingDirectory);
  dirty.add_flag("--list", run.lists_faults, "Print each miss and stray");
  add_mode("write", "Write one scene as a .fil, an .h5 or both", write_files)
      ->add_option("FILE", run.paths)
      ->required()
      ->expected(1, 2);
  CLI::App& time = *add_mode("time", "Time and memory of whole searches", measure_time);
  time.add_option("FILE", run.paths)->required()->check(CLI::ExistingFile);
  time.add_option("--baseline", run.baseline,
                  "A shell command that is timed in turn, with the file as $0");
  time.add_option("--runs", run.runs)->check(CLI::PositiveNumber);
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) try {
  chirpgrid::FilterbankRun run;
  CLI::App app("Measures the search of made-up filterbanks like Green Bank's");
  app.require_subcommand(1);
  chirpgrid::add_modes(app, run);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}

// Tones planted in real recordings. band_survey.h says how their noise and their interference are
// measured. Each stream of a file is searched as a recording of its own.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "tests/injection/band_survey.h"
#include "tests/injection/modes.h"
#include "tests/support/test_data.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid {
namespace {

struct RealFile {
  std::string_view name;
  std::optional<double> sample_rate_hz{};  // Where the file does not give it.
};

// The folder's other files repeat the samples of V16, or hold no whole block.
constexpr std::array<RealFile, 8> kRealFiles = {{{"20200813T065220Z_77500_pa0rdt_iq.wav"},
                                                 {"SDRSharp_20130919_004154Z_14053kHz_IQ.wav"},
                                                 {"V16-beacon-NB-IoT-uplink.sigmf-meta"},
                                                 {"by701_squared.sigmf-meta"},
                                                 {"g001_433.92M_250k.cu8"},
                                                 {"sample_puppi.raw"},
                                                 {"sigmf_logo.sigmf-meta"},
                                                 {"voyager1_sideband.c64", 1674.107143}}};

// It is music that draws a picture on an oscilloscope. It has no noise, and its harmonics sweep
// through every frequency, so no tone in it is clear of interference. It is tallied apart.
constexpr std::string_view kMusicFile = "sigmf_logo.sigmf-meta";

// Noise this far under the band's highest is probably outside the receiver's filter. Tones there
// count like any others, and are tallied apart as well.
constexpr double kStopBandDb = -40;

struct RealTone {
  MadeUpTone tone;
  double clearance_hz = 0;
  double noise_db = 0;  // Against the band's highest.

  [[nodiscard]] std::string describe() const {
    return fmt::format("{}, {:.0f} Hz from interference, in noise {:.0f} dB under the highest",
                       describe_tone(tone), clearance_hz, -noise_db);
  }
};

struct PlantedRecording {
  std::string_view file;
  Trial trial;
  std::vector<RealTone> tones;
};

IqSamples read_whole_stream(Recording& recording, size_t stream) {
  IqSamples samples;
  const auto reader = recording.read(stream, {0, recording.description().streams[stream].samples});
  for (SampleBlock block = reader->next(); !block.samples.empty(); block = reader->next()) {
    samples.insert(samples.end(), block.samples.begin(), block.samples.end());
  }
  return samples;
}

// A recording of under a second tells only fast drifts from none, so its limit is raised.
Trial trial_for(const Stream& stream, double max_drift_hz_per_s, double false_alarms) {
  const double least_hz_per_s = Trial(stream, max_drift_hz_per_s).least_drift_hz_per_s();
  return {stream, std::max(max_drift_hz_per_s, std::ceil(3 * least_hz_per_s)), false_alarms};
}

// They are few enough to hold 1 or 2% of the noise's power, and for no file to outvote the rest.
std::vector<RealTone> draw_real_tones(const Trial& trial, const BandSurvey& survey, Draws& draws) {
  const int count = std::clamp<int>(trial.layout.bands * trial.longest_fft() / 4096, 1, 24);
  const auto clearance_hz = [&](const MadeUpTone& track) { return survey.clearance_hz(track); };
  std::vector<RealTone> tones;
  for (MadeUpTone& tone : draw_clear_tracks(trial, count, clearance_hz, draws)) {
    const double density = survey.noise_density(tone);
    tone.power = kPromisedStrength * trial.threshold_cn0_hz() * density;
    tones.push_back({tone, clearance_hz(tone), to_db(density / survey.highest_noise_density())});
  }
  return tones;
}

IqSamples with_tones(IqSamples samples, const Stream& stream, const std::vector<RealTone>& tones) {
  IqSamples planted(samples.size());
  for (const RealTone& one : tones) add_tone(one.tone, stream.sample_rate_hz, planted);
  for (size_t i = 0; i < samples.size(); ++i) {
    // A real-valued tone is the complex one and its mirror image.
    samples[i] += stream.real_valued ? planted[i] + std::conj(planted[i]) : planted[i];
  }
  return samples;
}

void plant_in_file(const BenchRun& run, size_t index, double max_drift_hz_per_s, Campaign& campaign,
                   std::vector<PlantedRecording>& planted) {
  const RealFile& file = kRealFiles.at(index);
  RecordingOptions options;
  options.sample_rate_hz = file.sample_rate_hz;
  const auto opened = open_recordings(test_data_folder().value() / "radio" / file.name, options);
  Recording& recording = *opened.at(0);
  Draws draws(run.seed_of(index));
  for (size_t i = 0; i < recording.description().streams.size(); ++i) {
    const Stream& stream = recording.description().streams[i];
    const IqSamples samples = read_whole_stream(recording, i);
    const BandSurvey survey(samples, stream.sample_rate_hz);
    const Trial trial = trial_for(stream, max_drift_hz_per_s, run.false_alarms);
    for (int round = 0; round < run.recordings; ++round) {
      const std::vector<RealTone> tones = draw_real_tones(trial, survey, draws);
      if (tones.empty()) {
        fmt::print("no place in stream {} of {} is clear of interference\n", i, file.name);
        break;
      }
      std::vector contents{fmt::format("stream {} of {}", i, file.name)};
      for (const RealTone& tone : tones) contents.push_back(tone.describe());
      campaign.add(stream, with_tones(samples, stream, tones), trial.settings, contents);
      planted.push_back({file.name, trial, tones});
    }
  }
}

}  // namespace

bool measure_real_recordings(const BenchRun& run, double max_drift_hz_per_s,
                             const std::string& only) {
  if (!test_data_folder())
    throw std::runtime_error("no folder of test data: set CHIRPGRID_TEST_DATA");
  Campaign campaign(run.campaign);
  std::vector<PlantedRecording> planted;
  for (size_t i = 0; i < kRealFiles.size(); ++i) {
    if (kRealFiles.at(i).name.find(only) == std::string_view::npos) continue;
    plant_in_file(run, i, max_drift_hz_per_s, campaign, planted);
  }
  if (planted.empty()) throw std::runtime_error("no recording was chosen");
  std::vector<ExportedSignals> signals = campaign.search();

  Tally total;
  Tally in_radio;
  Tally in_stop_band;
  std::map<std::string_view, Tally> by_file;
  for (size_t i = 0; i < planted.size(); ++i) {
    const auto& [file, trial, tones] = planted[i];
    for (const RealTone& one : tones) {
      const bool found = take_unflagged_row(trial, one.tone, signals[i]);
      total.count(found);
      if (file != kMusicFile) in_radio.count(found);
      by_file[file].count(found);
      if (one.noise_db < kStopBandDb) in_stop_band.count(found);
      if (found) continue;
      fmt::print("missed in recording {} ({}): {}\n", i, file, one.describe());
      print_rows_near(one.tone, signals[i], 5 * trial.tolerance_hz());
    }
    const auto unflagged = std::ranges::count_if(
        signals[i], [](const ExportedSignal& row) { return row.flags.empty(); });
    fmt::print(
        "recording {} ({}): FFTs to {:.2g} s, drifts to {:g} Hz/s, {} other rows, {} unflagged\n",
        i, file, 1 / trial.bin_hz(), trial.settings.max_drift_hz_per_s, signals[i].size(),
        unflagged);
  }
  for (const auto& [file, tally] : by_file)
    fmt::print("{} found {} of {}\n", file, tally.found, tally.all);
  fmt::print("in stop bands found {} of {}\n", in_stop_band.found, in_stop_band.all);
  fmt::print("in all files found {} of {}\n", total.found, total.all);
  fmt::print("in radio recordings found {} of {}\n", in_radio.found, in_radio.all);
  return in_radio.reaches(kPromisedShareAmongInterference);
}

}  // namespace chirpgrid

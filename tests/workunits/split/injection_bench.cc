// Measures what the whole system finds, from made-up recordings to the export. docs/science.md has
// the method, and draw_recovery.py draws the output.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <future>
#include <map>
#include <random>
#include <thread>

#include "tests/workunits/split/campaign.h"
#include "tests/workunits/split/split_units.h"
#include "workunits/search/plan.h"

namespace chirpgrid {
namespace {

constexpr const char* kUsage =
    "usage: split_injection_bench tones|noise DEVICE RECORDINGS RATE_HZ SECONDS "
    "MAX_DRIFT_HZ_PER_S\n"
    "example: split_injection_bench tones cpu 4 48000 7.5 10\n";

// A tone's power in the middle of a bin of the longest FFT, over the threshold.
constexpr std::array kStrengths = {0.4, 0.5, 0.6, 0.7, 0.8, 1.0, 1.2, 1.5,
                                   2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 4.0};
constexpr double kPromisedStrength = 2;
constexpr double kPromisedShare = 0.99;
constexpr double kFalseAlarmsAUnit = 1.5;

struct Trial {
  std::string device;
  int recordings = 0;
  SearchSettings settings;
  StreamLayout layout;

  [[nodiscard]] uint32_t longest_fft() const { return std::bit_floor(layout.search.fft_lengths()); }
  [[nodiscard]] double bin_hz() const { return layout.band_rate_hz() / longest_fft(); }
  // Recordings lie apart, so that a frequency tells which one a row is from.
  [[nodiscard]] double center_hz(int recording) const {
    return 1e9 + 2 * recording * layout.stream.sample_rate_hz;
  }
};

struct Injection {
  int recording = 0;
  MadeUpTone tone;
  double strength = 0;
};

// A third of the tones cross a sub-band's edge.
MadeUpTone draw_track(const Trial& trial, bool at_edge, std::mt19937_64& random) {
  const StreamLayout& layout = trial.layout;
  const auto within = [&](double reach) {
    return std::uniform_real_distribution<>(-reach, reach)(random);
  };
  const double drift = within(trial.settings.max_drift_hz_per_s);
  double middle_hz = within(layout.stream.sample_rate_hz / 2 - std::abs(drift) / trial.bin_hz());
  if (at_edge && layout.bands > 1) {
    const auto band = static_cast<int>(random() % (layout.bands - 1));
    middle_hz = within(20) + (random() % 2 == 0 ? layout.place(band, 0).usable.high_hz
                                                : layout.place(band + 1, 0).usable.low_hz);
  }
  return {middle_hz - drift * layout.stream.duration_s() / 2, drift};
}

bool tracks_meet(const MadeUpTone& a, const MadeUpTone& b, double duration_s) {
  constexpr double kApartHz = 10;
  const double first_hz = a.start_hz - b.start_hz;
  const double last_hz = a.frequency_hz(duration_s) - b.frequency_hz(duration_s);
  return std::min(first_hz, last_hz) < kApartHz && std::max(first_hz, last_hz) > -kApartHz;
}

// Together the tones raise a spectrum's mean by 1 or 2%. They keep apart where there is room, since
// two that meet in a short recording may come out as one.
std::vector<Injection> choose_injections(const Trial& trial) {
  const StreamLayout& layout = trial.layout;
  std::mt19937_64 random(1);
  const int a_recording = layout.bands * std::clamp<int>(trial.longest_fft() / 4096, 1, 24);
  std::vector<Injection> injections;
  for (int i = 0; i < trial.recordings * a_recording; ++i) {
    Injection next{i / a_recording, {}, kStrengths.at(i % kStrengths.size())};
    const auto meets = [&](const Injection& other) {
      return other.recording == next.recording &&
             tracks_meet(other.tone, next.tone, layout.stream.duration_s());
    };
    const bool at_edge = random() % 3 == 0;
    int tries = 0;
    do {
      next.tone = draw_track(trial, at_edge, random);
    } while (++tries < 20 && std::ranges::any_of(injections, meets));
    next.tone.power = next.strength * layout.search.spikes().threshold() / trial.longest_fft() /
                      layout.decimation;
    injections.push_back(next);
  }
  return injections;
}

std::vector<ExportedSignal> search_recordings(const Trial& trial,
                                              const std::vector<Injection>& injections) {
  const auto make_up = [&](int recording) {
    IqSamples samples = white_noise(trial.layout.stream.samples, recording);
    for (const Injection& injection : injections) {
      if (injection.recording != recording) continue;
      add_tone(injection.tone, trial.layout.stream.sample_rate_hz, samples);
    }
    return samples;
  };
  Campaign campaign;
  std::deque<std::future<IqSamples>> coming;
  int started = 0;
  for (int recording = 0; recording < trial.recordings; ++recording) {
    while (started < trial.recordings && coming.size() <= std::thread::hardware_concurrency()) {
      coming.push_back(std::async(std::launch::async, make_up, started++));
    }
    Stream stream = trial.layout.stream;
    stream.center_frequency_hz = trial.center_hz(recording);
    campaign.add(stream, coming.front().get(), trial.settings);
    coming.pop_front();
  }
  return campaign.search(trial.device);
}

void describe_miss(const Trial& trial, const Injection& missed,
                   const std::vector<ExportedSignal>& signals) {
  constexpr double kNearHz = 100;
  fmt::print("missed {:.1f} Hz at {:.2f} Hz/s in recording {}\n", missed.tone.start_hz,
             missed.tone.drift_hz_per_s, missed.recording);
  for (const ExportedSignal& signal : signals) {
    const double off_hz = signal.frequency_hz - trial.center_hz(missed.recording) -
                          missed.tone.frequency_hz(signal.time_s);
    if (std::abs(off_hz) > kNearHz) continue;
    fmt::print("  a {} {:+.2f} Hz from it at {:.1f} s, at {:.2f} Hz/s\n", signal.type, off_hz,
               signal.time_s, signal.drift_hz_per_s);
  }
}

bool measure_recovery(const Trial& trial) {
  const std::vector<Injection> injections = choose_injections(trial);
  const std::vector<ExportedSignal> signals = search_recordings(trial, injections);
  const double step_hz_per_s = make_plan(trial.layout.blank_unit(0)).chirp_step_hz_per_s;
  std::map<double, std::pair<int, int>> found_and_all;
  int64_t found_in_all = 0;
  for (const Injection& injection : injections) {
    const bool found = std::ranges::any_of(signals, [&](const ExportedSignal& signal) {
      const double true_hz =
          trial.center_hz(injection.recording) + injection.tone.frequency_hz(signal.time_s);
      return signal.type == "spike" &&
             std::abs(signal.frequency_hz - true_hz) <= 2 * trial.bin_hz() &&
             std::abs(signal.drift_hz_per_s - injection.tone.drift_hz_per_s) <= 12 * step_hz_per_s;
    });
    if (!found && injection.strength >= kPromisedStrength) describe_miss(trial, injection, signals);
    found_in_all += found ? 1 : 0;
    found_and_all[injection.strength].first += found ? 1 : 0;
    ++found_and_all[injection.strength].second;
  }
  for (const auto& [strength, counts] : found_and_all) {
    fmt::print("strength {:g} found {} of {}\n", strength, counts.first, counts.second);
  }
  fmt::print("other rows {}\n", std::ssize(signals) - found_in_all);
  const auto [found, all] = found_and_all[kPromisedStrength];
  return all > 0 && found >= kPromisedShare * all;
}

bool measure_false_alarms(Trial trial) {
  trial.settings.false_alarms = kFalseAlarmsAUnit * static_cast<double>(trial.layout.units());
  const std::vector<ExportedSignal> signals = search_recordings(trial, {});
  const std::array types = {"spike", "pulse", "triplet"};
  const double predicted = trial.recordings * trial.settings.false_alarms / types.size();
  bool as_predicted = true;
  for (const char* type : types) {
    const auto found =
        static_cast<double>(std::ranges::count(signals, type, &ExportedSignal::type));
    fmt::print("false {}s {:g} predicted {:g}\n", type, found, predicted);
    as_predicted = as_predicted && found > predicted / 3 && found < predicted * 3;
  }
  return as_predicted;
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) try {
  using namespace chirpgrid;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 6 || (words[0] != "tones" && words[0] != "noise")) {
    fmt::print(stderr, kUsage);
    return 2;
  }
  Trial trial;
  trial.device = words[1];
  trial.recordings = std::stoi(words[2]);
  trial.settings.max_drift_hz_per_s = std::stod(words[5]);
  trial.layout =
      lay_out_one(made_up_stream(std::stod(words[3]), std::stod(words[4])), trial.settings);
  fmt::print("{}: {} s, drifts to {} Hz/s, FFTs to {:.2g} s\n", words[0], words[4], words[5],
             1 / trial.bin_hz());
  fmt::print("{} units of {} samples\n", trial.recordings * trial.layout.units(),
             trial.layout.unit_samples);
  if (words[0] == "tones") fmt::print("threshold {:g}\n", trial.layout.search.spikes().threshold());
  return (words[0] == "tones" ? measure_recovery(trial) : measure_false_alarms(trial)) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}

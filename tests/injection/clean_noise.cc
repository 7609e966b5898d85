// Tones and false alarms in clean noise. draw_recovery.py draws what the tones give.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <future>
#include <map>
#include <random>
#include <span>
#include <thread>

#include "tests/injection/modes.h"

namespace chirpgrid {
namespace {

// A tone's power in the middle of a bin of the longest FFT, over the threshold.
constexpr std::array kStrengths = {0.4, 0.5, 0.6, 0.7, 0.8, 1.0, 1.2, 1.5,
                                   2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 4.0};
// Over the target.
constexpr std::array kDepthSteps = {0.35, 0.45, 0.55, 0.65, 0.75, 0.85,
                                    1.0,  1.3,  1.8,  2.4,  3.0,  4.0};
constexpr double kPromisedShare = 0.99;
constexpr double kFalseAlarmsAUnit = 1.5;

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

// Together the tones raise a spectrum's mean by 1 or 2%. They keep apart where there is room, since
// two that meet in a short recording may come out as one. A strength of 1 has the C/N0 `unit_hz`.
std::vector<Injection> choose_injections(const BenchRun& run, const Trial& trial,
                                         std::span<const double> strengths, double unit_hz,
                                         int crowding) {
  const StreamLayout& layout = trial.layout;
  std::mt19937_64 random(run.seed_of(1));
  const int a_recording =
      layout.bands * crowding * std::clamp<int>(trial.longest_fft() / 4096, 1, 24);
  std::vector<Injection> injections;
  for (int i = 0; i < run.recordings * a_recording; ++i) {
    Injection next{i / a_recording, {}, strengths[i % strengths.size()]};
    const auto meets = [&](const Injection& other) {
      return other.recording == next.recording &&
             tracks_meet(other.tone, next.tone, layout.stream.duration_s());
    };
    const bool at_edge = random() % 3 == 0;
    int tries = 0;
    do {
      next.tone = draw_track(trial, at_edge, random);
    } while (++tries < 20 && std::ranges::any_of(injections, meets));
    next.tone.power = next.strength * unit_hz / trial.rate_hz();
    injections.push_back(next);
  }
  return injections;
}

std::vector<ExportedSignals> search_recordings(const BenchRun& run, const Trial& trial,
                                               const std::vector<Injection>& injections) {
  const auto make_up = [&](int recording) {
    IqSamples samples = white_noise(trial.layout.stream.samples, run.seed_of(recording));
    for (const Injection& injection : injections) {
      if (injection.recording != recording) continue;
      add_tone(injection.tone, trial.layout.stream.sample_rate_hz, samples);
    }
    return samples;
  };
  Campaign campaign(run.campaign);
  std::deque<std::future<IqSamples>> coming;
  int started = 0;
  for (int recording = 0; recording < run.recordings; ++recording) {
    while (started < run.recordings && coming.size() <= std::thread::hardware_concurrency()) {
      coming.push_back(std::async(std::launch::async, make_up, started++));
    }
    std::vector<std::string> contents;
    for (const Injection& injection : injections) {
      if (injection.recording != recording) continue;
      contents.push_back(
          fmt::format("{}, of strength {:g}", describe_tone(injection.tone), injection.strength));
    }
    campaign.add(trial.layout.stream, coming.front().get(), trial.settings, contents);
    coming.pop_front();
  }
  return campaign.search();
}

void describe_miss(const Injection& missed, const ExportedSignals& signals) {
  constexpr double kNearHz = 100;
  fmt::print("missed {:.1f} Hz at {:.2f} Hz/s in recording {}\n", missed.tone.start_hz,
             missed.tone.drift_hz_per_s, missed.recording);
  for (const ExportedSignal& signal : signals) {
    const double off_hz = signal.frequency_hz - missed.tone.frequency_hz(signal.time_s);
    if (std::abs(off_hz) > kNearHz) continue;
    fmt::print("  a {} {:+.2f} Hz from it at {:.1f} s, at {:.2f} Hz/s\n", signal.type, off_hz,
               signal.time_s, signal.drift_hz_per_s);
  }
}

}  // namespace

bool measure_recovery(const BenchRun& run, const Trial& trial) {
  fmt::print("threshold {:g}\n", trial.threshold(v1::Detection::SPIKE));
  const std::vector<Injection> injections =
      choose_injections(run, trial, kStrengths, trial.threshold_cn0_hz(), 1);
  const std::vector<ExportedSignals> signals = search_recordings(run, trial, injections);
  std::map<double, Tally> by_strength;
  for (const Injection& injection : injections) {
    const ExportedSignals& rows = signals.at(injection.recording);
    const bool found = std::ranges::any_of(
        rows, [&](const ExportedSignal& row) { return trial.is_row_of(injection.tone, row); });
    if (!found && injection.strength >= kPromisedStrength) describe_miss(injection, rows);
    by_strength[injection.strength].count(found);
  }
  int64_t other_rows = 0;
  for (const ExportedSignals& rows : signals) other_rows += std::ssize(rows);
  for (const auto& [strength, tally] : by_strength) {
    fmt::print("strength {:g} found {} of {}\n", strength, tally.found, tally.all);
    other_rows -= tally.found;
  }
  fmt::print("other rows {}\n", other_rows);
  return by_strength[kPromisedStrength].reaches(kPromisedShare);
}

bool measure_depth(const BenchRun& run, const Trial& trial, double target_hz) {
  const std::vector<Injection> injections =
      choose_injections(run, trial, kDepthSteps, target_hz, 3);
  const std::vector<ExportedSignals> signals = search_recordings(run, trial, injections);
  std::map<double, Tally> by_strength;
  int64_t other_rows = 0;
  for (const ExportedSignals& rows : signals) other_rows += std::ssize(rows);
  for (const Injection& injection : injections) {
    const bool found = std::ranges::any_of(
        signals.at(injection.recording),
        [&](const ExportedSignal& row) { return trial.is_row_of(injection.tone, row); });
    by_strength[injection.strength * target_hz].count(found);
    other_rows -= found ? 1 : 0;
  }
  double half_hz = INFINITY;
  double last_hz = 0;
  double last_share = 0;
  for (const auto& [cn0_hz, tally] : by_strength) {
    fmt::print("{:.3g} Hz found {} of {}\n", cn0_hz, tally.found, tally.all);
    const double share = 1.0 * tally.found / tally.all;
    if (last_share < 0.5 && share >= 0.5)
      half_hz = std::lerp(last_hz, cn0_hz, (0.5 - last_share) / (share - last_share));
    last_hz = cn0_hz;
    last_share = share;
  }
  fmt::print("half are found at {:.2f} Hz\nother rows {}\n", half_hz, other_rows);
  return half_hz <= target_hz;
}

bool measure_false_alarms(const BenchRun& run, Trial trial) {
  trial.settings.false_alarms = kFalseAlarmsAUnit * static_cast<double>(trial.layout.units());
  std::map<std::string, double> found{{"path", 0}, {"pulse", 0}, {"spike", 0}, {"triplet", 0}};
  const double predicted =
      run.recordings * trial.settings.false_alarms / static_cast<double>(found.size());
  for (const ExportedSignals& rows : search_recordings(run, trial, {})) {
    for (const ExportedSignal& row : rows) ++found.at(row.of_a_path ? "path" : row.type);
  }
  bool as_predicted = true;
  for (const auto& [kind, count] : found) {
    fmt::print("false {}s {:g} predicted {:g}\n", kind, count, predicted);
    as_predicted = as_predicted && count > predicted / 3 && count < predicted * 3;
  }
  return as_predicted;
}

}  // namespace chirpgrid

// Trains of pulses, and triplets, in clean noise. A recording holds one, so that a strong one can
// hide no other, and every further row is its doing or the noise's.
//
// Strength 1 is the energy with which the bursts would just reach the threshold if each filled
// exactly one bin of one spectrum. Random bursts straddle bins and spectra, and so need more.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "tests/injection/modes.h"
#include "workunits/seti/plan/folds.h"

namespace chirpgrid {
namespace {

constexpr std::array kBurstStrengths = {1.0, 2.0, 3.0, 5.0, 10.0, 30.0, 300.0, 10000.0};

struct BurstShape {
  double width_s = 0;
  double period_s = 0;
  std::vector<Mark> marks;
  double threshold_energy = 0;  // Of each burst, over the noise in 1 Hz.
};

struct PlantedBursts {
  Carrier carrier;
  double width_s = 0;
  double period_s = 0;
  double strength = 0;
  bool coherent = false;
};

struct BurstCounts {
  int all = 0;
  int right_type = 0;
  int coherent_right_type = 0;
  int right_period = 0;
  int any_type = 0;
  int64_t other_rows = 0;
};

using DrawShape = BurstShape (*)(const Trial&, Draws&);

double unit_duration_s(const Trial& trial) { return trial.layout.place(0, 0).duration_s; }

// These are the lengths of the FFTs at which bursts are searched for, but for the shortest.
double draw_width_s(const Trial& trial, Draws& draws) {
  const double longest_s = unit_duration_s(trial) / 128;
  return draws.log_between(std::max(16 / trial.layout.band_rate_hz(), longest_s / 256), longest_s);
}

// A unit holds at least eight bursts, since fewer are too close to being a triplet.
BurstShape draw_train(const Trial& trial, Draws& draws) {
  const double width_s = draw_width_s(trial, draws);
  const double period_s = draws.log_between(4 * width_s, unit_duration_s(trial) / 8);
  const auto summed = static_cast<uint32_t>(unit_duration_s(trial) / period_s);
  const double height = fold_threshold(trial.threshold(v1::Detection::PULSE), summed,
                                       static_cast<uint32_t>(period_s / width_s));
  return {width_s, period_s,
          periodic_marks(draws.between(0, period_s), period_s, width_s, trial.duration_s()),
          height / summed - 1};
}

BurstShape draw_triplet(const Trial& trial, Draws& draws) {
  const double width_s = draw_width_s(trial, draws);
  const double period_s = draws.log_between(4 * width_s, unit_duration_s(trial) / 3);
  const double first_s = draws.between(0, trial.duration_s() - 2 * period_s - width_s);
  return {width_s, period_s, periodic_marks(first_s, period_s, width_s, first_s + 2.5 * period_s),
          trial.threshold(v1::Detection::TRIPLET)};
}

PlantedBursts draw_bursts(const Trial& trial, DrawShape draw_shape, size_t recording,
                          Draws& draws) {
  const BurstShape shape = draw_shape(trial, draws);
  PlantedBursts bursts{.carrier = {.marks = shape.marks},
                       .width_s = shape.width_s,
                       .period_s = shape.period_s,
                       .strength = kBurstStrengths.at(recording % kBurstStrengths.size()),
                       .coherent = recording / kBurstStrengths.size() % 2 == 0};
  Carrier& carrier = bursts.carrier;
  carrier.cn0_db_hz = to_db(bursts.strength * shape.threshold_energy / shape.width_s);
  const double most_hz_per_s =
      std::min(trial.settings.max_drift_hz_per_s, trial.rate_hz() / 2 / trial.duration_s());
  carrier.drift_hz_per_s = draws.between(-most_hz_per_s, most_hz_per_s);
  const double half_sweep_hz = carrier.drift_hz_per_s * trial.duration_s() / 2;
  const double reach_hz = trial.rate_hz() / 2 - std::abs(half_sweep_hz) - 1 / shape.width_s;
  carrier.start_hz = draws.between(-reach_hz, reach_hz) - half_sweep_hz;
  if (!bursts.coherent) {
    for (Mark& mark : carrier.marks) mark.phase_rad = draws.phase_rad();
  }
  return bursts;
}

std::string describe_bursts(const PlantedBursts& bursts) {
  const Carrier& carrier = bursts.carrier;
  return fmt::format(
      "strength {:g}, {} {} bursts of {:.1f} ms every {:.4f} s from {:.3f} s, from {:.1f} Hz at "
      "{:.2f} Hz/s, {:.1f} dB-Hz",
      bursts.strength, carrier.marks.size(), bursts.coherent ? "coherent" : "incoherent",
      1000 * bursts.width_s, bursts.period_s, carrier.marks.front().on_s, carrier.start_hz,
      carrier.drift_hz_per_s, carrier.cn0_db_hz);
}

// The row's line must keep within the bursts' own bandwidth of their track, or within a bin of the
// row's FFT if that is wider, and its time must lie among them.
bool is_on_bursts(const PlantedBursts& bursts, const ExportedSignal& row) {
  const Carrier& carrier = bursts.carrier;
  const double first_s = carrier.marks.front().on_s;
  const double last_s = carrier.marks.back().off_s;
  const double slack_s = 1 / row.resolution_hz;
  const auto is_near_at = [&](double time_s) {
    const double row_hz = row.frequency_hz + row.drift_hz_per_s * (time_s - row.time_s);
    return std::abs(row_hz - carrier.frequency_hz(time_s)) <=
           std::max(1 / bursts.width_s, row.resolution_hz);
  };
  return row.time_s >= first_s - slack_s && row.time_s <= last_s + slack_s && is_near_at(first_s) &&
         is_near_at(last_s);
}

// Returns whether there is a row of the right type.
bool count_rows(const std::string& type, const PlantedBursts& bursts, const ExportedSignals& rows,
                BurstCounts& counts) {
  bool any_type = false;
  bool right_type = false;
  bool right_period = false;
  for (const ExportedSignal& row : rows) {
    if (!is_on_bursts(bursts, row)) continue;
    any_type = true;
    if (row.type != type) continue;
    right_type = true;
    right_period = right_period || std::abs(row.period_s - bursts.period_s) <= bursts.width_s;
  }
  ++counts.all;
  counts.right_type += right_type ? 1 : 0;
  counts.coherent_right_type += right_type && bursts.coherent ? 1 : 0;
  counts.right_period += right_period ? 1 : 0;
  counts.any_type += any_type ? 1 : 0;
  counts.other_rows += std::ssize(rows) - (any_type ? 1 : 0);
  return right_type;
}

void measure_bursts(const BenchRun& run, const Trial& trial, const std::string& type,
                    DrawShape draw_shape) {
  constexpr double kSureStrength = 5;  // Weaker ones are often missed, and are not listed.
  Campaign campaign(run.campaign);
  std::vector<PlantedBursts> planted;
  for (int recording = 0; recording < run.recordings; ++recording) {
    Draws draws(run.seed_of(recording));
    IqSamples samples = white_noise(trial.layout.stream.samples, draws.seed());
    planted.push_back(draw_bursts(trial, draw_shape, recording, draws));
    add_carrier(planted.back().carrier, trial.rate_hz(), samples);
    campaign.add(trial.layout.stream, samples, trial.settings, {describe_bursts(planted.back())});
  }
  const std::vector<ExportedSignals> signals = campaign.search();
  std::map<double, BurstCounts> by_strength;
  for (size_t i = 0; i < planted.size(); ++i) {
    const bool right = count_rows(type, planted[i], signals[i], by_strength[planted[i].strength]);
    if (signals[i].size() == (right ? 1 : 0) && (right || planted[i].strength < kSureStrength))
      continue;
    fmt::print("recording {}: {}\n", i, describe_bursts(planted[i]));
    for (const ExportedSignal& row : signals[i]) fmt::print("  row {}\n", row.describe());
  }
  for (const auto& [strength, counts] : by_strength) {
    fmt::print(
        "strength {:g} as {} {} of {} ({} coherent, {} with the true period), as any type {}, "
        "other rows {}\n",
        strength, type, counts.right_type, counts.all, counts.coherent_right_type,
        counts.right_period, counts.any_type, counts.other_rows);
  }
}

}  // namespace

void measure_pulses(const BenchRun& run, const Trial& trial) {
  fmt::print("threshold {:g}\n", trial.threshold(v1::Detection::PULSE));
  measure_bursts(run, trial, "pulse", draw_train);
}

void measure_triplets(const BenchRun& run, const Trial& trial) {
  fmt::print("threshold {:g}\n", trial.threshold(v1::Detection::TRIPLET));
  measure_bursts(run, trial, "triplet", draw_triplet);
}

}  // namespace chirpgrid

#include "workunits/tones/exact/tones.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/tones/exact/findings.h"

namespace chirpgrid::tones {
namespace {

// Of a tone's power, after the taper and the steps in frequency, chirp and drift.
constexpr double kShareOnPath = 0.85;
// A tone may lie off its own path, and so be stronger than that shows.
constexpr double kLeakLeniency = 1.6;
// Of the noise. Less raises the odds on too few paths to matter, and taking it out would cost real
// tones that cross.
constexpr double kLeastVoltageLeak = 1;
// A path must have this much more power than its best row to tell more than one FFT does.
constexpr double kGainOverOneRow = 3;
// The logarithm of a likelihood ratio. A steady tone passes it about once in a hundred times.
constexpr double kLeastUnevenness = 6.5;

struct MeasuredPath {
  PathLine line;
  const Trial* trial;
  double chirp_bins;
  std::vector<double> values;
  double highest_value;
};

struct RowSpan {
  int32_t first = 0;
  int32_t rows = 0;
  double sum = 0;
};

// Over how many bins a tone spreads in one row of the trial's planes.
double width_bins(const Plan& plan, const Trial& trial) {
  return plan.of_voltages() ? 1 : std::hypot(plan.filters()[trial.filter].smear_bins, 1.5);
}

// The share of the source's value in a row that the probe's can have from it.
double leak_share(const Plan& plan, const MeasuredPath& source, const MeasuredPath& probe,
                  double apart_bins) {
  if (!plan.of_voltages()) {
    const double own = width_bins(plan, *source.trial);
    const double other = width_bins(plan, *probe.trial);
    const double slack = std::max(source.trial->point_bins, probe.trial->point_bins) + own / 4;
    const double shared =
        std::clamp((own + other) / 2 + slack - apart_bins, 0.0, std::min(own, other));
    return shared / std::sqrt(own * other);
  }
  // A wrong chirp spreads the power over its sweep. Beyond that lie the sidelobes of sinc^2.
  const double sweep = std::abs(source.line.bins_a_row - probe.chirp_bins);
  const double gap = std::max(apart_bins - sweep / 2 - 0.75, 0.0);
  return 1 / std::max({1.0, sweep / 1.4, std::pow(std::numbers::pi * gap, 2)});
}

void take_out_leak(const Plan& plan, const MeasuredPath& source, MeasuredPath& probe) {
  const double apart = std::abs(source.line.middle_bin - probe.line.middle_bin);
  const double closing = std::abs(source.line.bins_a_row - probe.line.bins_a_row);
  const double mean = probe.trial->noise.mean / plan.rows();
  const double least = plan.of_voltages() ? kLeastVoltageLeak : 0;
  const double nearest = std::max(apart - closing * (plan.rows() - 1) / 2, 0.0);
  if (kLeakLeniency * source.highest_value * leak_share(plan, source, probe, nearest) <= least)
    return;
  for (int32_t row = 0; row < plan.rows(); ++row) {
    const double apart_bins =
        std::abs(source.line.bin_at(row + 0.5) - probe.line.bin_at(row + 0.5));
    const double leak =
        kLeakLeniency * (source.values[row] - mean) * leak_share(plan, source, probe, apart_bins);
    double& value = probe.values[row];
    if (leak <= least || value <= mean) continue;
    // Voltages add as amplitudes.
    const double rest = plan.of_voltages()
                            ? std::pow(std::max(std::sqrt(value) - std::sqrt(leak), 0.0), 2)
                            : value - leak;
    value = std::max(rest, mean);
  }
}

double power_of(const MeasuredPath& path, const RowSpan& span) {
  return path.trial->noise.part(1.0 * span.rows / std::ssize(path.values)).power_of(span.sum);
}

// A tone that is brief, fades or curves is on its path for only some of the rows. This gives the
// run that stands out most from the others, or all rows if none does clearly.
RowSpan rows_that_show(const Plan& plan, const MeasuredPath& path, const RowSpan& whole) {
  // On this scale the scatter of a row hardly depends on its tone.
  std::vector<double> running{0};
  for (const double value : path.values)
    running.push_back(running.back() + (plan.of_voltages() ? std::sqrt(value) : value));
  const double mean = running.back() / whole.rows;
  // The path's misses add to the noise.
  const double variance = (plan.of_voltages() ? 0.5 : 1.0 / whole.rows) + std::pow(0.12 * mean, 2);
  double most = kLeastUnevenness + std::log(std::max(whole.rows / 8.0, 1.0));
  RowSpan best = whole;
  const int32_t step = 1 + whole.rows / 128;
  for (int32_t rows = step; rows < whole.rows; rows += step) {
    const double scale = whole.rows / (2 * variance * rows * (whole.rows - rows));
    for (int32_t first = 0; first + rows <= whole.rows; first += step) {
      const double excess = std::max(running[first + rows] - running[first] - rows * mean, 0.0);
      if (scale * excess * excess <= most) continue;
      most = scale * excess * excess;
      best = {first, rows};
    }
  }
  const auto first = path.values.begin() + best.first;
  best.sum = std::accumulate(first, first + best.rows, 0.0);
  // Powers of few degrees of freedom flicker. A few lucky rows hold little of the evidence.
  return 2 * power_of(path, best) < power_of(path, whole) ? whole : best;
}

v1::ToneResult::Tone describe(const Plan& plan, const MeasuredPath& path, const RowSpan& whole) {
  const RowSpan span = rows_that_show(plan, path, whole);
  const v1::ToneSearch& search = plan.search();
  const double middle_row = span.first + span.rows / 2.0;
  const double power = std::max(power_of(path, span), power_of(path, whole));
  v1::ToneResult::Tone tone;
  v1::Detection& detection = *tone.mutable_detection();
  detection.set_type(v1::Detection::SPIKE);
  detection.set_fft_length(search.bins());
  detection.set_time_s(middle_row * search.row_length_s());
  detection.set_detection_frequency_hz(plan.lowest_hz() +
                                       path.line.bin_at(middle_row) * search.bin_hz());
  detection.set_chirp_rate_hz_per_s(path.line.bins_a_row * search.bin_hz() / search.row_length_s());
  detection.set_peak_power(power);
  tone.set_rows(span.rows);
  const double whole_sum = span.sum * plan.rows() / span.rows;
  tone.set_cn0_hz((whole_sum - path.trial->noise.mean) / sum_a_hz(plan, *path.trial));
  // The grid of paths sets a floor to the errors. Noise adds to it, as made-up tones show.
  const double error_hz = search.bin_hz() * std::hypot(0.4 * path.trial->point_bins,
                                                       width_bins(plan, *path.trial) *
                                                           std::sqrt(0.5 / std::max(power, 1.0)));
  tone.set_frequency_error_hz(error_hz);
  // The other rows pull at the path of a part, which may then miss it by a bin at its ends.
  const double pull_hz =
      span.rows < whole.rows ? search.bin_hz() * width_bins(plan, *path.trial) : 0;
  tone.set_drift_error_hz_per_s(std::hypot(4 * error_hz, pull_hz) /
                                (span.rows * search.row_length_s()));
  return tone;
}

uint32_t strongest_polarisation(const Plan& plan, PathMeter& meter, const Path& path) {
  std::vector<double> sums(plan.polarisations());
  for (int32_t polarisation = 0; sums.size() > 1 && polarisation < std::ssize(sums);
       ++polarisation) {
    for (const double value : meter.row_values(path, polarisation)) sums[polarisation] += value;
  }
  return std::ranges::max_element(sums) - sums.begin();
}

}  // namespace

double sum_a_hz(const Plan& plan, const Trial& trial) {
  if (!plan.of_voltages()) return plan.filters()[trial.filter].sum_a_hz;
  return kShareOnPath * trial.noise.mean / plan.search().bin_hz();
}

void find_tones(const Plan& plan, PathMeter& meter, v1::ToneResult& result) {
  std::vector<MeasuredPath> measured;
  std::vector<std::pair<double, uint32_t>> ranks;
  for (const Path& path : result.paths()) {
    std::vector<double> values = meter.row_values(path);
    const double highest = std::ranges::max(values);
    ranks.emplace_back(-rank_of(plan, path), measured.size());
    measured.push_back({PathLine(plan, path), &plan.trial_of(path.fan()),
                        1.0 * plan.fans()[path.fan()].chirp_bins, std::move(values), highest});
  }
  std::ranges::sort(ranks);
  result.clear_tones();
  std::vector<const MeasuredPath*> sources;
  for (const auto& [rank, index] : ranks) {
    MeasuredPath rest = measured[index];
    for (const MeasuredPath* source : sources) take_out_leak(plan, *source, rest);
    const RowSpan whole{0, plan.rows(),
                        std::accumulate(rest.values.begin(), rest.values.end(), 0.0)};
    if (whole.sum < rest.trial->threshold) continue;
    sources.push_back(&measured[index]);
    // What one FFT of voltages shows as well is the narrowband search's, which measures it better.
    const RowSpan best_row{0, 1, std::ranges::max(rest.values)};
    if (plan.of_voltages() && plan.rows() > 1 &&
        power_of(rest, best_row) + kGainOverOneRow > power_of(rest, whole)) {
      continue;
    }
    v1::ToneResult::Tone& tone = *result.add_tones() = describe(plan, rest, whole);
    tone.set_path(index);
    tone.set_polarisation(
        strongest_polarisation(plan, meter, result.paths(static_cast<int>(index))));
  }
}

}  // namespace chirpgrid::tones

#include "workunits/tones/exact/tones.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/tones/exact/describe.h"
#include "workunits/tones/exact/findings.h"

namespace chirpgrid::tones {
namespace {

// A tone may lie off its own path, and so be stronger than that shows.
constexpr double kLeakLeniency = 1.6;
// Of the noise. Less raises the odds on too few paths to matter, and taking it out would cost real
// tones that cross.
constexpr double kLeastVoltageLeak = 1;
// A path must have this much more power than its best row to tell more than one FFT does.
constexpr double kGainOverOneRow = 3;

struct MeasuredPath {
  PathLine line;
  const Trial* trial;
  double chirp_bins;
  std::vector<double> values;
  double highest_value;
};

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

// What one FFT of voltages shows as well is the narrowband search's, which measures it better.
bool is_one_spike(const Plan& plan, PathMeter& meter, const Path& path, const MeasuredPath& rest,
                  double sum) {
  if (!plan.of_voltages() || rest.trial->noise.shape < 2) return false;
  double highest = 0;
  for (int32_t polarisation = 0; polarisation < plan.polarisations(); ++polarisation)
    highest = std::max(highest, std::ranges::max(meter.row_values(path, polarisation)));
  return std::min(highest, std::ranges::max(rest.values)) + kGainOverOneRow >
         rest.trial->noise.power_of(sum);
}

}  // namespace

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
    const double sum = std::reduce(rest.values.begin(), rest.values.end());
    if (sum < rest.trial->threshold) continue;
    sources.push_back(&measured[index]);
    const Path& path = result.paths(static_cast<int>(index));
    if (is_one_spike(plan, meter, path, rest, sum)) continue;
    if (auto tone = describe_tone(plan, meter, path, rest.values)) {
      tone->set_path(index);
      *result.add_tones() = *std::move(tone);
    }
  }
}

}  // namespace chirpgrid::tones

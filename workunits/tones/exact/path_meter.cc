#include "workunits/tones/exact/path_meter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "workunits/dsp/fft.h"
#include "workunits/tones/plan/chirp.h"

namespace chirpgrid::tones {
namespace {

// A product in time is a convolution of the bins with the phasors' transform.
std::vector<std::complex<double>> dechirping_taps(int32_t chirp_bins, double offset_bins) {
  const int32_t reach = chirp_reach_bins(chirp_bins);
  const auto length = static_cast<int32_t>(std::bit_ceil(3U * reach));
  std::vector<std::complex<double>> transform(length);
  fourier_transform(chirp_phasors<double>(length, chirp_bins, offset_bins, true),
                    ExponentSign::kPositive, transform);
  const double scale = 1 / (length * std::sqrt(double{kVoltageNoise}));
  std::vector<std::complex<double>> taps;
  for (int32_t bin = -reach; bin <= reach; ++bin)
    taps.push_back(scale * transform[bin & (length - 1)]);
  return taps;
}

}  // namespace

Path path_of(const Nomination& nomination) {
  Path path;
  path.set_fan(nomination.fan);
  path.set_drift(nomination.drift);
  path.set_point(nomination.point);
  path.set_sum(nomination.sum);
  return path;
}

bool is_in_plan(const Plan& plan, const Path& path) {
  return path.fan() < plan.fans().size() &&
         int64_t{path.drift()} < plan.fans()[path.fan()].drifts &&
         int64_t{path.point()} < plan.trial_of(path.fan()).points;
}

PathLine::PathLine(const Plan& plan, const Path& path) : middle_row(plan.rows() / 2.0) {
  const Trial& trial = plan.trial_of(path.fan());
  middle_bin = trial.first_point_bin + path.point() * trial.point_bins;
  bins_a_row = plan.fans()[path.fan()].sweep(static_cast<int32_t>(path.drift())) *
               trial.point_bins / plan.rows();
}

void PathMeter::make_taps(uint32_t fan) {
  fan_ = fan;
  for (const int phase : {0, 1}) {
    if (plan_.of_voltages()) {
      taps_[phase] = dechirping_taps(plan_.fans()[fan].chirp_bins, 0.5 * phase);
      continue;
    }
    const SmearFilter& filter = plan_.filters()[plan_.trial_of(fan).filter];
    taps_[phase].clear();
    for (const float weight : filter.weights[phase])
      taps_[phase].insert(taps_[phase].end(), filter.group_bins, weight);
  }
}

PathMeter::Taps PathMeter::taps_of(const Path& path, int32_t row) {
  if (path.fan() != fan_) make_taps(path.fan());
  const double point_bins = plan_.trial_of(fan_).point_bins;
  const int32_t point =
      static_cast<int32_t>(path.point()) +
      path_offset(plan_.fans()[fan_].sweep(static_cast<int32_t>(path.drift())), row, plan_.rows());
  const std::span<const std::complex<double>> all = taps_[point_bins < 1 ? point & 1 : 0];
  const auto first = static_cast<int64_t>(std::floor(point * point_bins)) -
                     (std::ssize(all) - static_cast<int64_t>(std::ceil(point_bins))) / 2;
  // Beyond the unit's bins there is nothing.
  const int64_t low = std::clamp<int64_t>(first, 0, plan_.bins());
  const int64_t end = std::clamp<int64_t>(first + std::ssize(all), 0, plan_.bins());
  if (low == end) return {};
  return {static_cast<int32_t>(low), all.subspan(low - first, end - low)};
}

std::complex<double> PathMeter::weighted_sum(const Taps& taps, int32_t row,
                                             int32_t polarisation) const {
  size_t at =
      (size_t{1} * row * plan_.polarisations() + polarisation) * plan_.bins() + taps.first_bin;
  std::complex<double> sum;
  if (!plan_.of_voltages()) {
    for (const auto& tap : taps.taps)
      sum += tap.real() * (static_cast<uint8_t>(samples_[at++]) - kPowerMean);
    return sum;
  }
  for (const auto& tap : taps.taps) {
    sum += tap * std::complex<double>(static_cast<int8_t>(samples_[2 * at]),
                                      static_cast<int8_t>(samples_[2 * at + 1]));
    ++at;
  }
  return sum;
}

std::vector<double> PathMeter::row_values(const Path& path, int32_t polarisation) {
  std::vector<double> values;
  for (int32_t row = 0; row < plan_.rows(); ++row) {
    const std::complex<double> sum = weighted_sum(taps_of(path, row), row, polarisation);
    values.push_back(plan_.of_voltages() ? std::norm(sum) : sum.real());
  }
  return values;
}

std::vector<double> PathMeter::row_values(const Path& path) {
  std::vector<double> values = row_values(path, 0);
  for (int32_t polarisation = 1; polarisation < plan_.polarisations(); ++polarisation) {
    std::ranges::transform(values, row_values(path, polarisation), values.begin(), std::plus());
  }
  return values;
}

double PathMeter::sum(const Path& path) {
  const std::vector<double> values = row_values(path);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace chirpgrid::tones

#include "workunits/tones/plan/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "workunits/input_error.h"

namespace chirpgrid::tones {
namespace {

// A transform of 1,024 points at 5 N log2 N, with the product before it and the power after.
constexpr double kOperationsATilePoint = 60;
constexpr int32_t kMostDriftsAFan = 128;  // Of a filterbank. It keeps trials short.
// Neighbouring paths share much of their noise. These are fitted to made-up noise.
constexpr double kIndependentVoltagePaths = 0.5;
constexpr double kIndependentUnsmearedPaths = 0.7;
constexpr double kIndependentSmearedPaths = 0.31;

// Written so that a NaN fails.
void require_within(std::string_view name, double value, double least, double most) {
  if (value >= least && value <= most) return;
  throw InputError(fmt::format("the tone search's {} is {:g}, but must be from {:g} to {:g}", name,
                               value, least, most));
}

const auto& recorded_shares_of(const v1::ToneSearch& search) {
  return search.has_voltages() ? search.voltages().recorded_shares()
                               : search.powers().recorded_shares();
}

void check_recorded_shares(const v1::ToneSearch& search) {
  const auto& shares = recorded_shares_of(search);
  if (shares.empty()) return;
  for (const float share : shares) require_within("recorded share", share, 0, 1);
  const double spectra = 1.0 * search.rows() * std::max(search.voltages().polarisations(), 1U);
  require_within("number of recorded shares", shares.size(), spectra, spectra);
  require_within("highest recorded share", std::ranges::max(shares), 1e-9, 1);
}

void check_kind(const v1::ToneSearch& search) {
  check_recorded_shares(search);
  if (search.has_voltages()) {
    require_within("number of polarisations", search.voltages().polarisations(), 1, 4);
    require_within("bin width times row length", search.bin_hz() * search.row_length_s(), 0.999999,
                   1.000001);
    return;
  }
  require_within("number of degrees of freedom", search.powers().degrees_of_freedom(), 0.5, 1e10);
  require_within("highest value in deviations", search.powers().highest_sigmas(), 0, 1e6);
  require_within("number of correlations", search.powers().bin_correlations_size(), 0, 16);
  double negative = 0;
  for (const double correlation : search.powers().bin_correlations()) {
    require_within("correlation of bins", correlation, -1, 1);
    negative += std::min(correlation, 0.0);
  }
  require_within("sum of negative correlations", negative, -0.45, 0);
}

v1::ToneSearch checked_search(const v1::Unit& unit) {
  v1::ToneSearch search;
  if (!unit.settings().UnpackTo(&search))
    throw InputError("the tone search's settings are damaged");
  const bool voltages = search.has_voltages();
  require_within("version", search.version(), 1, 1);
  require_within("number of rows", search.rows(), 1, voltages ? kMostVoltageRows : kMostPowerRows);
  require_within("number of bins", search.bins(), 1, voltages ? kMostVoltageBins : kMostPowerBins);
  require_within("bin width in Hz", search.bin_hz(), 1e-6, 1e12);
  require_within("row length in seconds", search.row_length_s(), 1e-9, 1e7);
  require_within("maximum drift in Hz/s", search.max_drift_hz_per_s(), 0, 1e6);
  require_within("threshold", search.threshold(), kLeastThreshold, 1e5);
  require_within("lowest frequency in Hz", unit.band().base_frequency_hz(), -1e13, 1e13);
  check_kind(search);
  return search;
}

// Where each filter's smears end, in bins a row. Past the narrow ones there are three to an octave.
double smear_limit(size_t filter) {
  constexpr std::array kNarrow{0.6, 1.2, 1.8, 2.4};
  constexpr std::array kOctave{3.125, 4.0, 5.0};
  if (filter < kNarrow.size()) return kNarrow[filter];
  const size_t wide = filter - kNarrow.size();
  return std::ldexp(kOctave[wide % kOctave.size()], static_cast<int>(wide / kOctave.size()));
}

}  // namespace

Plan::Plan(const v1::Unit& unit)
    : search_(checked_search(unit)), lowest_hz_(unit.band().base_frequency_hz()) {
  require_within("size in bytes", static_cast<double>(sample_bytes()), 1, kMostSampleBytes);
  const auto encoding =
      of_voltages() ? v1::Samples::SPECTRA_COMPLEX_INT8 : v1::Samples::SPECTRA_POWER_UINT8;
  if (unit.samples().encoding() != encoding ||
      unit.samples().count() != search_.rows() * search_.bins() * polarisations()) {
    throw InputError("the unit's samples are not the spectra that its tone search describes");
  }
  of_voltages() ? add_voltage_trials() : add_power_trials();
}

double Plan::recorded_share(int32_t row, int32_t polarisation) const {
  const auto& shares = recorded_shares_of(search_);
  return shares.empty() ? 1 : shares[row * polarisations() + polarisation];
}

double Plan::recorded_rows(int32_t polarisation) const {
  double sum = 0;
  for (int32_t row = 0; row < rows(); ++row) sum += recorded_share(row, polarisation);
  return sum;
}

std::vector<int32_t> Plan::live_rows() const {
  std::vector<int32_t> live;
  for (int32_t row = 0; row < rows(); ++row) {
    double sum = 0;
    for (int32_t polarisation = 0; polarisation < polarisations(); ++polarisation)
      sum += recorded_share(row, polarisation);
    if (sum > 0) live.push_back(row);
  }
  return live;
}

double Plan::most_sweep_bins() const {
  return std::min<double>(
      search_.max_drift_hz_per_s() * rows() * search_.row_length_s() / search_.bin_hz(), bins());
}

double Plan::max_drift_hz_per_s() const {
  return std::min(search_.max_drift_hz_per_s(),
                  bins() * search_.bin_hz() / (rows() * search_.row_length_s()));
}

// Sweeps are counted in whole bins here, and a fan takes those nearest to its chirp.
void Plan::add_voltage_trials() {
  const auto most = static_cast<int32_t>(std::lround(most_sweep_bins()));
  const int32_t fan_drifts = kChirpStepBins * rows();
  const auto fan_at = [&](int32_t sweep) {
    return static_cast<int32_t>(floor_divide(sweep + fan_drifts / 2, fan_drifts));
  };
  const double spectra = rows() * polarisations();
  const double shape =
      spectra - static_cast<double>(std::ranges::count(search_.voltages().recorded_shares(), 0));
  std::vector<Fan> fans;
  for (int32_t fan = fan_at(-most); fan <= fan_at(most); ++fan) {
    const int32_t first = std::max(fan * fan_drifts - fan_drifts / 2, -most);
    const int32_t last = std::min(fan * fan_drifts + fan_drifts / 2 - 1, most);
    fans.push_back({0, 2 * first, 2, last - first + 1, fan * kChirpStepBins});
    if (last < most && (fan + 1 + kChirpsATrial / 2) % kChirpsATrial != 0) continue;
    const auto trial = static_cast<int32_t>(floor_divide(fan + kChirpsATrial / 2, kChirpsATrial));
    const double transforms = 1.0 * std::ssize(fans) * spectra * 2 * bins();
    add_trial({.points = 2 * bins(),
               .chirp_bins = trial * kChirpsATrial * kChirpStepBins,
               .noise = {shape, std::sqrt(shape), shape},
               .operations = transforms * kOperationsATilePoint * kTileBins / kTileStepBins},
              fans);
    fans.clear();
  }
}

void Plan::add_power_trials() {
  const double most_smear = most_sweep_bins() / rows();
  const SummedRows summed(search_);
  for (double low = 0; filters_.empty() || low < most_smear;) {
    const double limit = smear_limit(filters_.size());
    const SmearFilter& filter = filters_.emplace_back((low + limit) / 2, search_, summed);
    // At either end of the unit, a path then misses a tone by a quarter of its step at most.
    const int32_t step = filter.smear_bins < 3 ? 2 : 3;
    const double steps_a_smear = 1.0 * rows() * filter.points_a_group / filter.group_bins / step;
    const auto last =
        static_cast<int32_t>(std::lround(std::min(limit, most_smear) * steps_a_smear));
    const auto first = std::min(static_cast<int32_t>(std::lround(low * steps_a_smear)) + 1, last);
    const auto fan_of = [&](int32_t from, int32_t to) {
      return Fan{0, from * step, step, to - from + 1};
    };
    std::vector<Fan> sides{fan_of(-last, -first), fan_of(first, last)};
    if (low == 0) sides = {fan_of(-last, last)};
    low = limit;
    // With few rows, making the plane costs as much as a fan does, so both sides share it.
    if (rows() <= 64) {
      add_power_trial(sides);
      continue;
    }
    for (const Fan& side : sides) {
      for (int32_t drift = 0; drift < side.drifts; drift += kMostDriftsAFan) {
        const Fan part{0, side.sweep(drift), step, std::min(side.drifts - drift, kMostDriftsAFan)};
        add_power_trial({&part, 1});
      }
    }
  }
}

void Plan::add_power_trial(std::span<const Fan> fans) {
  const SmearFilter& filter = filters_.back();
  const int32_t points =
      (bins() + filter.group_bins - 1) / filter.group_bins * filter.points_a_group;
  add_trial({.points = points,
             .filter = static_cast<int32_t>(filters_.size() - 1),
             .point_bins = 1.0 * filter.group_bins / filter.points_a_group,
             .first_point_bin = (filter.group_bins - 1) / 2.0,
             .noise = filter.noise,
             .relief = std::log(std::max(filter.smear_bins / 2, 1.0)),
             .operations = rows() * (bins() + 2.0 * points * std::ssize(filter.weights[0]))},
            fans);
}

void Plan::add_trial(Trial trial, std::span<const Fan> fans) {
  trial.first_fan = static_cast<int32_t>(fans_.size());
  trial.fans = static_cast<int32_t>(fans.size());
  trial.first_stripe = stripes_before(trials_.size());
  trial.stripes = (trial.points + stripe_points() - 1) / stripe_points();
  const int64_t lowest = fans.front().first_sweep;
  const int64_t highest = fans.back().sweep(fans.back().drifts - 1);
  // Rounding moves a path by up to 3 points from the even origin of its row.
  const auto wander = static_cast<int32_t>(((highest - lowest) / 4 + 4) & ~1);
  trial.shear = {static_cast<int32_t>((lowest + highest) / 2), wander, rows()};
  trial.threshold =
      trial.noise.sum_for(std::max(search_.threshold() - trial.relief, kLeastThreshold));
  trial.least_nominated = static_cast<float>(trial.threshold * (1 - margin()));
  for (Fan fan : fans) {
    fan.trial = static_cast<int32_t>(trials_.size());
    fans_.push_back(fan);
    trial.operations += 1.0 * fan.drifts * trial.points * rows();
  }
  trials_.push_back(trial);
}

int32_t Plan::stripes_before(uint32_t trial) const {
  return trial == 0 ? 0 : trials_[trial - 1].first_stripe + trials_[trial - 1].stripes;
}

double Plan::operations(TrialRange range) const {
  double sum = 0;
  for (uint32_t trial = range.first; trial < range.end; ++trial) sum += trials_[trial].operations;
  return sum;
}

double Plan::independent_paths() const {
  double paths = 0;
  for (const Fan& fan : fans_) {
    const Trial& trial = trials_[fan.trial];
    const double independent = of_voltages()       ? kIndependentVoltagePaths
                               : trial.filter == 0 ? kIndependentUnsmearedPaths
                                                   : kIndependentSmearedPaths;
    paths += independent * fan.drifts * trial.points * std::exp(trial.relief);
  }
  return paths;
}

}  // namespace chirpgrid::tones

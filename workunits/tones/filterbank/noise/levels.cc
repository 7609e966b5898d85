// The rows' gains, and the level and scatter of each cell over all rows.

#include <array>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/vectors.h"
#include "workunits/tones/filterbank/noise/bandpass.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kCellsForRoughGains = 256;
constexpr float kClippedSigmas = 5.5;
constexpr float kLeastGain = 1e-6F;
constexpr double kNormalMedianDeviation = 0.6745;

float median_or(std::vector<float>& values, float otherwise) {
  return values.empty() ? otherwise : clean::median_of(values);
}

void measure_rough_gains(const Cells& cells, Noise& noise) {
  const Grid<float>& means = cells.means;
  const int step = std::max(means.columns() / kCellsForRoughGains, 1) | 1;
  std::vector<std::vector<float>> ratios(means.rows());
  std::vector<float> column;
  for (int cell = 0; cell < means.columns(); cell += step) {
    column.clear();
    for (int row = 0; row < means.rows(); ++row) {
      if (!std::isnan(means[row][cell])) column.push_back(means[row][cell]);
    }
    const float typical = median_or(column, 0);
    for (int row = 0; row < means.rows() && typical > 0; ++row) {
      if (!std::isnan(means[row][cell])) ratios[row].push_back(means[row][cell] / typical);
    }
  }
  noise.gains.clear();
  for (std::vector<float>& own : ratios)
    noise.gains.push_back(std::max(median_or(own, 1), kLeastGain));
}

// For each cell, over the rows in which no signal raises it.
struct QuietMeans {
  std::vector<float> means;   // NaN where there are none.
  std::vector<float> powers;  // How many each is of.
};

// Each round drops the values that are over the last mean by its step, in units of `spreads` or
// else of that mean. The first rounds are harsh, so that a signal goes even if it fills half of
// the rows.
CHIRPGRID_WIDE_VECTORS QuietMeans quiet_means(const Grid<float>& values, const Grid<float>& counts,
                                              std::span<const float> row_scales,
                                              std::span<const float> steps, const float* spreads) {
  const int cells = values.columns();
  QuietMeans quiet{std::vector<float>(cells + kLanes), std::vector<float>(cells + kLanes)};
  for (int first = 0; first < cells; first += kLanes) {
    Floats limit = Floats{} + INFINITY;
    for (size_t round = 0; round <= steps.size(); ++round) {
      Floats sum{};
      Floats powers{};
      for (int row = 0; row < values.rows(); ++row) {
        const Floats value = *as_vectors(values[row] + first) * row_scales[row];
        const Floats count = *as_vectors(counts[row] + first);
        sum += value <= limit ? value * count : 0;
        powers += value <= limit ? count : 0;
      }
      const Floats mean = sum / powers;
      *as_vectors(&quiet.means[first]) = mean;
      *as_vectors(&quiet.powers[first]) = powers;
      if (round < steps.size())
        limit = mean + steps[round] * (spreads ? *as_vectors(spreads + first) : mean);
    }
  }
  quiet.means.resize(cells);
  return quiet;
}

std::vector<float> powers_of(std::vector<float> values, float exponent) {
  for (float& value : values) value = std::pow(value, exponent);
  return values;
}

QuietMeans quiet_variances(const Cells& cells, const Noise& noise) {
  constexpr std::array kSteps{0.5F, 1.0F, 3.0F};
  return quiet_means(cells.variances, cells.counts, powers_of(noise.gains, -2), kSteps, nullptr);
}

QuietMeans quiet_levels(const Cells& cells, const std::vector<float>& variances,
                        const Noise& noise) {
  constexpr std::array kSteps{2.0F, kClippedSigmas - 1, kClippedSigmas};
  const auto of_mean = static_cast<float>(noise.variance_of_sum(kCellBins)) / kCellBins / kCellBins;
  std::vector<float> errors(variances.size() + kLanes);
  std::ranges::transform(variances, errors.begin(), [&](float variance) {
    return variance > 0 ? std::sqrt(variance * of_mean) : INFINITY;
  });
  return quiet_means(cells.means, cells.counts, powers_of(noise.gains, -1), kSteps, errors.data());
}

// Over all rows: the mean of a bin, and its variance over the square of that.
std::pair<float, float> measure_column(const Powers& powers, const Noise& noise, int bin) {
  double sum = 0;
  double squares = 0;
  int count = 0;
  for (int row = 0; row < powers.rows(); ++row) {
    const double power = powers[row][bin] / noise.gains[row];
    if (std::isnan(power)) continue;
    sum += power;
    squares += power * power;
    ++count;
  }
  return {sum / count, count > 1 ? (squares * count / (sum * sum) - 1) * count / (count - 1) : NAN};
}

// A steady line or a steep slope spoils a cell in every row, and makes it seem noisier than others.
// Its bins are then measured one by one. Their running median drops a line, and keeps a slope.
void mend_spoilt_cell(const Powers& powers, const Noise& noise, int cell, float& level,
                      float& variance) {
  constexpr int kReach = 4;
  const BinRange own = BinRange{cell * kCellBins, (cell + 1) * kCellBins}.within(powers.all_bins());
  const BinRange bins = BinRange{own.first - kReach, own.end + kReach}.within(powers.all_bins());
  std::vector<float> means;
  std::vector<float> shares;
  BinRange known;
  for (int bin = bins.first; bin < bins.end; ++bin) {
    const auto [mean, share] = measure_column(powers, noise, bin);
    if (!(share > 0)) continue;
    means.push_back(mean);
    shares.push_back(share);
    known = {known.first + (bin < own.first ? 1 : 0), known.end + (bin < own.end ? 1 : 0)};
  }
  if (known.count() == 0) return;
  float sum = 0;
  for (int i = known.first; i < known.end; ++i) sum += median_around(means, i, kReach, 1);
  const float mended = sum / static_cast<float>(known.count());
  // The median of a few variances is low. A tone that passes by raises them all, and is no cause.
  const float share = clean::median_of(shares) * (1 + 1.0F / static_cast<float>(powers.rows()));
  if (!(mended > 0) || share * mended * mended > variance) return;
  level = mended;
  variance = share * mended * mended;
}

void mend_spoilt_cells(const Powers& powers, const Noise& noise, QuietMeans& levels,
                       QuietMeans& variances) {
  constexpr int kLeastRows = 4;
  if (powers.rows() < kLeastRows) return;
  const auto share_of = [&](int cell) {
    return variances.means[cell] / (levels.means[cell] * levels.means[cell]);
  };
  std::vector<float> shares;
  for (int cell = 0; cell < powers.cells(); cell += powers.cells() / 512 | 1) {
    if (share_of(cell) > 0) shares.push_back(share_of(cell));
  }
  const float typical = median_or(shares, INFINITY);
  const float highest =
      typical * (1 + (8 + 8 * std::sqrt(typical)) /
                         std::sqrt(static_cast<float>(powers.rows() * kCellBins) / 2));
  for (int cell = 0; cell < powers.cells(); ++cell) {
    if (share_of(cell) > highest)
      mend_spoilt_cell(powers, noise, cell, levels.means[cell], variances.means[cell]);
  }
}

// Powers scatter in proportion to their level, unless somebody has changed that. So one number
// nearly always fits the whole window.
bool fit_scatters(const QuietMeans& variances, const QuietMeans& levels, Noise& noise) {
  WeightedCurve logs;
  logs.resize(levels.means.size());
  std::vector<float> known;
  for (int cell = 0; cell < logs.size(); ++cell) {
    const float ratio = std::sqrt(variances.means[cell]) / levels.means[cell];
    if (!(ratio > 0 && ratio < INFINITY)) continue;
    logs.values[cell] = std::log(ratio);
    logs.weights[cell] = variances.powers[cell];
    known.push_back(logs.values[cell]);
  }
  if (known.empty()) return false;
  const float typical = clean::median_of(known = clean::thinned_out(known, 4096));

  // What is left of heavy tails makes these logarithms noisier than a normal value's would be.
  std::vector<float> steps;
  double sum = 0;
  double count = 0;
  for (int cell = 0; cell < logs.size(); ++cell) {
    const float weight = logs.weights[cell];
    const float miss = logs.values[cell] - typical;
    if (miss * miss * weight < 25) {
      sum = sum + miss * weight;
      count = count + weight;
    }
    if (cell % 4 == 1 && std::min(weight, logs.weights[cell - 1]) > 0) {
      steps.push_back(std::abs(logs.values[cell] - logs.values[cell - 1]) * std::sqrt(weight / 2));
    }
  }
  const double error = std::max(1.15 * median_or(steps, 1) / kNormalMedianDeviation, 1.25);
  const auto mean = static_cast<float>(typical + (count > 0 ? sum / count : 0));
  for (int cell = 0; cell < logs.size(); ++cell) {
    logs.values[cell] -= mean;
    logs.weights[cell] /= static_cast<float>(error * error);
  }
  ignore_narrow_features(logs);
  noise.cell_scatters.assign(logs.size(), std::exp(mean));
  for (const Piece& piece : fit_pieces(logs, true)) {
    for (int cell = piece.first; cell < piece.end && !piece.is_zero(); ++cell) {
      noise.cell_scatters[cell] *=
          std::exp(std::clamp(static_cast<float>(piece.at(cell)), -9.0F, 9.0F));
    }
  }
  return true;
}

void fit_levels(const Powers& powers, const QuietMeans& levels, Noise& noise) {
  const auto reference = std::ranges::find_if(levels.means, [](float mean) { return mean > 0; });
  const auto independent = static_cast<float>(kCellBins / noise.variance_of_sum(kCellBins));
  WeightedCurve logs;
  logs.resize(powers.cells());
  for (int cell = 0; cell < logs.size(); ++cell) {
    if (!(levels.means[cell] > 0)) continue;
    const float scatter = noise.cell_scatters[cell];
    logs.weights[cell] = levels.powers[cell] * independent / (scatter * scatter);
    // The logarithm of a noisy mean is low by half of its variance.
    logs.values[cell] =
        std::log(levels.means[cell] / *reference) + std::min(0.5F / logs.weights[cell], 0.1F);
  }
  ignore_narrow_features(logs);
  fit_bandpass(powers, logs, *reference, noise);
}

// The mean of a row's cells over their levels, without those far from `gain`.
CHIRPGRID_WIDE_VECTORS double refined_gain(const Cells& cells, const Noise& noise, int row,
                                           float gain) {
  const auto reach =
      static_cast<float>(kClippedSigmas * std::sqrt(noise.variance_of_sum(kCellBins)) / kCellBins);
  const int count = cells.means.columns();
  Floats sums{};
  Floats weights{};
  for (int64_t next = 0; next < count; next += kLanes) {
    // The last vector overlaps the one before.
    const int64_t first = std::min(next, count - kLanes);
    const Floats miss =
        *as_vectors(cells.means[row] + first) / (*as_vectors(&noise.cell_levels[first]) * gain) - 1;
    const Floats most = *as_vectors(&noise.cell_scatters[first]) * reach;
    const Floats powers = *as_vectors(cells.counts[row] + first);
    sums += miss * miss < most * most ? miss * powers : 0;
    weights += miss * miss < most * most ? powers : 0;
  }
  float sum = 0;
  float weight = 0;
  for (int lane = 0; lane < kLanes; ++lane) {
    sum += sums[lane];
    weight += weights[lane];
  }
  return gain * (1 + (weight > 0 ? double{sum} / weight : 0));
}

}  // namespace

bool measure_levels(const Powers& powers, const Cells& cells, Noise& noise) {
  measure_rough_gains(cells, noise);
  QuietMeans variances = quiet_variances(cells, noise);
  QuietMeans levels = quiet_levels(cells, variances.means, noise);
  mend_spoilt_cells(powers, noise, levels, variances);
  if (!fit_scatters(variances, levels, noise)) return false;
  noise.row_scatters.assign(powers.rows(), 1);
  fit_levels(powers, levels, noise);
  for (int row = 0; row < powers.rows() && powers.cells() >= kLanes; ++row) {
    noise.gains[row] =
        std::max(static_cast<float>(refined_gain(cells, noise, row, noise.gains[row])), kLeastGain);
  }
  return true;
}

}  // namespace chirpgrid::tones::filterbank

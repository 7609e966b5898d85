// The variance, skew and correlations of the noise, from a sample of the powers.

#include <array>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/vectors.h"
#include "workunits/tones/filterbank/noise/noise.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kSampledCells = 1 << 14;  // They give the scatter to 0.15%.
constexpr double kKeptSigmas = 5;
// A window before the FFT correlates only the first three. The last two show slopes and humps.
constexpr std::array kLags{1, 2, 3, 4, 8};
constexpr size_t kCorrelatedLags = 3;
constexpr double kLeastCorrelation = 0.015;
constexpr double kSureSigmas = 5;
constexpr double kLeastShareOfNominal = 0.2;

// Of powers in standard deviations from their mean.
struct Moments {
  double count = 0;
  double squares = 0;
  double cubes = 0;
  std::array<double, kLags.size()> pairs{};
  std::array<double, kLags.size()> squared_steps{};

  void add(const Moments& other, double scale) {
    count += other.count;
    squares += other.squares * scale * scale;
    cubes += other.cubes * scale * scale * scale;
    for (size_t i = 0; i < kLags.size(); ++i) {
      pairs[i] += other.pairs[i];
      squared_steps[i] += other.squared_steps[i] * scale * scale;
    }
  }
  // Half of the mean squared step over a lag, less what slopes add. That goes with the lag's
  // square.
  [[nodiscard]] double step_variance(size_t lag) const {
    const auto half_mean = [&](size_t i) { return squared_steps[i] / std::max(pairs[i], 1.0) / 2; };
    const double of_slopes = std::clamp((half_mean(4) - half_mean(3)) / 48, 0.0, half_mean(3) / 32);
    return half_mean(lag) - of_slopes * kLags[lag] * kLags[lag];
  }
  // Steps are the noisier measure, and so count only if the level is clearly uneven.
  [[nodiscard]] double variance() const {
    const double all = squares / count;
    const double of_steps = step_variance(kCorrelatedLags);
    return of_steps > 0 && of_steps < all * (1 - kSureSigmas * std::sqrt(2 / count)) ? of_steps
                                                                                     : all;
  }
};

[[gnu::always_inline]] inline void add_steps(const float* sigmas, int vectors, int lag,
                                             Floats& pairs, Floats& squares) {
  for (int i = 0; i < vectors; ++i) {
    const Floats step = as_vectors(sigmas)[i] - as_vectors(sigmas + lag)[i];
    pairs += step < INFINITY ? Floats{} + 1 : 0;
    squares += step < INFINITY ? step * step : 0;
  }
}

CHIRPGRID_WIDE_VECTORS Moments sample_row(const Powers& powers, const Noise& noise, int row,
                                          int step, float highest) {
  // Neighbouring cells are taken together, since memory is fetched so.
  constexpr int kRun = 8;
  Floats sums[3]{};
  Floats pairs[kLags.size()]{};
  Floats squared_steps[kLags.size()]{};
  std::array<float, kRun * kCellBins + kLanes> sigmas{};
  const float inverse_gain = 1 / noise.gains[row];
  for (int first = row % step * kRun; first < powers.cells(); first += step * kRun) {
    const int vectors = 2 * std::min(kRun, powers.cells() - first);
    for (int i = 0; i < vectors; ++i) {
      const int64_t bin = first * kCellBins + i * kLanes;
      const Floats own =
          (*as_vectors(powers[row] + bin) * *as_vectors(&noise.inverse_levels[bin]) * inverse_gain -
           1) /
          noise.scatter_at(row, first + i / 2);
      const auto is_kept = own * own < highest * highest;
      as_vectors(sigmas.data())[i] = is_kept ? own : NAN;
      sums[0] += is_kept ? Floats{} + 1 : 0;
      sums[1] += is_kept ? own * own : 0;
      sums[2] += is_kept ? own * own * own : 0;
    }
    as_vectors(sigmas.data())[vectors] = Floats{} + NAN;
    for (size_t lag = 0; lag < kLags.size(); ++lag) {
      add_steps(sigmas.data(), vectors, kLags[lag], pairs[lag], squared_steps[lag]);
    }
  }
  Moments moments;
  for (int lane = 0; lane < kLanes; ++lane) {
    moments.count += sums[0][lane];
    moments.squares += sums[1][lane];
    moments.cubes += sums[2][lane];
    for (size_t lag = 0; lag < kLags.size(); ++lag) {
      moments.pairs[lag] += pairs[lag][lane];
      moments.squared_steps[lag] += squared_steps[lag][lane];
    }
  }
  return moments;
}

// A row that differs from the others gets a scatter of its own. The sum is as if it had had that.
Moments sample_rows(const Powers& powers, int sampled_cells, Noise& noise) {
  const int step =
      std::clamp(static_cast<int>(int64_t{powers.rows()} * powers.cells() / sampled_cells), 1,
                 std::max(powers.cells() / 8, 1));
  const double shape = std::max(std::pow(noise.typical_scatter(), -2), 1.0);
  const auto highest = static_cast<float>(skewed_sigmas(kKeptSigmas, shape));
  std::vector<Moments> rows;
  std::vector<float> variances;
  for (int row = 0; row < powers.rows(); ++row) {
    rows.push_back(sample_row(powers, noise, row, step, highest));
    if (rows.back().squares > 0) variances.push_back(static_cast<float>(rows.back().variance()));
  }
  Moments all;
  if (variances.empty()) return all;
  const double typical = clean::median_of(variances);
  for (int row = 0; row < powers.rows(); ++row) {
    if (rows[row].squares == 0) continue;
    const double ratio = rows[row].variance() / typical;
    const double error =
        std::sqrt((2 + 6 / shape) * noise.variance_of_sum(kCellBins) / kCellBins / rows[row].count);
    const double scatter = std::abs(std::log(ratio)) > kKeptSigmas * error ? std::sqrt(ratio) : 1;
    noise.row_scatters[row] *= static_cast<float>(scatter);
    all.add(rows[row], 1 / scatter);
  }
  return all;
}

std::vector<double> correlations_of(const Moments& moments) {
  std::vector<double> correlations;
  const double unrelated = moments.step_variance(kCorrelatedLags);
  for (size_t lag = 0; lag < kCorrelatedLags && unrelated > 0; ++lag) {
    const double correlation = 1 - moments.step_variance(lag) / unrelated;
    if (correlation < std::max(kLeastCorrelation, kSureSigmas * std::sqrt(2 / moments.count)))
      break;
    correlations.push_back(std::min(correlation, 0.95));
  }
  return correlations;
}

// Two polarisations of unequal power scatter as if they had fewer degrees of freedom than they do,
// and are skewed as if they had fewer still. This gives the last.
double degrees_of_unequal_halves(double by_scatter, double nominal) {
  const double squares = std::clamp(nominal / by_scatter / 2, 0.5, 1.0);  // Of the halves' shares.
  const double cubes = (3 * squares - 1) / 2;
  return by_scatter * std::pow(squares * squares / cubes, 2);
}

// The scatter gives the degrees of freedom best, unless an offset was added or subtracted. The skew
// shows that, if it is large enough to measure. Coarse rounding takes skew away, so the lack of it
// never counts for more than the header allows.
double degrees_of_freedom_of(const Moments& moments, double scatter, double nominal,
                             bool has_few_bits) {
  const double skew =
      moments.cubes / moments.count / std::pow(moments.squares / moments.count, 1.5);
  const auto agrees = [&](double degrees) {
    const double expected = std::sqrt(8 / degrees);
    const double error = std::sqrt(6 * (1 + 3 * expected * expected) / moments.count);
    return std::abs(skew - expected) < kSureSigmas * error + 0.15 * expected + 0.02;
  };
  const double by_scatter = 2 / (scatter * scatter);
  // Writers fit powers into few bits by an offset. One polarisation and a window explain only so
  // much.
  if (has_few_bits && by_scatter < kLeastShareOfNominal * nominal && agrees(nominal))
    return nominal;
  const double unequal = degrees_of_unequal_halves(by_scatter, nominal);
  const bool is_unequal = 2 * skew > std::sqrt(8 / by_scatter) + std::sqrt(8 / unequal);
  for (const double degrees : {is_unequal ? unequal : by_scatter, nominal}) {
    if (agrees(degrees)) return degrees;
  }
  const double most = std::max(nominal, by_scatter);
  return skew > 0 ? std::min(8 / (skew * skew), most) : most;
}

}  // namespace

double Noise::typical_scatter() const {
  std::vector<float> some = clean::thinned_out(cell_scatters, 63);
  return clean::median_of(some);
}

void measure_distribution(const Powers& powers, double nominal_degrees_of_freedom,
                          bool has_few_bits, Noise& noise) {
  Moments moments;
  // The first round only brings the limit of what is kept near to where it belongs.
  for (const int sampled_cells : {kSampledCells / 8, kSampledCells}) {
    moments = sample_rows(powers, sampled_cells, noise);
    if (moments.squares == 0) return;
    const auto scale = static_cast<float>(std::sqrt(moments.variance()));
    for (float& scatter : noise.cell_scatters) scatter *= scale;
  }
  noise.bin_correlations = correlations_of(moments);
  noise.degrees_of_freedom =
      std::clamp(degrees_of_freedom_of(moments, noise.typical_scatter(), nominal_degrees_of_freedom,
                                       has_few_bits),
                 2.0, kMostDegreesOfFreedom);
}

}  // namespace chirpgrid::tones::filterbank

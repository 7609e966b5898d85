// The variance, skew and correlations of the noise, from a sample of the powers.

#include <array>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/vectors.h"
#include "workunits/tones/filterbank/noise/noise.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kSampledCells = 1 << 14;  // They give the scatter to 0.15%.
constexpr double kKeptSigmas = 5;
constexpr int kMostCorrelatedLag = 4;
constexpr int kFarLag = 8;  // What is still correlated at this lag is not the noise.
constexpr double kLeastCorrelation = 0.015;
constexpr double kSureSigmas = 5;

// Of powers in standard deviations from their mean.
struct Moments {
  double count = 0;
  double squares = 0;
  double cubes = 0;
  std::array<double, kMostCorrelatedLag + 1> products{};  // At the far lag, then at 1, 2, ...

  void add(const Moments& other, double scale) {
    count += other.count;
    squares += other.squares * scale * scale;
    cubes += other.cubes * scale * scale * scale;
    for (size_t i = 0; i < products.size(); ++i) products[i] += other.products[i] * scale * scale;
  }
  // A cell has fewer pairs than bins.
  [[nodiscard]] double covariance(int index) const {
    return products[index] / (count * (kCellBins - (index == 0 ? kFarLag : index)) / kCellBins);
  }
  [[nodiscard]] double shared_variance() const {
    return covariance(0) > kSureSigmas * squares / count * std::sqrt(2 / count) ? covariance(0) : 0;
  }
  [[nodiscard]] double variance() const {
    return std::max(squares / count - shared_variance(), squares / count / 4);
  }
};

CHIRPGRID_WIDE_VECTORS Moments sample_row(const Powers& powers, const Noise& noise, int row,
                                          int step, float highest) {
  // Neighbouring cells are taken together, since memory is fetched so.
  constexpr int kRun = 8;
  Floats sums[4 + kMostCorrelatedLag]{};
  std::array<float, kRun*(kCellBins + kLanes)> sigmas{};
  const float inverse_gain = 1 / noise.gains[row];
  for (int first = row % step * kRun; first < powers.cells(); first += step * kRun) {
    const int count = std::min(kRun, powers.cells() - first);
    for (int i = 0; i < 2 * count; ++i) {
      const int bin = first * kCellBins + i * kLanes;
      const Floats own =
          (*as_vectors(powers[row] + bin) * *as_vectors(&noise.inverse_levels[bin]) * inverse_gain -
           1) /
          noise.scatter_at(row, bin / kCellBins);
      const auto is_kept = own * own < highest * highest;
      *as_vectors(&sigmas[(i + i / 2) * kLanes]) = is_kept ? own : 0;
      sums[0] += is_kept ? Floats{} + 1 : 0;
    }
    for (int i = 0; i < 2 * count; ++i) {
      const float* place = &sigmas[(i + i / 2) * kLanes];
      const Floats own = *as_vectors(place);
      sums[1] += own * own;
      sums[2] += own * own * own;
      sums[3] += own * *as_vectors(place + kFarLag);
      for (int lag = 1; lag <= kMostCorrelatedLag; ++lag)
        sums[3 + lag] += own * *as_vectors(place + lag);
    }
  }
  Moments moments;
  for (int lane = 0; lane < kLanes; ++lane) {
    moments.count += sums[0][lane];
    moments.squares += sums[1][lane];
    moments.cubes += sums[2][lane];
    for (size_t i = 0; i < moments.products.size(); ++i) moments.products[i] += sums[3 + i][lane];
  }
  return moments;
}

double typical_scatter(const Noise& noise) {
  std::vector<float> some = clean::thinned_out(noise.cell_scatters, 63);
  return clean::median_of(some);
}

// A row that differs from the others gets a scatter of its own. The sum is as if it had had that.
Moments sample_rows(const Powers& powers, int sampled_cells, Noise& noise) {
  const int step =
      std::clamp(static_cast<int>(int64_t{powers.rows()} * powers.cells() / sampled_cells), 1,
                 std::max(powers.cells() / 8, 1));
  const double shape = std::max(std::pow(typical_scatter(noise), -2), 1.0);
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
  for (int lag = 1; lag <= kMostCorrelatedLag; ++lag) {
    const double correlation =
        (moments.covariance(lag) - std::max(moments.covariance(0), 0.0)) / moments.variance();
    if (correlation < std::max(kLeastCorrelation, kSureSigmas / std::sqrt(moments.count))) break;
    correlations.push_back(std::min(correlation, 0.95));
  }
  return correlations;
}

// The scatter gives the degrees of freedom best, unless an offset was added or subtracted. The skew
// shows that.
double degrees_of_freedom_of(const Moments& moments, double scatter, double nominal) {
  const double skew =
      moments.cubes / moments.count / std::pow(moments.squares / moments.count, 1.5);
  const auto agrees = [&](double degrees) {
    const double expected = std::sqrt(8 / degrees);
    const double error = std::sqrt(6 * (1 + 3 * expected * expected) / moments.count);
    return std::abs(skew - expected) < kSureSigmas * error + 0.15 * expected + 0.02;
  };
  for (const double degrees : {2 / (scatter * scatter), nominal}) {
    if (agrees(degrees)) return degrees;
  }
  return skew > 0 ? 8 / (skew * skew) : std::max(nominal, 2 / (scatter * scatter));
}

}  // namespace

void measure_distribution(const Powers& powers, double nominal_degrees_of_freedom, Noise& noise) {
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
      std::clamp(degrees_of_freedom_of(moments, typical_scatter(noise), nominal_degrees_of_freedom),
                 2.0, kMostDegreesOfFreedom);
}

}  // namespace chirpgrid::tones::filterbank

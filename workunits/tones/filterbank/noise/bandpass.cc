#include "workunits/tones/filterbank/noise/bandpass.h"

#include <numeric>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kStepReachBins = 2 * kCellBins;
constexpr double kMostLogLevel = 30;
constexpr double kFinestCellError = 0.0025;  // Of one bin's mean, as a share of it.
constexpr int kRoughStretchBins = 128;
constexpr int kSampledStretches = 64;
// The ratio of two medians of n absolute normal values has this standard deviation, over root n.
constexpr double kMedianRatioError = 1.65;
constexpr double kRoughSigmas = 4.5;
constexpr float kRoughestChannelSigmas = 7;

// The mean power of some bins over some rows, without the gains. It is NaN where there is none.
std::vector<float> column_means(const Powers& powers, const Noise& noise, BinRange bins,
                                int first_row, int end_row) {
  std::vector<float> sums(bins.count());
  std::vector<float> counts(bins.count());
  for (int row = first_row; row < end_row; ++row) {
    const float* values = powers[row] + bins.first;
    const float scale = 1 / noise.gains[row];
    for (int i = 0; i < bins.count(); ++i) {
      const bool is_missing = std::isnan(values[i]);
      sums[i] += is_missing ? 0 : values[i] * scale;
      counts[i] += is_missing ? 0 : 1;
    }
  }
  for (int i = 0; i < bins.count(); ++i) sums[i] /= counts[i];
  return sums;
}

class LevelCurve {
 public:
  LevelCurve(const Piece& piece, double reference) : piece_(piece), reference_(reference) {}

  [[nodiscard]] float at(double bin) const {
    const double log_level = piece_.at((bin - (kCellBins - 1) / 2.0) / kCellBins);
    return static_cast<float>(reference_) *
           std::exp(static_cast<float>(std::clamp(log_level, -kMostLogLevel, kMostLogLevel)));
  }

  // A long piece bends so little that straight lines between its cells will do.
  void draw(BinRange bins, std::vector<float>& levels) const {
    const int step = piece_.end - piece_.first > 2 * kCellBins ? kCellBins : 1;
    float level = at(bins.first);
    for (int first = bins.first; first < bins.end; first += step) {
      const float next = at(first + step);
      const float slope = (next - level) / static_cast<float>(step);
      const int count = std::min(step, bins.end - first);
      for (int i = 0; i < count; ++i) levels[first + i] = level + slope * static_cast<float>(i);
      level = next;
    }
  }

 private:
  const Piece& piece_;
  double reference_;
};

// A step need not lie between two cells. This finds the bin at which it does lie.
int bin_of_step(const Powers& powers, const Noise& noise, const LevelCurve& below,
                const LevelCurve& above, BinRange bins) {
  const std::vector<float> means = column_means(powers, noise, bins, 0, powers.rows());
  double cost = 0;
  double least_cost = 0;
  int best = bins.first;
  for (int bin = bins.first; bin < bins.end; ++bin) {
    const float mean = means[bin - bins.first];
    if (!std::isnan(mean)) cost += std::abs(mean - below.at(bin)) - std::abs(mean - above.at(bin));
    if (cost < least_cost) {
      least_cost = cost;
      best = bin + 1;
    }
  }
  return best;
}

void draw_levels(const Powers& powers, const WeightedCurve& logs, double reference, Noise& noise) {
  const std::vector<Piece> pieces = fit_pieces(logs, false);
  int first = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const LevelCurve curve(pieces[i], reference);
    int end = pieces[i].end * kCellBins;
    if (i + 1 < pieces.size()) {
      const Piece& next = pieces[i + 1];
      const double jump = next.at(next.first - 0.5) - pieces[i].at(next.first - 0.5);
      const double error = noise.cell_scatters[next.first] / std::sqrt(powers.rows() * kCellBins);
      const BinRange near = BinRange{end - kStepReachBins, end + kStepReachBins}.within(
          {first, std::min(next.end * kCellBins, powers.bins())});
      if (std::abs(jump) > 3 * error)
        end = bin_of_step(powers, noise, curve, {next, reference}, near);
    }
    curve.draw({first, end}, noise.levels);
    first = end;
  }
}

// Where spectra are long and channels wide, a level is known so well that cells are too coarse for
// the edges of the coarse channels. Lines are then a bin or two wide, and do not disturb the fit.
void draw_levels_by_bin(const Powers& powers, double reference, Noise& noise) {
  WeightedCurve logs;
  logs.resize(powers.bins());
  const int group = (powers.rows() + kCellBins - 1) / kCellBins;
  const int groups = (powers.rows() + group - 1) / group;
  std::vector<std::vector<float>> means;
  for (int row = 0; row < powers.rows(); row += group) {
    means.push_back(
        column_means(powers, noise, powers.all_bins(), row, std::min(row + group, powers.rows())));
  }
  std::vector<float> column;
  for (int bin = 0; bin < powers.bins(); ++bin) {
    column.clear();
    for (const std::vector<float>& part : means) {
      if (part[bin] > 0) column.push_back(part[bin]);
    }
    if (column.empty()) continue;
    // A median, for the sake of signals that come and go, is a quarter noisier than a mean.
    const double rows = static_cast<double>(column.size()) / groups * powers.rows();
    logs.weights[bin] =
        static_cast<float>(rows / std::pow(1.25 * noise.cell_scatters[bin / kCellBins], 2) *
                           kCellBins / noise.variance_of_sum(kCellBins));
    logs.values[bin] = static_cast<float>(std::log(clean::median_of(column) / reference));
  }
  ignore_narrow_features(logs);
  for (const Piece& piece : fit_pieces(logs, false)) {
    for (int bin = piece.first; bin < piece.end; ++bin) {
      noise.levels[bin] = static_cast<float>(
          reference * std::exp(std::clamp(piece.at(bin), -kMostLogLevel, kMostLogLevel)));
    }
  }
  std::fill(noise.levels.begin() + powers.bins(), noise.levels.end(),
            noise.levels[powers.bins() - 1]);
}

// Channels may each have a gain of their own. That shows alike in the earlier and the later rows,
// while noise and drifting tones do not.
struct Roughness {
  std::vector<float> misses;  // Of each bin's mean from its level, as a share of that.
  double typical_miss = 0;
  double over_noise = 1;
};

Roughness measure_roughness(const Powers& powers, const Noise& noise, BinRange bins) {
  const int half = powers.rows() / 2;
  const std::vector<float> early = column_means(powers, noise, bins, 0, half);
  const std::vector<float> late = column_means(powers, noise, bins, half, powers.rows());
  Roughness roughness{std::vector<float>(bins.count())};
  std::vector<float> alike;
  std::vector<float> unlike;
  for (int i = 0; i < bins.count(); ++i) {
    const float level = noise.levels[bins.first + i];
    if (std::isnan(early[i] + late[i])) continue;
    roughness.misses[i] = (early[i] + late[i]) / (2 * level) - 1;
    alike.push_back(std::abs(roughness.misses[i]));
    unlike.push_back(std::abs(early[i] - late[i]) / (2 * level));
  }
  if (std::ssize(alike) < kCellBins) return roughness;
  // Upper quartiles, because few bits can make a median zero.
  roughness.typical_miss = clean::quantile_of(alike, 0.75) / 1.15;
  const double noise_miss = clean::quantile_of(unlike, 0.75) / 1.15;
  if (noise_miss > 0) roughness.over_noise = roughness.typical_miss / noise_miss;
  return roughness;
}

bool is_rough(double over_noise, double bins) {
  return std::log(over_noise) > kRoughSigmas * kMedianRatioError / std::sqrt(bins);
}

// Takes so much of each bin's own mean into its level, that what is left scatters as noise would.
// A steady tone then has to stand out from the other channels' gains.
void follow_rough_channels(const Powers& powers, Noise& noise) {
  const int stretches = std::max(powers.bins() / kRoughStretchBins, 1);
  const auto bins_of = [&](int stretch) {
    return BinRange{stretch * kRoughStretchBins,
                    stretch + 1 < stretches ? (stretch + 1) * kRoughStretchBins : powers.bins()};
  };
  std::vector<float> sampled(std::min(stretches, kSampledStretches));
  for (int i = 0; i < std::ssize(sampled); ++i) {
    const BinRange bins = bins_of(static_cast<int>(i * stretches / std::ssize(sampled)));
    sampled[i] = static_cast<float>(measure_roughness(powers, noise, bins).over_noise);
  }
  const double independent = kCellBins / noise.variance_of_sum(kCellBins);
  const double stretch_bins = bins_of(0).count() * independent;
  const bool any_is_rough = is_rough(std::ranges::max(sampled), stretch_bins);
  double everywhere = clean::median_of(sampled);
  if (!is_rough(everywhere, stretch_bins * static_cast<double>(sampled.size()) / 1.5))
    everywhere = 1;
  noise.follows_single_bins |= everywhere > 1;
  if (everywhere == 1 && !any_is_rough) return;

  for (int stretch = 0; stretch < stretches; ++stretch) {
    const BinRange bins = bins_of(stretch);
    const Roughness roughness = measure_roughness(powers, noise, bins);
    const double over_noise = everywhere > 1 || is_rough(roughness.over_noise, stretch_bins)
                                  ? std::max(roughness.over_noise, everywhere)
                                  : 1;
    const auto taken = static_cast<float>(1 - 1 / over_noise);
    const auto most = static_cast<float>(kRoughestChannelSigmas * roughness.typical_miss);
    for (int i = 0; i < bins.count(); ++i) {
      noise.levels[bins.first + i] *= 1 + taken * std::clamp(roughness.misses[i], -0.99F, most);
    }
  }
}

CHIRPGRID_WIDE_VECTORS void derive_from_levels(Noise& noise) {
  noise.inverse_levels.resize(noise.levels.size());
  noise.cell_levels.resize(noise.levels.size() / kCellBins);
  const float* levels = noise.levels.data();
  float* inverses = noise.inverse_levels.data();
  for (size_t bin = 0; bin < noise.levels.size(); ++bin) inverses[bin] = 1 / levels[bin];
  for (float& level : noise.cell_levels) {
    level = std::reduce(levels, levels + kCellBins) / kCellBins;
    levels += kCellBins;
  }
}

}  // namespace

void fit_bandpass(const Powers& powers, const WeightedCurve& logs, double reference, Noise& noise) {
  noise.levels.resize(size_t{kCellBins} * powers.cells());
  noise.follows_single_bins = noise.typical_scatter() < kFinestCellError * std::sqrt(powers.rows());
  noise.follows_single_bins ? draw_levels_by_bin(powers, reference, noise)
                            : draw_levels(powers, logs, reference, noise);
  if (powers.rows() > 1) follow_rough_channels(powers, noise);
  derive_from_levels(noise);
}

}  // namespace chirpgrid::tones::filterbank

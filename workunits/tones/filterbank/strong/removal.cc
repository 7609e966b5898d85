#include "workunits/tones/filterbank/strong/removal.h"

#include <numbers>

namespace chirpgrid::tones::filterbank {
namespace {

constexpr double kIgnoredSkirtSigmas = 0.5;  // On a path that runs along it.
constexpr double kMostLeftSigmas = 1.5;      // Likewise, of what the skirt's model gets wrong.
constexpr double kWingSigmas = 3;
constexpr double kSidebandSigmas = 4;
constexpr double kFarthestSidebandHz = 130;  // Mains hum and its first harmonic.
constexpr int kFarthestSidebandBins = 128;
constexpr double kMostSidebandShare = 0.1;
// A line that takes no more than this beside its smear hides only what could not be told from it.
constexpr double kHarmlessBins = 12;

// A plain FFT leaks a tone's power into bin d of its skirt as sin^2 / (pi d)^2. This is that,
// averaged over the smear, and in units of the level.
struct Skirt {
  RowBox line;
  double height = 0;

  [[nodiscard]] double shape(double distance) const {
    return 1 / (distance * distance - line.width * line.width / 4);
  }
  [[nodiscard]] double at(double distance) const { return height * shape(distance); }
  [[nodiscard]] double distance_of(double value) const {
    return std::sqrt(height / value + line.width * line.width / 4);
  }
};

double highest_skirt(double power, double level) {
  return std::max(power, 0.0) / level / (std::numbers::pi * std::numbers::pi);
}

// The levels have followed the skirts of a line that keeps its place. Further out they have not.
double level_clear_of(const Meter& meter, double centre, double power) {
  constexpr double kLowSkirt = 0.01;
  const std::vector<float>& levels = meter.noise().levels;
  double level = levels[meter.nearest_bin(centre)];
  for (int round = 0; round < 4; ++round) {
    const double distance = std::sqrt(highest_skirt(power, level) / kLowSkirt);
    const double below = levels[meter.nearest_bin(centre - distance)];
    const double above = levels[meter.nearest_bin(centre + distance)];
    level = std::min(level, (below + above) / 2);
  }
  return level;
}

class LineRemover {
 public:
  LineRemover(const Track& track, Window& window)
      : track_(track), window_(window), meter_(window.meter()) {
    removal_.first_row = track.spots.front().box.row;
    for (const Spot& spot : track.spots) {
      removal_.blanked.push_back({spot.box.row, spot.box.centre, spot.box.width + 2});
      if (spot.is_on) rows_on_ += 1;
    }
  }

  Removal remove() {
    const Excess own = excess_beside(0, 0);
    for (size_t i = 0; i < track_.spots.size(); ++i) {
      if (track_.spots[i].is_on) subtract_skirt(track_.spots[i].box, removal_.blanked[i]);
    }
    blank_all();
    blank_sidebands(own.sum);
    for (const int side : {-1, 1}) take_in_wing(side);
    blank_all();
    for (size_t i = 0; i < track_.spots.size(); ++i) {
      const RowBox& box = removal_.blanked[i];
      const double smear = std::max(track_.spots[i].box.width - track_.finding.width, 0.0);
      if (box.width > 1.5 * smear + kHarmlessBins) window_.blind.add(box.row, box.bins());
    }
    return std::move(removal_);
  }

 private:
  void blank_all() {
    for (const RowBox& box : removal_.blanked) window_.powers.blank(box.row, box.bins());
  }

  // In boxes of the line's own width, or of this one, at a distance from it.
  [[nodiscard]] Excess excess_beside(double distance, double width) const {
    Excess all;
    for (const Spot& spot : track_.spots) {
      const RowBox box{spot.box.row, spot.box.centre + distance,
                       width > 0 ? width : spot.box.width};
      if (spot.is_on) all.add(meter_.excess(box));
    }
    return all;
  }

  // By least squares, with the weights that the skirt so far implies.
  [[nodiscard]] double fitted_height(const Skirt& skirt, double level, int side) const {
    const float* powers = window_.powers[skirt.line.row];
    const double gain = window_.noise.gains[skirt.line.row];
    const double nearest = skirt.line.width / 2 + 1.5;
    const double length = std::max(2 * skirt.distance_of(1) - nearest, 8.0);
    const RowBox zone{0, skirt.line.centre + side * (nearest + 0.5 + length / 2), length};
    const BinRange bins = zone.bins().within(window_.powers.all_bins());
    double sum = 0;
    double norm = 0;
    for (int bin = bins.first; bin < bins.end; ++bin) {
      if (std::isnan(powers[bin])) continue;
      const double shape = skirt.shape(bin - skirt.line.centre);
      const double weight = shape / std::pow(1 + skirt.height * shape, 2);
      sum += weight * (powers[bin] / (gain * level) - 1);
      norm += weight * shape;
    }
    return norm > 0 ? std::max(sum / norm, 0.0) : NAN;
  }

  // A window before the FFT leaves less skirt, and another signal may raise one side.
  [[nodiscard]] Skirt fit_skirt(Skirt skirt, double level) const {
    const double highest = skirt.height;
    for (int round = 0; round < 3; ++round) {
      const double below = fitted_height(skirt, level, -1);
      const double above = fitted_height(skirt, level, 1);
      const double both = std::fmin((below + above) / 2, 1.25 * std::fmin(below, above));
      skirt.height = std::isnan(both) ? highest / 2 : std::min(both, 1.2 * highest);
    }
    return skirt;
  }

  // It also widens what is to be blanked, to where the skirt is low and known well enough.
  void subtract_skirt(const RowBox& line, RowBox& blanked) {
    const Noise& noise = window_.noise;
    const int middle = meter_.nearest_bin(line.centre);
    const double power =
        meter_.excess({line.row, line.centre, line.width + 4}).sum * noise.levels[middle];
    const double level = level_clear_of(meter_, line.centre, power);
    const double path_scatter =
        noise.scatter_at(line.row, middle / kCellBins) / std::sqrt(rows_on_ * line.width);
    Skirt skirt{line, highest_skirt(power, level)};
    if (skirt.distance_of(kIgnoredSkirtSigmas * path_scatter) < blanked.width / 2 + 1) return;

    skirt = fit_skirt(skirt, level);
    double clear = std::max(blanked.width / 2, skirt.distance_of(1));
    const auto doubt = [&](double distance) { return 0.02 + 0.5 / (distance - line.width / 2); };
    while (skirt.at(clear) * doubt(clear) > kMostLeftSigmas * path_scatter) clear += 1 + clear / 32;
    blanked.width = 2 * clear;

    const double reach = skirt.distance_of(kIgnoredSkirtSigmas / 2 * path_scatter);
    const BinRange bins =
        RowBox{0, line.centre, 2 * reach}.bins().within(window_.powers.all_bins());
    window_.powers.keep_originals(line.row, bins);
    float* powers = window_.powers[line.row];
    for (int bin = bins.first; bin < bins.end; ++bin) {
      const double distance = std::abs(bin - line.centre);
      // Dividing also evens out the noise, which is larger on the skirt.
      if (distance > clear) powers[bin] /= static_cast<float>(1 + skirt.at(distance));
    }
    if (level < 0.9 * noise.levels[middle] || clear > line.width / 2 + kCellBins) {
      BinRange& all = removal_.skirts;
      all = all.count() == 0
                ? bins
                : BinRange{std::min(all.first, bins.first), std::max(all.end, bins.end)};
    }
  }

  [[nodiscard]] double contrast_beside(double distance) const {
    double sum = 0;
    for (const Spot& spot : track_.spots) {
      if (spot.is_on)
        sum += meter_.contrast({spot.box.row, spot.box.centre + distance, spot.box.width});
    }
    return sum / std::sqrt(rows_on_);
  }

  // Modulation makes its lines in pairs. A single line beside a strong one is another signal.
  void blank_sidebands(double own_sum) {
    const double step = std::max(track_.spots.front().box.width / 3, 0.5);
    const double farthest =
        std::min<double>(kFarthestSidebandHz / window_.bin_hz, kFarthestSidebandBins);
    const auto is_sideband = [&](double distance) {
      const Excess excess = excess_beside(distance, 0);
      return excess.sigmas() > kSidebandSigmas && excess.sum < kMostSidebandShare * own_sum &&
             contrast_beside(distance) > kSidebandSigmas;
    };
    std::vector<double> distances;
    for (double distance = 3 * step + 2; distance < farthest; distance += step) {
      if (is_sideband(distance) && is_sideband(-distance)) {
        distances.insert(distances.end(), {distance, -distance});
      }
    }
    for (const double distance : distances) {
      for (const Spot& spot : track_.spots) {
        const RowBox box{spot.box.row, spot.box.centre + distance, spot.box.width};
        window_.powers.blank(box.row, box.bins());
      }
    }
  }

  // Modulation spreads a line further than its box. A wing falls off, while a neighbour rises.
  void take_in_wing(int side) {
    const double width = track_.spots.front().box.width;
    const double step = std::max(width / 6, 1.0);
    double last = INFINITY;
    for (double taken = 0; taken < 2 * width + 6; taken += step) {
      Excess wing;
      for (const RowBox& box : removal_.blanked) {
        const BinRange bins = box.bins();
        const double edge = side < 0 ? bins.first - 0.5 : bins.end - 0.5;
        if (track_.spots[box.row - removal_.first_row].is_on) {
          wing.add(meter_.excess({box.row, edge + side * step / 2, step}));
        }
      }
      if (wing.sigmas() < kWingSigmas || wing.sigmas() > last + kWingSigmas) return;
      last = wing.sigmas();
      for (RowBox& box : removal_.blanked)
        box = {box.row, box.centre + side * step / 2, box.width + step};
    }
  }

  const Track& track_;
  Window& window_;
  Meter meter_;
  double rows_on_ = 0;
  Removal removal_;
};

}  // namespace

Removal remove_track(const Track& track, Window& window) {
  return LineRemover(track, window).remove();
}

}  // namespace chirpgrid::tones::filterbank

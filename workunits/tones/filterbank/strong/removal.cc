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
    const double own_power = power_beside(0);
    for (size_t i = 0; i < track_.spots.size(); ++i) {
      if (track_.spots[i].is_on) subtract_skirt(track_.spots[i].box, removal_.blanked[i]);
    }
    blank_all();
    blank_sidebands(own_power);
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

  // Along a path beside the line, and as wide.
  [[nodiscard]] double sigmas_beside(double distance) const {
    Excess all;
    for (const Spot& spot : track_.spots) {
      if (spot.is_on)
        all.add(meter_.excess({spot.box.row, spot.box.centre + distance, spot.box.width}));
    }
    return all.sigmas();
  }

  // Of any line within a few bins of that path, on the levels' scale.
  [[nodiscard]] double power_beside(double distance) const {
    double power = 0;
    for (const Spot& spot : track_.spots) {
      const RowBox box{spot.box.row, spot.box.centre + distance, spot.box.width + 8};
      if (spot.is_on)
        power += meter_.excess(box).sum * window_.noise.levels[meter_.nearest_bin(box.centre)];
    }
    return power;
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
    const double scatter = noise.scatter_at(line.row, middle / kCellBins);
    const double path_scatter = scatter / std::sqrt(rows_on_ * line.width);
    Skirt skirt{line, highest_skirt(power, level)};
    if (skirt.distance_of(kIgnoredSkirtSigmas * path_scatter) < blanked.width / 2 + 1) return;

    skirt = fit_skirt(skirt, level);
    double clear = std::max(blanked.width / 2, skirt.distance_of(1));
    const auto doubt = [&](double distance) {
      return 0.02 + scatter / 4 + 0.5 / (distance - line.width / 2);
    };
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
    removal_.had_high_skirts |=
        level < 0.9 * noise.levels[middle] || clear > line.width / 2 + kCellBins;
  }

  // How surely both sides show a line at once, in standard deviations. One that crosses shows on
  // one side early, and on the other late.
  [[nodiscard]] double pair_sigmas(double distance) const {
    constexpr double kMeanOfLesser = -0.56;  // Of two normal values.
    constexpr double kScatterOfLesser = 0.83;
    double sum = 0;
    for (const Spot& spot : track_.spots) {
      if (!spot.is_on) continue;
      const RowBox& box = spot.box;
      sum += std::min({meter_.contrast({box.row, box.centre - distance, box.width}),
                       meter_.contrast({box.row, box.centre + distance, box.width}),
                       kSidebandSigmas}) -
             kMeanOfLesser;
    }
    return sum / kScatterOfLesser / std::sqrt(rows_on_);
  }

  // Modulation makes its lines in pairs. A single line beside a strong one is another signal.
  void blank_sidebands(double own_power) {
    const double width = track_.spots.front().box.width;
    const double step = std::max(width / 3, 0.5);
    const double farthest =
        std::min<double>(kFarthestSidebandHz / window_.bin_hz, kFarthestSidebandBins);
    const auto could_be_sideband = [&](double distance) {
      return sigmas_beside(distance) > kSidebandSigmas - 1 &&
             power_beside(distance) < kMostSidebandShare * own_power;
    };
    std::vector<RowBox> sidebands;
    for (double distance = 3 * step + 2; distance < farthest; distance += step) {
      if (!could_be_sideband(distance) || !could_be_sideband(-distance) ||
          pair_sigmas(distance) < kSidebandSigmas)
        continue;
      for (const double away : {-distance, distance}) {
        const Skirt skirt{{0, 0, width}, highest_skirt(sigmas_beside(away), 1) * width};
        sidebands.push_back({0, away, 2 * skirt.distance_of(kMostLeftSigmas)});
      }
    }
    for (const RowBox& sideband : sidebands) {
      for (const Spot& spot : track_.spots) {
        window_.powers.blank(spot.box.row,
                             RowBox{0, spot.box.centre + sideband.centre, sideband.width}.bins());
      }
    }
  }

  // By how many standard deviations the powers just outside what is blanked exceed those further
  // out. The levels are no help, since they have followed the wings of a steady line.
  [[nodiscard]] double fall_beyond(int side, double step) const {
    const double outer_width = std::max(2 * step, 4.0);
    double sum = 0;
    for (const RowBox& box : removal_.blanked) {
      if (!track_.spots[box.row - removal_.first_row].is_on) continue;
      const double edge = side < 0 ? box.bins().first - 0.5 : box.bins().end - 0.5;
      const double inner = meter_.mean_power({box.row, edge + side * step / 2, step});
      const double outer =
          meter_.mean_power({box.row, edge + side * (2 * step + outer_width / 2), outer_width});
      if (!(inner + outer > 0)) continue;
      const double scatter =
          window_.noise.scatter_at(box.row, meter_.nearest_bin(edge) / kCellBins);
      sum += 2 * (inner - outer) / (inner + outer) / scatter;
    }
    return sum / std::sqrt(rows_on_ * (1 / step + 1 / outer_width));
  }

  // Modulation spreads a line further than its box. A wing falls off, while a neighbour rises.
  void take_in_wing(int side) {
    const double width = track_.spots.front().box.width;
    const double step = std::max(std::round(width / 6), 1.0);
    double last = INFINITY;
    for (double taken = 0; taken < 3 * width + 6; taken += step) {
      const double fall = fall_beyond(side, step);
      if (fall < (taken == 0 ? kWingSigmas : kWingSigmas / 2) || fall > 1.5 * last + kWingSigmas)
        return;
      last = fall;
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

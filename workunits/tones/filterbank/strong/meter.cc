#include "workunits/tones/filterbank/strong/meter.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kLeastSideBins = 8;
constexpr double kRaisedSideSigmas = 2.5;

// The sum of those that are not NaN, and their number.
std::pair<double, int> sum_known(const float* values, BinRange bins) {
  double sum = 0;
  int count = 0;
  for (int bin = bins.first; bin < bins.end; ++bin) {
    if (std::isnan(values[bin])) continue;
    sum += values[bin];
    ++count;
  }
  return {sum, count};
}

}  // namespace

Excess Meter::excess(const RowBox& box) const {
  const BinRange bins = box.bins().within(powers_.all_bins());
  if (bins.count() == 0) return {};
  const float* powers = powers_[box.row];
  const float* inverse_levels = noise_.inverse_levels.data();
  double sum = 0;
  int whole = 0;
  for (int bin = bins.first + 1; bin + 1 < bins.end; ++bin) {
    if (std::isnan(powers[bin])) continue;
    sum += powers[bin] * inverse_levels[bin];
    ++whole;
  }
  double count = whole;
  double squares = whole;
  const auto add_end = [&](int bin) {
    if (std::isnan(powers[bin])) return;
    const double part = std::min(box.high(), bin + 0.5) - std::max(box.low(), bin - 0.5);
    sum += part * powers[bin] * inverse_levels[bin];
    count += part;
    squares += part * part;
  };
  add_end(bins.first);
  if (bins.count() > 1) add_end(bins.end - 1);
  if (count <= 0) return {};
  const double scatter = noise_.scatter_at(box.row, bins.first / kCellBins);
  if (!noise_.bin_correlations.empty()) {
    const double effective = count * count / squares;
    squares *= noise_.variance_of_sum(effective) / effective;
  }
  return {sum / noise_.gains[box.row] - count, count, scatter * scatter * squares};
}

double Meter::mean_power(const RowBox& box) const {
  const auto [sum, count] = sum_known(powers_[box.row], box.bins().within(powers_.all_bins()));
  return sum / count;
}

double Meter::contrast(const RowBox& box) const {
  const Excess own = excess(box);
  if (own.bins <= 0) return 0;
  const BinRange bins = box.bins().within(powers_.all_bins());
  const double level =
      noise_.gains[box.row] * sum_known(noise_.levels.data(), bins).first / bins.count();
  const double scatter = noise_.scatter_at(box.row, bins.first / kCellBins);
  const int gap = 1 + bins.count() / 8;
  const int length = std::max(bins.count(), kLeastSideBins);
  double background = 1;
  double side_variance = 0;
  for (const int first : {bins.first - gap - length, bins.end + gap}) {
    const auto [sum, count] =
        sum_known(powers_[box.row], BinRange{first, first + length}.within(powers_.all_bins()));
    if (count == 0) continue;
    const double side = sum / count / level;
    const double variance = scatter * scatter * noise_.variance_of_sum(count) / count / count;
    if (side > std::max(background, 1 + kRaisedSideSigmas * std::sqrt(variance))) {
      background = side;
      side_variance = variance;
    }
  }
  const double rise = (1 + own.sum / own.bins) / background - 1;
  return normal_sigmas(rise / std::sqrt(own.variance / own.bins / own.bins + side_variance),
                       noise_.shape_of_sum(own.bins));
}

double Meter::centroid(const RowBox& box) const {
  const BinRange bins =
      RowBox{box.row, box.centre, box.width + 1}.bins().within(powers_.all_bins());
  double sum = 0;
  double moment = 0;
  for (int bin = bins.first; bin < bins.end; ++bin) {
    const float share = share_over(box.row, bin);
    if (std::isnan(share)) continue;
    sum += share;
    moment += share * (bin - box.centre);
  }
  const double most = box.width / 2 + 1;
  return box.centre + (sum > 0 ? std::clamp(moment / sum, -most, most) : 0);
}

RowBox Meter::best_box_near(const RowBox& box, int reach) const {
  const BinRange start = box.bins();
  const BinRange all = BinRange{start.first - reach, start.end + reach}.within(powers_.all_bins());
  if (all.count() == 0) return box;
  std::vector<double> sums(all.count() + 1);
  for (int i = 0; i < all.count(); ++i) {
    const float share = share_over(box.row, all.first + i);
    sums[i + 1] = sums[i] + (std::isnan(share) ? 0 : share);
  }
  // It tries every narrow box, and wide ones with their ends a sixteenth of their width apart.
  BinRange best{0, all.count()};
  double most = -INFINITY;
  for (int width = std::max(start.count() / 3, 1); width <= all.count(); width += 1 + width / 16) {
    const double scale = 1 / std::sqrt(width);
    for (int first = 0; first + width <= all.count(); first += 1 + width / 16) {
      const double sigmas = (sums[first + width] - sums[first]) * scale;
      if (sigmas > most) {
        most = sigmas;
        best = BinRange{first, first + width};
      }
    }
  }
  return {box.row, all.first + best.middle(), static_cast<double>(best.count())};
}

}  // namespace chirpgrid::tones::filterbank

#include "workunits/tones/filterbank/strong/lines.h"

#include "workunits/tones/filterbank/strong/seeds.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr double kLeastWidestSeed = 1024;
constexpr double kMostLeftShare = 0.25;
constexpr double kTouchingBins = 2;
constexpr double kCrowdedShare = 0.05;  // Of the cells.
constexpr size_t kMostLines = 4096;     // Any more are removed unreported, and so blinded.

bool runs_beside(const Track& track, const Removal& removal) {
  int on = 0;
  int touching = 0;
  for (const Spot& spot : track.spots) {
    if (!spot.is_on) continue;
    ++on;
    const int index = spot.box.row - removal.first_row;
    if (index < 0 || index >= std::ssize(removal.blanked)) continue;
    const RowBox& blanked = removal.blanked[index];
    const double gap =
        std::abs(spot.box.centre - blanked.centre) - (spot.box.width + blanked.width) / 2;
    touching += gap < kTouchingBins ? 1 : 0;
    if (on - touching > std::ssize(track.spots) / 4) return false;
  }
  return 4 * touching >= 3 * on;
}

}  // namespace

LineCleaner::LineCleaner(Window& window, double most_smear)
    : window_(window),
      widest_seed_(static_cast<int>(
          std::min(std::max(2 * most_smear, kLeastWidestSeed), window.powers.bins() / 8.0))) {}

bool LineCleaner::is_left_by_another(const Track& track, double sum_a_row) const {
  return std::ranges::any_of(removed_, [&](const Removed& other) {
    return sum_a_row < kMostLeftShare * other.sum_a_row && runs_beside(track, other.removal);
  });
}

LineCleaner::Round LineCleaner::take_round() {
  const Meter meter = window_.meter();
  Round round;
  const size_t changed_before = window_.powers.originals().size();
  for (const RowBox& seed : find_seeds(meter, widest_seed_)) {
    std::optional<Track> track = grow_track(meter, seed, window_.least_power);
    // A ripple that travels through the band has crests in line too.
    if (!track || track->spots.front().box.width > 2 * widest_seed_ + kCellBins) continue;
    round.removed_any = true;
    const double sum_a_row = track->finding.excess.sum /
                             static_cast<double>(std::ranges::count_if(track->spots, &Spot::is_on));
    Removal removal = remove_track(*track, window_);
    round.needs_another |= removal.had_high_skirts;
    if (removed_.size() == kMostLines) {
      for (const RowBox& box : removal.blanked) window_.blind.add(box.row, box.bins());
    } else if (!is_left_by_another(*track, sum_a_row)) {
      window_.findings.push_back(std::move(track->finding));
      removed_.push_back({std::move(removal), sum_a_row});
    }
  }
  const auto changed = static_cast<double>(window_.powers.originals().size() - changed_before);
  round.needs_another |= changed > kCrowdedShare * window_.powers.rows() * window_.powers.cells();
  return round;
}

}  // namespace chirpgrid::tones::filterbank

// Sums of a scan's power along paths that depart from a track by whole steps of frequency and
// drift.

#pragma once

#include <span>
#include <vector>

#include "workunits/signals/events/rows.h"
#include "workunits/signals/events/tracks.h"

namespace chirpgrid::events {

// A scan's rows round a track. Their times count from the start of the cadence.
using Strip = std::vector<UnitRow>;

class PathGrid {
 public:
  // The second has all the strip's frequencies, and only the drifts of the first.
  enum class Extent : uint8_t { kTrackErrors, kTrackDrifts, kWholeStrip };

  // Its paths are `widths` times as wide as a tone, and leave out the cells that `others` cross.
  PathGrid(const Strip& strip, const Prediction& track, std::span<const Mark> others, double widths,
           Extent extent);

  [[nodiscard]] int offsets() const { return offsets_; }  // These two are steps either way.
  [[nodiscard]] int drifts() const { return drifts_; }
  // A sum as the Gaussian deviate that is as unlikely. It is NaN if the whole path is masked.
  [[nodiscard]] float sigmas(int offset, int drift) const {
    return sigmas_[static_cast<size_t>(drift + drifts_) * columns() + offset + offsets_];
  }
  [[nodiscard]] Mark path(int offset, int drift) const;
  [[nodiscard]] Prediction track_in_steps() const;  // Only its errors differ.
  // Of the track's own rows, those that are not masked.
  [[nodiscard]] double usable_share() const { return usable_share_; }

 private:
  [[nodiscard]] int columns() const { return 2 * offsets_ + 1; }
  double add_row(const UnitRow& row, std::span<const Mark> others, std::vector<Cell>& sums) const;
  void allow_for_rough_noise();

  Prediction track_;
  TimeSpan span_;
  double width_hz_;
  double step_hz_;
  double step_hz_per_s_;  // It moves a path's ends by half of its width.
  int offsets_ = 0;
  int drifts_ = 0;
  double usable_share_ = 0;
  std::vector<float> sigmas_;  // By drift, and then by offset.
};

}  // namespace chirpgrid::events

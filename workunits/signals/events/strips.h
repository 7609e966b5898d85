// What a recording has of a track: whether it was searched there, and the rows round it.

#pragma once

#include <optional>
#include <span>

#include "workunits/signals/events/band_index.h"
#include "workunits/signals/events/path_grid.h"

namespace chirpgrid::events {

// How far interference may stray from a track and still be taken for the same transmitter. A free
// crystal that moves by 0.1 ppm between two scans strays so far in the L band.
inline constexpr double kWanderHz = 200;

// About how many values the track's strip in that recording has.
double strip_values(const ScanPart& part, const Prediction& track);

class RecordingUnits {
 public:
  RecordingUnits(ScanArchive& archive, const ScanPart& part);

  // Why the search cannot have seen most of the track, or nothing if it could.
  [[nodiscard]] std::optional<Sighting> obstacle_to(const Prediction& track) const;
  // A strip for each track, from one reading of the units. It is empty if the samples are gone.
  [[nodiscard]] std::vector<Strip> cut_strips(std::span<const Prediction> tracks) const;

 private:
  [[nodiscard]] std::optional<Sighting> obstacle_at(double time_s, double frequency_hz) const;

  ScanArchive& archive_;
  const ScanPart& part_;
  BandIndex<ScanUnit> units_;
  TimeSpan searched_{INFINITY, -INFINITY};  // From the recording's start.
};

}  // namespace chirpgrid::events

// Links the signals of a cadence's on-target scans into tracks, and says where a track lies in any
// scan.
//
// A track is a parabola, fitted to the frequencies and drifts of its few nearest points. Its
// curvature is held near zero by a prior, so one point is enough to predict from. A signal joins a
// track if it agrees with the prediction, within the errors of both.

#pragma once

#include <map>
#include <vector>

#include "workunits/signals/events/cadence.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid::events {

// The chi-square, of two degrees of freedom, that a track's own signal passes once in 20,000 times.
inline constexpr double kMostMisfit = 20;

struct Prediction : ScanTrack {
  double error_correlation = 0;  // Of the frequency and the drift.

  // The chi-square of a departure from it that has these variances of its own.
  [[nodiscard]] double misfit(double hz, double hz_per_s, double hz_variance,
                              double drift_variance) const;
};

class Track {
 public:
  Track(const Cadence& cadence, size_t scan, const Mark& first)
      : cadence_(&cadence), points_{{scan, first}} {}

  void add_point(size_t scan, const Mark& mark) { points_.emplace(scan, mark); }
  [[nodiscard]] const std::map<size_t, Mark>& points() const { return points_; }  // By scan.

  // The time must be in or near that scan.
  [[nodiscard]] Prediction at(size_t scan, double time_s) const;
  [[nodiscard]] Prediction in(size_t scan) const {
    return at(scan, cadence_->scans[scan].span.middle_s());
  }
  [[nodiscard]] double misfit(size_t scan, const Mark& mark) const;
  // The scan's signals that may be on it, or within `margin_hz` of it.
  [[nodiscard]] std::span<const Mark> marks_near(size_t scan, double margin_hz = 0) const;

 private:
  const Cadence* cadence_;
  std::map<size_t, Mark> points_;
};

struct LinkedTrack : Track {
  using Track::Track;

  std::map<size_t, std::vector<SignalId>> signals;  // By scan. A scan's point comes first.
  // The scans in which it is followed, so that a brief signal costs little in a long cadence.
  size_t first_scan = 0;
  size_t end_scan = 0;
  // How many other signals round it are in only one scan, for each scan and hertz.
  double one_offs_a_hz = 0;
};

// Each signal of the on-target scans is in one, which may have no other.
std::vector<LinkedTrack> link_tracks(const Cadence& cadence);

}  // namespace chirpgrid::events

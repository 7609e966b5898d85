// Gives rows their barycentric frequency and drift. They are worked out as rows are read, so that
// an observatory or a pointing that is given later counts at once.

#pragma once

#include <array>
#include <map>

#include "workunits/signals/frames/doppler.h"

namespace chirpgrid {

// For one view of a catalogue.
class RowFrames {
 public:
  explicit RowFrames(Catalogue& catalogue) : catalogue_(catalogue) {}

  // The row must have its start and pointing already, if it has any.
  void fill(SignalRow& row);

 private:
  struct Origin {
    ObservatoryMotion* motion = nullptr;  // Null if its observatory is not known.
    bool is_barycentric = false;
  };

  ObservatoryMotion* motion_of(const std::optional<Observatory>& site);
  Origin origin_of(const SignalRow& row);

  Catalogue& catalogue_;
  std::map<std::array<double, 3>, ObservatoryMotion> sites_;
  std::map<RecordingId, Origin> recordings_;
  std::map<UnitId, Origin> file_units_;
};

}  // namespace chirpgrid

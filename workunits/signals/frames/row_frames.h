// Gives rows their barycentric frequency and drift. They are worked out as rows are read, so that
// an observatory or a pointing that is given later counts at once.

#pragma once

#include <array>
#include <map>
#include <optional>
#include <variant>

#include "workunits/signals/frames/doppler.h"

namespace chirpgrid {

std::optional<Observatory> observatory_of(Catalogue& catalogue, const SignalRow& row);

// Nothing if the row lacks what that takes. `motion` is null if its observatory is not known.
std::optional<Barycentric> barycentric_of(const SignalRow& row, ObservatoryMotion* motion);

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

  Origin look_up_origin(const SignalRow& row);

  Catalogue& catalogue_;
  std::map<std::array<double, 3>, ObservatoryMotion> sites_;
  std::map<std::variant<RecordingId, UnitId>, Origin> origins_;
};

}  // namespace chirpgrid

// Rows that the receiver made of another signal.
//
// Where I and Q differ in gain or phase, each signal has a faint mirror image about the centre,
// which drifts the other way. A filter bank, such as GUPPI's, lets a signal leak into the next
// channel, where it shows one channel's width away with the same drift.
//
//     image   centre   signal             | channel 0   signal |  channel 1   alias |
//       \       |        /                |               /    |                /   |
//
// Either is there only while its source is, is weaker, and keeps to its place within the errors.

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "workunits/signals/flags/signal_index.h"

namespace chirpgrid {

// For one view of a catalogue.
class ImageFinder {
 public:
  ImageFinder(Catalogue& catalogue, SignalIndex& index) : catalogue_(catalogue), index_(index) {}

  // The signal that this one is an image or an alias of.
  std::optional<SignalId> source_of(const UnflaggedSignal& found);

 private:
  std::optional<NumberedSignal> strongest_like(RecordingId recording, const Signal& moved,
                                               double least_ratio);
  bool follows(const Signal& moved, const NumberedSignal& source);
  std::optional<SignalId> mirrored_source(const UnflaggedSignal& found, double center_hz);
  bool stronger_ones_have_images(const UnflaggedSignal& found, const Signal& source,
                                 double center_hz);

  Catalogue& catalogue_;
  SignalIndex& index_;
  std::map<RecordingId, std::vector<NumberedSignal>> strongest_;
};

}  // namespace chirpgrid

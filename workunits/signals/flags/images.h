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

namespace chirpgrid::server {

// For one view of the database.
class ImageFinder {
 public:
  ImageFinder(sqlite::Database& db, SignalIndex& index) : db_(db), index_(index) {}

  // The signal that this one is an image or an alias of.
  std::optional<SignalId> source_of(const store::StoredSignal& stored);

 private:
  std::optional<store::NumberedSignal> strongest_like(RecordingId recording, const Signal& moved,
                                                      double least_ratio);
  bool follows(const Signal& moved, const store::NumberedSignal& source);
  std::optional<SignalId> mirrored_source(const store::StoredSignal& stored, double center_hz);
  bool stronger_ones_have_images(const store::StoredSignal& stored, const Signal& source,
                                 double center_hz);

  sqlite::Database& db_;
  SignalIndex& index_;
  std::map<RecordingId, std::vector<store::NumberedSignal>> strongest_;
};

}  // namespace chirpgrid::server

// Whether a signal was there too while the telescope looked elsewhere.
//
// Only scans of the same observation tell that. Over months, some transmitter turns up at any
// frequency with any drift. So a row is compared with the off-target recordings within 30 minutes
// of its own that cover its frequency, and with only the 16 nearest of those.
//
// Where either start is unknown, the operator's label is all there is to go by, so the scan counts.
// Such scans come after those that are known to be near, and the nearest are those with the nearest
// ids, since a night's files are added together.

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "workunits/signals/flags/signal_index.h"

namespace chirpgrid {

// One project's off-target recordings, in one view of a catalogue.
class OffTargetScans {
 public:
  OffTargetScans(Catalogue& catalogue, ProjectId project, SignalIndex& index);

  [[nodiscard]] bool empty() const { return all_.empty(); }

  // The nearest that shows the signal. `duration_s` is that of the signal's own recording.
  std::optional<RecordingId> showing(const SignalRow& row, double duration_s);

 private:
  // Where the scan could show the signal. Its ends are the wrong way round if nowhere.
  RecordedBand shared_band(const OffTargetScan& scan, const SignalRow& row);

  Catalogue& catalogue_;
  SignalIndex& index_;
  std::vector<OffTargetScan> all_;      // By id.
  std::vector<OffTargetScan> undated_;  // By id.
  std::vector<OffTargetScan> dated_;    // By their middles, and then by id.
  double longest_s_ = 0;
  std::map<RecordingId, RecordedBand> bands_;
};

}  // namespace chirpgrid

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

namespace chirpgrid::server {

// One project's off-target recordings, in one view of the database.
class OffTargetScans {
 public:
  OffTargetScans(sqlite::Database& db, ProjectId project, SignalIndex& index);

  [[nodiscard]] bool empty() const { return all_.empty(); }

  // The nearest that shows the signal. `duration_s` is that of the signal's own recording.
  std::optional<RecordingId> showing(const SignalRow& row, double duration_s);

 private:
  // Where the scan could show the signal. Its ends are the wrong way round if nowhere.
  store::RecordedBand shared_band(const store::OffTargetScan& scan, const SignalRow& row);

  sqlite::Database& db_;
  SignalIndex& index_;
  std::vector<store::OffTargetScan> all_;      // By id.
  std::vector<store::OffTargetScan> undated_;  // By id.
  std::vector<store::OffTargetScan> dated_;    // By their middles, and then by id.
  double longest_s_ = 0;
  std::map<RecordingId, store::RecordedBand> bands_;
};

}  // namespace chirpgrid::server

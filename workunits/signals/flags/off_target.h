// Whether a signal was there too while the telescope looked elsewhere.
//
// Only scans of the same observation tell that. Over months, some transmitter turns up at any
// frequency with any drift. So a row is compared with the off-target recordings within 30 minutes
// of its own that cover its frequency, and with only the 16 nearest of those.
//
// A scan of a cadence is never compared with those of another, which are of another target.
//
// Recordings with no known start are taken for one observation of their own, since a cadence of
// headerless files has only the operator's labels. There the nearest scans are those with the
// nearest ids. Nothing ties them to a recording that has a start, so those are never compared.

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

  [[nodiscard]] bool empty() const { return all_.dated.empty() && all_.undated.empty(); }

  // The nearest that shows the signal. `duration_s` is that of the signal's own recording.
  std::optional<RecordingId> showing(const SignalRow& row, double duration_s);

 private:
  struct Group {
    std::vector<OffTargetScan> undated;  // By id.
    std::vector<OffTargetScan> dated;    // By their middles, and then by id.
  };

  std::optional<RecordingId> showing(const Group& group, const SignalRow& row, double duration_s);
  // Where the scan could show the signal. Its ends are the wrong way round if nowhere.
  RecordedBand shared_band(const OffTargetScan& scan, const SignalRow& row);

  Catalogue& catalogue_;
  SignalIndex& index_;
  Group all_;
  std::map<std::string, Group> by_cadence_;
  double longest_s_ = 0;
  std::map<RecordingId, RecordedBand> bands_;
};

}  // namespace chirpgrid

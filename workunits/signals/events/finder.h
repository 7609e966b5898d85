// The events of one cadence. It links the tracks, and reads each recording once for all of them.

#pragma once

#include <functional>

#include "workunits/signals/events/event.h"
#include "workunits/signals/events/tracks.h"

namespace chirpgrid::events {

// `min_scans` is as in EventQuery. Only the wanted tracks are measured. Of an event's row, only the
// id and the recording are set.
std::vector<Event> find_events(const Cadence& cadence, ScanArchive& archive,
                               std::optional<int> min_scans,
                               const std::function<bool(const LinkedTrack&)>& is_wanted);

// What the recording has round the tracks, which is all that ScanArchive::kept_rows needs to give.
// The values are multiples of kRowStep.
std::vector<UnitRow> rows_round_tracks(const Cadence& cadence, ScanArchive& archive,
                                       RecordingId recording);

}  // namespace chirpgrid::events

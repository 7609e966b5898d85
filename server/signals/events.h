// Reading the events. Any connection will do, and nothing is written. They are measured in the
// stored units each time, which takes about as long as drawing a signal for each of their scans.

#pragma once

#include <optional>
#include <vector>

#include "common/sqlite.h"
#include "server/store/folder/data_folder.h"
#include "workunits/signals/events/event.h"

namespace chirpgrid::server {

std::vector<Event> list_events(sqlite::Database& db, const store::DataFolder& folder,
                               const EventQuery& query);

// Any of its signals' ids will do.
std::optional<Event> find_event(sqlite::Database& db, const store::DataFolder& folder, SignalId id);

std::vector<EventPanel> draw_event(sqlite::Database& db, const store::DataFolder& folder,
                                   const Event& event);

// Call it before a recording's samples are freed. It stores what they hold round the tracks of its
// cadence, so that those can still be measured.
void keep_tracks(sqlite::Database& db, const store::DataFolder& folder, RecordingId recording);

}  // namespace chirpgrid::server

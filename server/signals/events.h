// Cadences and their events. Any connection will do for reading them. Events are measured in the
// stored units each time, which takes about as long as drawing a signal for each of their scans.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/sqlite.h"
#include "server/store/folder/data_folder.h"
#include "server/store/writer.h"
#include "workunits/signals/events/event.h"
#include "workunits/signals/events/scan_archive.h"

namespace chirpgrid::server {

// Any recording's units, as the server has stored them. Both arguments must outlive it.
std::unique_ptr<ScanArchive> stored_scans(sqlite::Database& db, const store::DataFolder& folder);

std::vector<Event> list_events(sqlite::Database& db, const store::DataFolder& folder,
                               const EventQuery& query);

// Any of its signals' ids will do.
std::optional<Event> find_event(sqlite::Database& db, const store::DataFolder& folder, SignalId id);

std::vector<EventPanel> draw_event(sqlite::Database& db, const store::DataFolder& folder,
                                   const Event& event);

// Those of its cadence, with itself. There are none if it has no cadence.
std::vector<CadenceRecording> scans_beside(sqlite::Database& db, RecordingId recording);

// Call it before a recording's samples are freed. It stores what they hold round the tracks of its
// cadence, so that those can still be measured.
void keep_tracks(const store::DataFolder& folder, store::Writer& writer, RecordingId recording);

// Stores what infer_cadences makes of the project's recordings, and gives its notes.
std::vector<std::string> infer_roles(sqlite::Database& db, ProjectId project);

}  // namespace chirpgrid::server

// Telling whether a project has a recording already, with this tuning or with another.

#pragma once

#include <string>
#include <vector>

#include "server/store/recordings/recordings.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid::server {

struct RecordingIdentity {
  std::vector<std::string> probes;  // Of each stream.
  std::string fingerprint;          // Of its samples, tuning and times.
  // The same whatever its centre, start and rate, wherever gaps cut it, and with I and Q swapped.
  std::string samples_fingerprint;
};

RecordingIdentity identify(Recording& recording);

// The project's recordings that have these samples and another fingerprint, the oldest first.
std::vector<store::RecordingRow> other_readings(sqlite::Database& db, ProjectId project,
                                                const RecordingDescription& description,
                                                const RecordingIdentity& identity);

}  // namespace chirpgrid::server

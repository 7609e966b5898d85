// Telling whether a project has a recording already, with this tuning or with another.

#pragma once

#include <string>
#include <vector>

#include "server/store/recordings/recordings.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid::server {

struct RecordingIdentity {
  std::vector<std::string> probes;  // Of each stream.
  std::string fingerprint;          // Of all its samples, and of its tuning and times.
  std::string samples_fingerprint;  // Recording::samples_digest.
};

// It reads the whole recording.
RecordingIdentity identify(sqlite::Database& db, ProjectId project, Recording& recording);

// A quick test, by its tuning, its times and a few of its samples.
bool seems_to_be(Recording& recording, const store::RecordingRow& stored);

// The project's recordings that have these samples and another fingerprint, the oldest first.
std::vector<store::RecordingRow> other_readings(sqlite::Database& db, ProjectId project,
                                                const RecordingDescription& description,
                                                const RecordingIdentity& identity);

}  // namespace chirpgrid::server

// A correction changes the frequencies and times of a recording's signals, but not what they are.
// So its labels move with them.

#pragma once

#include "server/recordings/queue_search.h"

namespace chirpgrid::server {

// Moves the labels of the stored reading to where the job's tuning puts their signals, and gives
// them to the recording `heir`. The stored reading must still have its streams.
void retune_labels(sqlite::Database& db, const store::RecordingRow& stored,
                   const SearchToQueue& job, RecordingId heir);

}  // namespace chirpgrid::server

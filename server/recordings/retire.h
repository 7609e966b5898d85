// Cancelling a recording's searches, and freeing their samples. Results and credit stay.

#pragma once

#include <cstdint>

#include "server/records.h"
#include "server/store/writer.h"

namespace chirpgrid::server {

// Counts the units that were not done. A lease whose work has begun may still be reported and paid.
int64_t cancel_search(store::Writer& writer, SearchId search);

// Counts the bytes. A file stays if another unit needs it. Throws Refusal while a unit of the
// recording may still be searched or checked.
int64_t free_samples(const store::DataFolder& folder, store::Writer& writer, RecordingId recording);

}  // namespace chirpgrid::server

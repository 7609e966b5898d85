#pragma once

#include "server/store/writer.h"
#include "workunits/recordings/recording.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid::server {

// Measures and stores the recording's overview, unless it has one for that selection. Damage to the
// file, which may lie outside the selection, only gives a warning.
void keep_overview(store::Writer& writer, RecordingId id, Recording& recording,
                   const Selection& selection);

}  // namespace chirpgrid::server

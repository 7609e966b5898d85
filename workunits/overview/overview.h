// A recording's overview: its waterfall and spectrum as recorded, a thousand pixels wide.

#pragma once

#include "chirpgrid/v1/overview.pb.h"
#include "workunits/recordings/recording.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid {

// It shows the whole recording, and then the selection if that is only a part. The cost goes with
// the selection, all of which is read: a far longer recording is only sampled, and a far wider
// filterbank is left out. Throws InputError if the file is damaged.
v1::RecordingOverview measure_overview(Recording& recording, const Selection& selection);

}  // namespace chirpgrid

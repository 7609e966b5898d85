// A recording's overview: its waterfall and spectrum as recorded, a thousand pixels wide.

#pragma once

#include "chirpgrid/v1/overview.pb.h"
#include "workunits/recordings/recording.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid {

// It shows the whole recording, and then the selection if that is only a part. The cost goes with
// the selection: of long voltages it reads `voltage_share` of as many samples as that holds, and it
// leaves out the whole of a filterbank that is far larger. Throws InputError if the file is
// damaged.
v1::RecordingOverview measure_overview(Recording& recording, const Selection& selection,
                                       double voltage_share);

}  // namespace chirpgrid

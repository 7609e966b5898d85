#pragma once

#include <vector>

#include "workunits/recordings/layout.h"
#include "workunits/recordings/vdif/vdif_frames.h"

namespace chirpgrid::recordings {

// Sets the layout's rate, start and segments. It leaves each thread's runs counting frames from the
// start, in order, and without those that came twice or whose times are damaged.
void lay_out_vdif_times(std::vector<VdifThread>& threads, const RecordingOptions& options,
                        Layout& layout);

}  // namespace chirpgrid::recordings

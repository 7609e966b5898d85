// From what cleaning took out to the signals that it reports: each once, with its type.

#pragma once

#include <span>

#include "chirpgrid/v1/cleaning.pb.h"
#include "workunits/dsp/clean/excision.h"
#include "workunits/dsp/clean/sources/centre_lines.h"
#include "workunits/dsp/clean/tracks/track_search.h"

namespace chirpgrid::clean {

// Sets the detections and signals, and tells `blind` of the notches that carriers left.
void report_strong_signals(const Band& band, const CleaningSettings& settings,
                           const Removed& removed, const Unexcised& unexcised, BlindMap& blind,
                           v1::Cleaning& cleaning);

}  // namespace chirpgrid::clean

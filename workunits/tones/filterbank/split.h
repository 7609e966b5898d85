// From a filterbank's raw powers to units of the tone search. docs/filterbank.md has the method.

#pragma once

#include "workunits/intake/recording_splitter.h"
#include "workunits/tones/settings.h"

namespace chirpgrid::tones {

// The recording must hold spectra. This reads none of them until the split is started.
RecordingSplit split_filterbank(const SplitRequest& request, const Settings& settings);

}  // namespace chirpgrid::tones

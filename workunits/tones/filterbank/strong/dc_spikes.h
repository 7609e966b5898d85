// The spike in the middle of each coarse channel, which an offset of the voltages causes.

#pragma once

#include "workunits/recordings/spectra.h"
#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

// Where the file does not tell the coarse channels' width, any that divides its channels evenly
// will do, if spikes stand where it puts them. The window starts at `first_channel`.
void remove_dc_spikes(const SpectraShape& shape, int64_t first_channel, Window& window);

}  // namespace chirpgrid::tones::filterbank

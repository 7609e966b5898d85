// Parts a crowd where it is several transmitters side by side.
//
// Valleys divide its spectrum into lobes. But one transmitter has lobes too: the sidelobes of data,
// the two tones of frequency-shift keying, the formants of speech. Those share their power and so
// flicker. Data keeps its power steady, and all that it has beside its main lobe is sidelobes.

#pragma once

#include "workunits/dsp/clean/band_spectrum.h"
#include "workunits/dsp/clean/sources/sources.h"

namespace chirpgrid::clean {

// Whether it is wide and long enough for its spectrum to show.
bool may_be_several(const Band& band, const Crowd& crowd);

// Two or more, or none if the crowd is one transmitter. `spectrum` is of the crowd's time, and
// `noise` is the density beside it.
std::vector<Crowd> part_at_valleys(const Band& band, const Crowd& crowd,
                                   const BandSpectrum& spectrum, double noise);

}  // namespace chirpgrid::clean

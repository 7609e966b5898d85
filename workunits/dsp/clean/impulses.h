// Bursts that fill the band for a moment: static crashes, sparks, wild samples.

#pragma once

#include "workunits/dsp/clean/band.h"

namespace chirpgrid::clean {

// Of the powers of blocks of so many samples, taken evenly from those that are not silent.
float quantile_of_power(const Band& band, int64_t block, double share);

// Those that outweigh all the band's carriers together, and so would spoil their measurement. The
// band's gaps are among them.
SampleRanges find_loud_impulses(const Band& band);

// Zeroes clicks of a sample or two, which are too weak to show in any spectrum, and gives them.
// The band's carriers must be gone, and its noise steady.
SampleRanges blank_clicks(Band& band);

// Noise that crackles has more high samples than the thresholds allow for. This turns them down
// until it has not, and says whether it had to. The band is as for blank_clicks.
bool soften_crackle(Band& band);

}  // namespace chirpgrid::clean

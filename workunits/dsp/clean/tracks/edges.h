// Where a carrier's envelope jumps: keying, a step in gain, a gap. A jump splatters across the
// whole band, so no filter can take it out, but a model that jumps at the same sample does.

#pragma once

#include <vector>

#include "workunits/dsp/clean/tracks/modulation.h"

namespace chirpgrid::clean {

// The filter bank and the lifting of a band's edges together have so many taps.
inline constexpr int64_t kLongestRinging = 44;

// The samples during which each jump happens, in order and apart. A sharp one has none: it lies
// before its `first`. Jumps with less power than `least_power` are passed over.
SampleRanges find_edges(const Band& band, const Baseband& baseband, double least_power);

void add_edges_of_bursts(const Band& band, const Baseband& baseband, const Beat& beat,
                         SampleRanges& edges);

}  // namespace chirpgrid::clean

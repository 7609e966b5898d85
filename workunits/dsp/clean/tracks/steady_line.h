// Carriers that keep their phase all through a unit, however they are keyed.
//
// A few marks of a faint keyed carrier fit a drifting tone as well as a steady one, so the search
// may give it any drift. But over the whole unit it has one sharp line. And keying changes only its
// amplitude, whereas a drift, or a second tone, changes its phase as much.

#pragma once

#include <optional>
#include <span>

#include "workunits/dsp/clean/tracks/track.h"

namespace chirpgrid::clean {

// A keyed or fading carrier within `reach` of that frequency, to be followed in spectra of
// `length`.
std::optional<Track> find_keyed_carrier(const Band& band, const NoiseMap& noise, double frequency,
                                        double reach, int64_t length);

// Whether the bursts of a train add up in phase, as they do only if it has no drift.
bool keeps_its_phase(const Band& band, const Track& train);

}  // namespace chirpgrid::clean

// Cleaning: what is strong is measured and taken out of a band before the search.
//
// The search judges each power against the mean of its spectrum. So a strong signal would raise the
// floor for the whole band, and its skirts at wrong drifts would be found as signals. But it needs
// no deep search: a spectrogram shows it. In order:
//
//   tracks     carriers, steady or not, are followed, modelled and subtracted   track_search.h
//   flatten    steep slopes of the noise across the band are undone             flatten.h
//   gain       changes in the level of the whole band are undone                gain.h
//   tracks     once more, for those that were under a slope
//   excision   what else is strong is replaced by noise, or turned down         excision.h
//   impulses   clicks are blanked, and crackle softened                          impulses.h
//
// The band then holds noise of one level, and signals too weak to disturb one another.

#pragma once

#include <cstdint>

#include "chirpgrid/v1/cleaning.pb.h"
#include "workunits/dsp/clean/blind_map.h"
#include "workunits/dsp/clean/settings.h"
#include "workunits/dsp/clean/spectrogram.h"

namespace chirpgrid::clean {

// Whether the band may hold anything but noise and weak signals. `screen` is its work space.
bool needs_cleaning(const Band& band, Spectrogram& screen);

// For a band that does need it. Sets the detections and signals of
// `cleaning`, and says whether the samples have changed. The same seed gives the same samples.
bool clean_band(Band& band, const CleaningSettings& settings, uint64_t seed, Spectrogram& screen,
                BlindMap& blind, v1::Cleaning& cleaning);

}  // namespace chirpgrid::clean

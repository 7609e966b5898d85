// Cuts out of the plane of time and frequency whatever is strong and is no track.
//
// A click is cheapest to cut out of short spectra, and a whistle out of long ones. So the spectra
// get longer, and each length takes only what is brief in it. The last takes all that is left, and
// turns down the stretches in which the noise itself is high. Made-up noise fills the holes, since
// the pulse search would take what lies between them for bursts.

#pragma once

#include <random>
#include <span>
#include <vector>

#include "workunits/dsp/clean/blind_map.h"
#include "workunits/dsp/clean/tracks/track_search.h"

namespace chirpgrid::clean {

// Weaker bursts are what the searches for pulses and triplets are for.
inline constexpr float kStrongCellRatio = 70;

// Something that was cut out or turned down.
struct Patch {
  Box box;
  double time = 0;  // These two are of its highest power.
  double frequency = 0;
  double ratio = 0;                      // That power, over the noise.
  int64_t length = 0;                    // Of the spectra that showed it.
  const MeasuredTrack* track = nullptr;  // If it was followed as one.
  bool is_rough = false;                 // That track has no line.
};

struct Removed {
  std::vector<MeasuredTrack> tracks;
  std::vector<Patch> patches;
};

// Adds to the patches. `noise` is the band's as it now is, and `work` is overwritten.
void excise(Band& band, Removed& removed, const NoiseMap& noise, Spectrogram& work, BlindMap& blind,
            std::mt19937_64& random);

}  // namespace chirpgrid::clean

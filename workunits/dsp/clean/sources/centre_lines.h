// Measures again, as a whole, each source that was taken out in pieces or has no sharp line.

#pragma once

#include "workunits/dsp/clean/sources/sources.h"

namespace chirpgrid::clean {

// The band once its first tracks were subtracted, before wide signals and bursts were taken out.
struct Unexcised {
  Band band;
  NoiseMap noise;
  size_t subtracted_tracks = 0;
};

// Sets `line` in the sources, and parts each crowd that is several transmitters. The first of the
// `tracks` are those that were subtracted.
void measure_centre_lines(const Unexcised& unexcised, std::span<const MeasuredTrack> tracks,
                          Sources& sources);

}  // namespace chirpgrid::clean

// Speech round a carrier may be too faint to cut out, and still lift noise over the thresholds.
// Amplitude modulation keeps the carrier's phase, while noise is as strong across it as along it.

#pragma once

#include "workunits/dsp/clean/sources/sources.h"

namespace chirpgrid::clean {

// Its members are syllables, whose ratios are without the noise. The track must have been
// subtracted from the band.
std::optional<Crowd> speech_round(const Band& band, const MeasuredTrack& carrier);

}  // namespace chirpgrid::clean

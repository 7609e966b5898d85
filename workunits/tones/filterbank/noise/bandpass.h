// The level of each bin, from the levels of the cells.

#pragma once

#include "workunits/tones/filterbank/noise/noise.h"
#include "workunits/tones/filterbank/noise/pieces.h"

namespace chirpgrid::tones::filterbank {

// `logs` holds the logarithm of each cell's level, over `reference`. It needs the noise's gains.
void fit_bandpass(const Powers& powers, const WeightedCurve& logs, double reference, Noise& noise);

}  // namespace chirpgrid::tones::filterbank

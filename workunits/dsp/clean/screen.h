// The quick look that spares a band of plain noise all the rest of cleaning.

#pragma once

#include "workunits/dsp/clean/spectrogram.h"

namespace chirpgrid::clean {

// Weaker carriers are left to the search: a hundred of them cost it under half a decibel.
double least_strong_cn0_hz(const Band& band);

// About a tenth of a second: long enough for a slow carrier to stand out, and short enough for a
// fast one.
int64_t screening_length(const Band& band);

// The spectrogram is of that length.
bool may_hold_tracks(const Band& band, const Spectrogram& spectrogram);
bool is_uneven(const Band& band, const Spectrogram& spectrogram);

}  // namespace chirpgrid::clean

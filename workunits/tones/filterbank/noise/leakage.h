// If no window came before the FFT, the skirts of a very strong carrier can bury the noise of the
// whole band. They are smooth within each spectrum and differ from one to the next, so any
// difference would seem to be many deviations high.

#pragma once

#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

bool is_all_leakage(const Window& window, double nominal_degrees_of_freedom);

// Gives the powers the scatter of noise of their own level, so that the skirts count as noise.
void cover_leakage(double degrees_of_freedom, Window& window);

}  // namespace chirpgrid::tones::filterbank

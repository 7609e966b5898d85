// What a row of voltages is multiplied by, so that a drifting tone falls in one bin.

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace chirpgrid::tones {

// At `length` even steps through the row, for a tone that sweeps `chirp_bins` and at the row's
// middle lies `offset_bins` above a bin.
//
// With `tapered` it fades in and out over a 64th of the row, and has a mean power of 1. That costs
// 1% of a tone's power. In return a bin draws only on those within 64 of the tone's track, so a
// narrow tile of bins can be de-chirped alone.
template <class Real>
std::vector<std::complex<Real>> chirp_phasors(int32_t length, int32_t chirp_bins,
                                              double offset_bins, bool tapered);

// The tapered phasors of a tile, for each chirp of a trial less the trial's own, from the lowest
// up: first for whole bins, then for half bins.
const std::vector<std::complex<float>>& tile_phasors();
// Where those for one such chirp start.
size_t tile_phasors_for(int32_t chirp_bins);

// How many bins on either side of its own a de-chirped bin draws on.
int32_t chirp_reach_bins(int32_t chirp_bins);

}  // namespace chirpgrid::tones

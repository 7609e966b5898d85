// A wrong chirp rate sweeps a carrier through the bins, and leaves one great burst, with sidelobes
// and ripples, in each series. SETI@home takes those for pulses and triplets, and overflows. Under
// the strongest rule they would fill every cell, so these keep them out.

#pragma once

#include <cmath>
#include <cstdint>

#include "workunits/seti/plan/host_device.h"

namespace chirpgrid {

// A triplet's highs need this share of the chunk's largest power. The first sidelobe has a 21st.
inline constexpr double kTripletHighShare = 1.0 / 8;
// Its lows must fall under this share of what a high needs, which a ripple does not.
inline constexpr double kTripletLowShare = 1.0 / 3;

// Powers are cut to this many times their chunk's mean before they are folded, so that one burst
// is no pulse.
inline constexpr double kPulsePowerCap = 12;

// A period's folds cover as little as three quarters of a chunk, so a long burst within that part
// lifts its whole profile. This is what to divide the profile by. `covered_mean` is in units of the
// chunk's mean, and noise alone keeps it within the allowance.
template <class Real>
CHIRPGRID_HOST_DEVICE Real profile_baseline(Real covered_mean, uint32_t chunk_length) {
  return std::fmax(covered_mean - 3 / std::sqrt(static_cast<Real>(chunk_length)), Real{1});
}

}  // namespace chirpgrid

// A unit chooses one of two rules for which detections it reports. The first rule is SETI@home's:
// it reports what passes a threshold in the order of the search, and stops when the result is full.
// The strongest rule always searches to the end, and keeps the strongest detection of each cell of
// time and frequency (cells.h).
//
// The plan holds what differs as data. The two ways of collecting detections are in
// exact/findings.cc, and the two ways of checking the collection are in check/selection.cc.

#ifdef __cplusplus
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "workunits/kernel_dialect.h"

namespace chirpgrid {

// The defaults are the first rule.
struct ReportingRule {
  // Detections compete for cells, and the result never overflows.
  bool uses_cells = false;
  // Otherwise only a spectrum's PeakPlan::per_spectrum strongest bins can be spikes.
  bool every_bin_competes = false;
  // The unit's first fit has looser screens, and after its first reported Gaussian only reported
  // fits can become the best.
  bool gaussians_depend_on_order = true;
  // A triplet's score is its chunk's largest power, which a screen can bound. Otherwise it is the
  // triplet's own peak.
  bool scores_triplets_by_chunk = false;
  // A chunk reports its fold of the highest score, and otherwise that of the largest excess.
  bool ranks_folds_by_score = false;

  // A wrong chirp rate sweeps a carrier through the bins, and leaves one great burst, with
  // sidelobes and ripples, in each series. SETI@home takes those for pulses and triplets, and
  // overflows. They would fill every cell, so the remaining settings can keep them out.

  // A triplet's highs need this share of the chunk's largest power.
  double triplet_high_share = 0;
  // Its lows must fall under this share of what a high needs.
  double triplet_low_share = 1;
  // Powers are cut to this many times their chunk's mean before they are folded.
  double pulse_power_cap = std::numeric_limits<double>::infinity();
  // A folded profile is divided by its profile_baseline.
  bool levels_profiles = false;
};

inline constexpr ReportingRule kStrongestRule{
    .uses_cells = true,
    .every_bin_competes = true,
    .gaussians_depend_on_order = false,
    .scores_triplets_by_chunk = true,
    .ranks_folds_by_score = true,
    .triplet_high_share = 1.0 / 8,  // The burst's first sidelobe has a 21st.
    .triplet_low_share = 1.0 / 3,   // Its ripples do not fall so far.
    .pulse_power_cap = 12,          // One burst then cannot make a pulse.
    .levels_profiles = true,
};

// A period's folds cover as little as three quarters of a chunk, so a long burst within that part
// lifts its whole profile. This is what to divide the profile by. `covered_mean` is in units of the
// chunk's mean, and noise alone keeps it within the allowance.
template <class Real>
#endif
CHIRPGRID_HOST_DEVICE Real profile_baseline(Real covered_mean, uint32_t chunk_length) {
  const Real length = convert_float(chunk_length);
  const Real least = 1;
  return fmax(covered_mean - 3 / sqrt(length), least);
}

#ifdef __cplusplus
}  // namespace chirpgrid
#endif

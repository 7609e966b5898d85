// The second stage of a wide recording's search.
//
// Such a recording allows a unit so few false alarms that the thresholds lie far above its noise.
// So its plan tries only a half or a third of the drifts, with thresholds that noise passes a few
// times in a unit. What passes is a *lead*. Each lead is then tried on the fine tracks and the FFT
// lengths around its own, and counts as a detection only if the best of those passes the real
// threshold.

#pragma once

#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

// Of the tracks that are tried, so many lie in one bin at the unit's start.
inline constexpr int kTracksInBin = 2;

// How many tracks the whole search stands for, for each bin of each pair of its plan.
double tracks_a_trial(const v1::NarrowbandSearch& search);

// The plan, with the thresholds that a detection must pass.
Plan with_final_thresholds(Plan plan, const v1::NarrowbandSearch& search);

// Fills in `followed_up`, if the unit has a second stage. The result must have been rechecked.
void follow_up_leads(const PreparedUnit& unit, v1::Result& result);

// Those of a rechecked result that are more than leads.
inline const auto& final_detections(const v1::Result& result) {
  return result.holds_leads() ? result.followed_up() : result.detections();
}

}  // namespace chirpgrid

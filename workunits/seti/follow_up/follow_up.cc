#include "workunits/seti/follow_up/follow_up.h"

#include <algorithm>
#include <functional>

#include "workunits/seti/exact/skirts.h"
#include "workunits/seti/follow_up/lead_trail.h"

namespace chirpgrid {

double tracks_a_trial(const v1::NarrowbandSearch& search) {
  return search.has_follow_up() ? kTracksInBin * search.follow_up().drifts_a_step() : 1;
}

Plan with_final_thresholds(Plan plan, const v1::NarrowbandSearch& search) {
  if (!search.has_follow_up()) return plan;
  plan.spikes.threshold = search.follow_up().spike_threshold();
  plan.pulses.threshold = search.follow_up().pulse_threshold();
  plan.triplet_threshold = search.follow_up().triplet_threshold();
  return plan;
}

void follow_up_leads(const PreparedUnit& unit, v1::Result& result) {
  if (!unit.settings.narrowband().has_follow_up()) return;
  result.set_holds_leads(true);
  const Plan plan = with_final_thresholds(unit.plan, unit.settings.narrowband());
  PulseFolder folder;
  std::vector<v1::SetiRecord> passed;
  for (const v1::SetiRecord& lead : result.detections()) {
    if (auto record = follow_lead(unit, plan, lead, folder)) passed.push_back(*std::move(record));
  }
  // Only now are the true strengths known, and with them how far the skirts reach.
  std::ranges::stable_sort(passed, std::greater(), &v1::SetiRecord::score);
  Skirts skirts(plan);
  for (v1::SetiRecord& record : passed) {
    if (skirts.hide(nomination_at(record), record.score())) continue;
    skirts.add(record);
    *result.add_followed_up() = std::move(record);
  }
}

}  // namespace chirpgrid

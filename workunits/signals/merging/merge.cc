#include "workunits/signals/merging/merge.h"

#include "workunits/signals/merging/groups.h"

namespace chirpgrid {

std::vector<Hits> merge_hits(Hits hits, double band_hz) {
  std::ranges::sort(hits, more_evident);
  Hits spikes;
  std::ranges::copy_if(hits, std::back_inserter(spikes), &Hit::is_spike);

  Groups groups = join_spikes(spikes, band_hz);
  for (const Hit& hit : hits) {
    if (hit.is_spike() || hit.type == v1::Detection::AUTOCORRELATION) continue;
    add_series_hit(groups, hit, band_hz);
  }
  tidy(groups);
  absorb_fringes(groups, band_hz);
  gather_crowds(groups);
  for (const Hit& hit : hits) {
    if (hit.type == v1::Detection::AUTOCORRELATION) add_autocorrelation(groups, hit);
  }
  tidy(groups);

  std::vector<Hits> signals;
  for (Group& group : groups) {
    Hits& signal = signals.emplace_back(std::move(group.own));
    signal.insert(signal.end(), group.side_effects.begin(), group.side_effects.end());
  }
  return signals;
}

}  // namespace chirpgrid

#include "workunits/signals/merging/reach.h"

#include "workunits/signals/merging/matching.h"

namespace chirpgrid {
namespace {

constexpr double kLeastToneSpectrumS = 0.25;  // Shorter ones may hold what keying or speech leaves.

bool is_lasting_tone(const Hit& hit) {
  return hit.is_spike() && !hit.broadband && hit.period_s == 0 &&
         hit.spectrum_s >= kLeastToneSpectrumS;
}

// Each term is more than any rule of matching allows.
double farthest_match_hz(const Hit& tone, double elapsed_s) {
  const double width_hz =
      150 + 12 * tone.bin_hz() + kMatchSigmas * tone.frequency_error_hz + 3 * tone.half_width_hz;
  const double sweep_hz =
      (2 * std::abs(tone.drift_hz_per_s) + kMatchSigmas * tone.drift_error_hz_per_s) * elapsed_s;
  const double skirt_hz =
      10 * std::sqrt(std::max({tone.power, tone.strength, 0.0}) * std::max(tone.bin_hz(), 1.0));
  return width_hz + sweep_hz + skirt_hz;
}

}  // namespace

TimeSpan time_of_all(const std::vector<Hits>& these, const std::vector<Hits>& those) {
  TimeSpan all{INFINITY, -INFINITY};
  for (const std::vector<Hits>* signals : {&these, &those}) {
    for (const Hits& signal : *signals) {
      for (const Hit& hit : signal)
        all = {std::min(all.first_s, hit.span().first_s), std::max(all.last_s, hit.span().last_s)};
    }
  }
  return all;
}

MatchReach match_reach(const Hits& signal, TimeSpan time) {
  if (!std::ranges::all_of(signal, is_lasting_tone)) return {-INFINITY, INFINITY};
  MatchReach reach{INFINITY, -INFINITY};
  for (const Hit& hit : signal) {
    const double far_hz = farthest_match_hz(hit, time.length_s());
    reach = {std::min(reach.low_hz, hit.frequency_hz - far_hz),
             std::max(reach.high_hz, hit.frequency_hz + far_hz)};
  }
  return reach;
}

}  // namespace chirpgrid

#include "workunits/signals/pictures/pass_track.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

namespace chirpgrid {
namespace {

constexpr int kPassSteps = 64;

// Adds the hits that carry on the curve from its last one.
//
// On a smooth curve, the mean of two hits' drifts leads from one to the other, if a little short
// across a pass's steepest part. A hit that is further off by no more than the modulation lies on
// another of the signal's lines, and is moved onto this one. Any other is left out.
void extend_curve(Hits& curve, const Hits& hits) {
  constexpr double kSigmas = 4;
  constexpr double kShortfall = 0.25;
  double line_offset_hz = 0;
  for (Hit next : hits) {
    const Hit& last = curve.back();
    const double elapsed_s = next.time_s - last.time_s;
    const double move_hz = (last.drift_hz_per_s + next.drift_hz_per_s) / 2 * elapsed_s;
    const double drift_error = std::hypot(last.drift_error_hz_per_s, next.drift_error_hz_per_s) / 2;
    const double doubt_hz = kShortfall * std::abs(move_hz) +
                            kSigmas * std::hypot(last.frequency_error_hz, next.frequency_error_hz,
                                                 drift_error * elapsed_s);
    const double miss_hz = next.frequency_hz - last.frequency_hz - move_hz;
    if (std::abs(miss_hz) <= doubt_hz) {
      line_offset_hz = 0;
    } else if (std::abs(miss_hz - line_offset_hz) > doubt_hz) {
      if (std::abs(miss_hz) > doubt_hz + 2 * std::max(last.half_width_hz, next.half_width_hz))
        continue;
      line_offset_hz = miss_hz;
    }
    next.frequency_hz -= line_offset_hz;
    curve.push_back(next);
  }
}

}  // namespace

Hits one_hit_at_a_time(Hits hits, const Signal& signal, double moment_s) {
  std::erase_if(hits, [&](const Hit& hit) {
    return hit.role != Role::kTrack || (!hit.is_spike() && hit.type != signal.type);
  });
  std::ranges::sort(hits, more_evident);
  std::map<double, Hit> by_time;
  for (const Hit& hit : hits) {
    const auto is_near = [&](const Hit& other) {
      return std::abs(other.time_s - hit.time_s) <
             std::max({other.span_s, hit.span_s, moment_s}) / 2;
    };
    const auto later = by_time.lower_bound(hit.time_s);
    if (later != by_time.end() && is_near(later->second)) continue;
    if (later != by_time.begin() && is_near(std::prev(later)->second)) continue;
    by_time.emplace(hit.time_s, hit);
  }
  hits.clear();
  for (const auto& [time_s, hit] : by_time) hits.push_back(hit);
  return hits;
}

PassTrack pass_track_of(Catalogue& catalogue, const SignalRow& row) {
  const Signal& signal = row.signal;
  const double step_s = (signal.last_s - signal.first_s) / kPassSteps;
  Hits hits;
  for (int step = 0; step <= kPassSteps; ++step) {
    std::ranges::copy(catalogue.hits_around(row.id, signal.first_s + step * step_s),
                      std::back_inserter(hits));
  }
  hits = one_hit_at_a_time(std::move(hits), signal, step_s);
  if (hits.empty()) return {};
  const auto best = std::ranges::min_element(hits, more_evident);
  Hits curve{*best};
  extend_curve(curve, Hits(std::make_reverse_iterator(best), hits.rend()));
  std::ranges::reverse(curve);
  extend_curve(curve, Hits(best + 1, hits.end()));

  // Where the curve keeps the hit at an end, the signal's own box says how far it reaches.
  PassTrack track{
      {},
      {curve.front().time_s == hits.front().time_s ? signal.first_s : curve.front().span().first_s,
       curve.back().time_s == hits.back().time_s ? signal.last_s : curve.back().span().last_s},
      best->half_width_hz};
  for (const Hit& hit : curve) {
    track.tangents.push_back({hit.time_s, hit.frequency_hz, hit.drift_hz_per_s});
  }
  return track;
}

}  // namespace chirpgrid

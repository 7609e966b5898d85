#include "workunits/cutouts/track.h"

#include <algorithm>
#include <cmath>

#include "workunits/signals/exports/row_fields.h"
#include "workunits/signals/exports/signal_fields.h"
#include "workunits/signals/frames/row_frames.h"
#include "workunits/signals/pictures/pass_track.h"

namespace chirpgrid {
namespace {

bool lies_on_line(const Hit& hit, const Signal& signal) {
  constexpr double kSigmas = 4;
  return std::abs(signal.frequency_hz + signal.drift_hz_per_s * (hit.time_s - signal.time_s) -
                  hit.frequency_hz) <=
         kSigmas * std::hypot(hit.frequency_error_hz, signal.frequency_error_hz);
}

Json track_point_json(const SignalRow& row) {
  const Json all = signal_json(row);
  Json point;
  for (const char* key :
       {"time_s", "time_utc", "frequency_hz", "drift_hz_per_s", "barycentric_frequency_hz",
        "barycentric_drift_hz_per_s", "earth_drift_hz_per_s", "frame", "frequency_is_offset"}) {
    point[key] = all[key];
  }
  return point;
}

}  // namespace

std::vector<Tangent> whole_track(const Signal& signal, Hits hits) {
  // Beside a signal that cleaning measured, the search finds only its side lines.
  if (std::ranges::any_of(hits, &Hit::is_strong))
    std::erase_if(hits, [](const Hit& hit) { return !hit.is_strong(); });
  hits = one_hit_at_a_time(std::move(hits), signal, 0);
  Cutout curve{};
  const auto needs_no_curve = [&](const Hit& hit) {
    return !hit.is_strong() && lies_on_line(hit, signal);
  };
  if (hits.size() < 2 || std::ranges::all_of(hits, needs_no_curve)) {
    curve.track = {{signal.time_s, signal.frequency_hz, signal.drift_hz_per_s}};
  } else {
    for (const Hit& hit : hits)
      curve.track.push_back({hit.time_s, hit.frequency_hz, hit.drift_hz_per_s});
  }
  // About one a second.
  constexpr double kFewestSteps = 16;
  constexpr double kMostSteps = 10'000;
  const double steps =
      std::clamp(std::ceil(signal.last_s - signal.first_s), kFewestSteps, kMostSteps);
  std::vector<Tangent> track;
  for (int step = 0; step <= steps; ++step) {
    track.push_back(curve.track_at(std::lerp(signal.first_s, signal.last_s, step / steps)));
  }
  return track;
}

std::string track_csv(const std::vector<Tangent>& track, const SignalRow& row,
                      const std::optional<Observatory>& observatory) {
  std::optional<ObservatoryMotion> motion;
  if (observatory) motion.emplace(*observatory);
  std::string text = csv_heading(track_point_json(row)) + '\n';
  for (SignalRow moment = row; const Tangent& point : track) {
    moment.signal.time_s = point.time_s;
    moment.signal.frequency_hz = point.frequency_hz;
    moment.signal.drift_hz_per_s = point.drift_hz_per_s;
    moment.barycentric = barycentric_of(moment, motion ? &*motion : nullptr);
    text += line_of_row(track_point_json(moment), false) + '\n';
  }
  return text;
}

}  // namespace chirpgrid

#include "server/signals/label_matching.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "server/store/signals/labels.h"
#include "server/store/signals/signals.h"

namespace chirpgrid::server {
namespace {

constexpr double kLabelSigmas = 4;
// No match is further than this outside a signal's box, since no unit is wider.
constexpr double kLabelReachHz = 20'000;
constexpr double kNoLabelMatch = std::numeric_limits<double>::infinity();

// A deeper search may turn a spike into a Gaussian, or a triplet into a pulse.
v1::Detection::Type family_of_type(v1::Detection::Type type) {
  if (type == v1::Detection::GAUSSIAN) return v1::Detection::SPIKE;
  return type == v1::Detection::TRIPLET ? v1::Detection::PULSE : type;
}

// How far two measurements are from lying on one track, in units of what their errors allow. They
// are compared at the time of `was`.
double track_mismatch(const Signal& was, const Signal& is) {
  const double apart_s = was.time_s - is.time_s;
  const double miss_hz = is.frequency_hz + is.drift_hz_per_s * apart_s - was.frequency_hz;
  const double bin_hz = std::min(was.resolution_hz, is.resolution_hz);
  const double allowed_hz =
      bin_hz + kLabelSigmas * std::hypot(was.frequency_error_hz, is.frequency_error_hz,
                                         is.drift_error_hz_per_s * apart_s);
  const double allowed_hz_per_s =
      bin_hz / std::max(was.last_s - was.first_s, 1 / bin_hz) +
      kLabelSigmas * std::hypot(was.drift_error_hz_per_s, is.drift_error_hz_per_s);
  return std::max(std::abs(miss_hz) / allowed_hz,
                  std::abs(is.drift_hz_per_s - was.drift_hz_per_s) / allowed_hz_per_s);
}

// Up to 1, the signal is the one that was labelled.
double label_mismatch(sqlite::Database& db, const Signal& was, const SignalRow& row) {
  const Signal& is = row.signal;
  if (family_of_type(was.type) != family_of_type(is.type) || is.last_s < was.first_s ||
      is.first_s > was.last_s) {
    return kNoLabelMatch;
  }
  double least = track_mismatch(was, is);
  if (least <= 1 || was.frequency_hz < is.low_hz || was.frequency_hz > is.high_hz) return least;
  // A curved track may now be strongest elsewhere, so the detections of that time must tell.
  for (const Hit& hit : store::hits_around(db, row.id, was.time_s)) {
    if (std::abs(hit.time_s - was.time_s) > hit.span_s) continue;
    least = std::min(least, track_mismatch(was, {.time_s = hit.time_s,
                                                 .frequency_hz = hit.frequency_hz,
                                                 .drift_hz_per_s = hit.drift_hz_per_s,
                                                 .frequency_error_hz = hit.frequency_error_hz,
                                                 .drift_error_hz_per_s = hit.drift_error_hz_per_s,
                                                 .resolution_hz = hit.bin_hz()}));
  }
  return least;
}

}  // namespace

void settle_labels(sqlite::Database& db, const std::set<SignalId>& changed) {
  if (!store::has_unsettled_labels(db)) return;
  std::map<int64_t, std::pair<double, SignalId>> best_by_label;
  for (const SignalId id : changed) {
    const std::optional<UnflaggedSignal> found = store::find_stored_signal(db, id);
    if (!found || found->row.id != id) continue;
    const SignalRow& row = found->row;
    for (const store::StoredLabel& label : store::unsettled_labels_near(
             db, row, row.signal.low_hz - kLabelReachHz, row.signal.high_hz + kLabelReachHz)) {
      const double mismatch = label_mismatch(db, label.place, row);
      const bool fits = mismatch <= 1;
      if (!fits && label.signal != id) continue;
      const std::pair choice{!fits ? kNoLabelMatch : label.signal == id ? -1 : mismatch, id};
      auto& best = best_by_label.try_emplace(label.id, choice).first->second;
      best = std::min(best, choice);
    }
  }
  for (const auto& [label, best] : best_by_label) store::settle_label(db, label, best.second);
}

}  // namespace chirpgrid::server

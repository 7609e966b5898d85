#include "workunits/signals/flags/images.h"

#include <algorithm>
#include <cmath>

#include "workunits/signals/flags/flags.h"
#include "workunits/signals/merging/track_fit.h"

namespace chirpgrid {
namespace {

constexpr double kImageSigmas = 4;
// 6 dB. The two sidebands of a transmitter at the centre mirror each other too, but are equal.
constexpr double kClearlyWeaker = 4;
// The share of a drift by which two fits to one curved track may differ.
constexpr double kBendShare = 0.02;
constexpr double kWidestSourceErrorHz = 10;
constexpr int kWitnesses = 8;
constexpr size_t kMostHitsFitted = 12;

Signal mirrored_about(Signal signal, double center_hz) {
  signal.frequency_hz = 2 * center_hz - signal.frequency_hz;
  signal.drift_hz_per_s = -signal.drift_hz_per_s;
  signal.low_hz = 2 * center_hz - std::exchange(signal.high_hz, 2 * center_hz - signal.low_hz);
  return signal;
}

Signal shifted_by(Signal signal, double shift_hz) {
  signal.frequency_hz += shift_hz;
  signal.low_hz += shift_hz;
  signal.high_hz += shift_hz;
  return signal;
}

TimeSpan time_seen(const Signal& signal) { return {signal.first_s, signal.last_s}; }

// A tone's box may overshoot by an FFT at either end. That of bursts is the whole stretch that was
// folded, and says little of when they were on.
bool is_seen_only_with(const Signal& copy, const Signal& source) {
  const double shared_s = time_seen(copy).shared_with(time_seen(source)).length_s();
  if (shared_s <= 0) return false;
  return copy.type != v1::Detection::SPIKE ||
         shared_s + 2 / copy.resolution_hz >= 0.8 * time_seen(copy).length_s();
}

// How far it reaches either way, beyond what its drift sweeps.
double spread_hz(const Signal& signal) {
  const double swept_hz = std::abs(signal.drift_hz_per_s) * time_seen(signal).length_s();
  return std::max(signal.high_hz - signal.low_hz - swept_hz, 0.0) / 2;
}

// A faint copy may be found at a multiple of the period, or by its carrier alone. But it cannot
// come in bursts if its source is too narrow to be keyed.
bool keeps_time_with(const Signal& copy, const Signal& source) {
  if (copy.period_s == 0) return true;
  if (source.period_s == 0) return spread_hz(source) * copy.period_s > 0.5;
  const auto [shorter_s, longer_s] = std::minmax(copy.period_s, source.period_s);
  const double slip_s = std::remainder(longer_s, shorter_s);
  return std::abs(slip_s) <= 0.02 * longer_s + 1 / copy.resolution_hz;
}

// A wide signal has no one frequency, so any tone across from it would fit within the errors. But
// its image is wide too, and gives no tone that lasts.
bool is_too_sharp_for(const Signal& copy, const Signal& source) {
  const bool lasts = time_seen(copy).length_s() * copy.resolution_hz > 1.5;
  return copy.type == v1::Detection::SPIKE && (lasts || !may_be_steady(copy)) &&
         source.period_s == 0 &&
         source.frequency_error_hz > kImageSigmas * std::max(copy.resolution_hz, spread_hz(copy));
}

// `point` is where the source is at the copy's time.
bool lies_at(const Signal& copy, const TrackPoint& point, double slack_hz) {
  const double near_hz =
      kImageSigmas * std::hypot(copy.frequency_error_hz, point.frequency_error_hz) + slack_hz;
  const double near_hz_per_s =
      kImageSigmas * std::hypot(copy.drift_error_hz_per_s, point.drift_error_hz_per_s) +
      kBendShare * std::abs(point.drift_hz_per_s);
  return std::abs(copy.frequency_hz - point.frequency_hz) <= near_hz &&
         std::abs(copy.drift_hz_per_s - point.drift_hz_per_s) <= near_hz_per_s;
}

TrackPoint point_on_line(const Signal& signal, double time_s) {
  const double elapsed_s = time_s - signal.time_s;
  return {signal.frequency_hz + signal.drift_hz_per_s * elapsed_s, signal.drift_hz_per_s,
          std::hypot(signal.frequency_error_hz, signal.drift_error_hz_per_s * elapsed_s),
          signal.drift_error_hz_per_s};
}

// A row holds only the tangent of a curved track. Its hits show where it was at another time.
std::optional<TrackPoint> point_on_curve(Hits hits, double time_s) {
  std::erase_if(hits, [](const Hit& hit) { return hit.role != Role::kTrack || !hit.is_spike(); });
  if (hits.empty()) return std::nullopt;
  std::ranges::stable_sort(hits, {}, [&](const Hit& hit) { return std::abs(hit.time_s - time_s); });
  hits.resize(std::min(hits.size(), kMostHitsFitted));
  TrackPoint point = fit_track(hits, time_s);
  // The fit may have kept only the nearest hit. The next shows how far the track bends from it.
  const double elapsed_s = std::abs(time_s - hits[0].time_s);
  const auto next = std::ranges::find_if(
      hits, [&](const Hit& hit) { return std::abs(hit.time_s - hits[0].time_s) > elapsed_s; });
  if (next == hits.end()) return point;
  const double bend_hz_per_s = std::abs((next->drift_hz_per_s - hits[0].drift_hz_per_s) /
                                        (next->time_s - hits[0].time_s) * elapsed_s);
  point.drift_error_hz_per_s = std::hypot(point.drift_error_hz_per_s, bend_hz_per_s / 2);
  point.frequency_error_hz = std::hypot(point.frequency_error_hz, bend_hz_per_s * elapsed_s / 4);
  return point;
}

double slack_hz_of(const Signal& copy) {
  // A drift that is a little off costs a long FFT little, but moves the tone within it.
  return copy.resolution_hz / 2 + kBendShare * std::abs(copy.drift_hz_per_s) / copy.resolution_hz;
}

}  // namespace

// `moved` is the copy, put where its source would be.
bool ImageFinder::follows(const Signal& moved, const NumberedSignal& source) {
  const Signal& signal = source.signal;
  if (signal.type == v1::Detection::AUTOCORRELATION || signal.broadband ||
      !is_seen_only_with(moved, signal) || !keeps_time_with(moved, signal) ||
      is_too_sharp_for(moved, signal)) {
    return false;
  }
  // A source is measured at least as well as its faint copy. A vague one would fit anything.
  const double most_error_hz = std::max(kWidestSourceErrorHz, moved.resolution_hz);
  if ((may_be_steady(signal) && !may_be_steady(moved)) ||
      signal.frequency_error_hz > most_error_hz) {
    return false;
  }
  // Any line of the comb that bursts make may be the one that is found.
  const double slack_hz = slack_hz_of(moved) + (signal.period_s > 0 ? spread_hz(signal) : 0);
  if (lies_at(moved, point_on_line(signal, moved.time_s), slack_hz)) return true;
  const std::optional<TrackPoint> point =
      point_on_curve(catalogue_.hits_around(source.id, moved.time_s), moved.time_s);
  return point && point->frequency_error_hz <= most_error_hz && lies_at(moved, *point, slack_hz);
}

std::optional<NumberedSignal> ImageFinder::strongest_like(RecordingId recording,
                                                          const Signal& moved, double least_ratio) {
  const double reach_hz = kImageSigmas * moved.frequency_error_hz + slack_hz_of(moved);
  std::optional<NumberedSignal> best;
  index_.scan(recording, moved.frequency_hz - reach_hz, moved.frequency_hz + reach_hz,
              [&](const NumberedSignal& other) {
                const double least_hz = best ? best->signal.cn0_hz : least_ratio * moved.cn0_hz;
                if (other.signal.cn0_hz > least_hz && follows(moved, other)) best = other;
                return true;
              });
  return best;
}

// Among many steady carriers, some lie opposite each other by chance. But a receiver that mirrors
// one signal mirrors a much stronger one too.
bool ImageFinder::stronger_ones_have_images(const UnflaggedSignal& found, const Signal& source,
                                            double center_hz) {
  const RecordingId recording = found.row.recording_id.value();
  auto known = strongest_.find(recording);
  if (known == strongest_.end()) {
    known = strongest_.emplace(recording, catalogue_.strongest_of(recording, kWitnesses)).first;
  }
  int balance = 0;
  for (const NumberedSignal& witness : known->second) {
    const Signal mirror = mirrored_about(witness.signal, center_hz);
    const bool tells = mirror.type == v1::Detection::SPIKE &&
                       mirror.cn0_hz > kClearlyWeaker * source.cn0_hz &&
                       time_seen(mirror).shared_with(time_seen(source)).length_s() > 0 &&
                       (mirror.low_hz > center_hz || mirror.high_hz < center_hz) &&
                       std::abs(mirror.frequency_hz - center_hz) < found.receiver->rate_hz / 2;
    if (!tells) continue;
    const bool is_empty = index_.scan(recording, mirror.low_hz, mirror.high_hz,
                                      [](const NumberedSignal&) { return false; });
    balance += is_empty ? -1 : 1;
  }
  return balance >= 0;
}

std::optional<SignalId> ImageFinder::mirrored_source(const UnflaggedSignal& found,
                                                     double center_hz) {
  const Signal& signal = found.row.signal;
  const std::optional<NumberedSignal> source = strongest_like(
      found.row.recording_id.value(), mirrored_about(signal, center_hz), kClearlyWeaker);
  if (!source || source->id == found.row.id) return std::nullopt;
  if (may_be_steady(signal) && !stronger_ones_have_images(found, source->signal, center_hz)) {
    return std::nullopt;
  }
  return source->id;
}

std::optional<SignalId> ImageFinder::source_of(const UnflaggedSignal& found) {
  const Signal& signal = found.row.signal;
  if (!found.receiver || !found.row.recording_id || signal.broadband ||
      signal.type == v1::Detection::AUTOCORRELATION) {
    return std::nullopt;
  }
  const Receiver& receiver = *found.receiver;
  if (const auto source = mirrored_source(found, receiver.center_hz)) return source;
  if (!receiver.is_channel) return std::nullopt;
  if (receiver.band_center_hz != receiver.center_hz) {
    if (const auto source = mirrored_source(found, receiver.band_center_hz)) return source;
  }
  // A signal just beyond one edge of a channel shows just within the other, and nearly as strong.
  const double offset = (signal.frequency_hz - receiver.center_hz) / receiver.rate_hz;
  for (const double side : {-1.0, 1.0}) {
    const double least_ratio = side * offset < -0.25 ? 1 : kClearlyWeaker;
    const auto source = strongest_like(*found.row.recording_id,
                                       shifted_by(signal, side * receiver.rate_hz), least_ratio);
    if (source) return source->id;
  }
  return std::nullopt;
}

}  // namespace chirpgrid

#include "workunits/signals/merging/matching.h"

#include "workunits/signals/merging/leakage.h"
#include "workunits/signals/merging/reach.h"
#include "workunits/signals/merging/strong_matching.h"

namespace chirpgrid {
namespace {

constexpr double kCrowdHz = 25;
constexpr double kWidestKeyingLineHz = 0.25;
constexpr double kMostKeyingLineShare = 0.25;  // Of the carrier. Even dots give 0.4, and Morse 0.1.
constexpr double kLeastTellingSpectrumS = 3;   // A shorter one tells too little of its drift.
constexpr double kMostUnseenCurvature = 0.01;  // In Hz/s^2.

std::optional<double> straight_cost(const Hit& fine, const Hit& coarse) {
  const double elapsed_s = coarse.time_s - fine.time_s;
  const double moved_hz = coarse.frequency_hz - fine.frequency_hz;
  const double both_errors = std::hypot(fine.drift_error_hz_per_s, coarse.drift_error_hz_per_s);
  const double drift_change = coarse.drift_hz_per_s - fine.drift_hz_per_s;
  const double drift =
      fine.drift_hz_per_s + drift_change * std::pow(fine.drift_error_hz_per_s / both_errors, 2);
  const double error = fine.drift_error_hz_per_s * coarse.drift_error_hz_per_s / both_errors;

  const double near_hz =
      kMatchSigmas * std::hypot(fine.frequency_error_hz, coarse.frequency_error_hz);
  const double far_hz = kMatchSigmas * error * std::abs(elapsed_s);
  double miss = std::abs(moved_hz - drift * elapsed_s) / std::hypot(near_hz, far_hz);
  // Where the drift is too vague to point anywhere, only a steady frequency shows a match.
  if (far_hz > kWanderHz + 6 * fine.bin_hz() + 0.02 * std::abs(drift * elapsed_s)) {
    miss = std::max(std::abs(moved_hz) / near_hz, std::abs(drift) / (kMatchSigmas * error));
  }
  const double cost = std::max(miss, std::abs(drift_change) / (kMatchSigmas * both_errors));
  return cost <= kStraightCost ? std::optional(cost) : std::nullopt;
}

// With constant curvature, the mean of the two drifts leads from one to the other.
std::optional<double> curved_cost(const Hit& fine, const Hit& coarse) {
  if (gap_s(fine, coarse) > kLongestGapS / 2) return std::nullopt;
  const double elapsed_s = coarse.time_s - fine.time_s;
  const double both_errors = std::hypot(fine.drift_error_hz_per_s, coarse.drift_error_hz_per_s);
  const double far_hz = kMatchSigmas * both_errors / 2 * std::abs(elapsed_s);
  // Two that are equally far over the noise are less likely to be neighbours by chance.
  const auto [weaker, stronger] = std::minmax(fine.power, coarse.power);
  const bool twins = weaker > std::max(3 * fine.threshold, stronger / 2);
  if (far_hz > std::max(10 * coarse.bin_hz(), twins ? 100.0 : 15.0)) return std::nullopt;

  // More curvature would have lost it its phase within a spectrum.
  double curvature = std::min(60 / std::pow(coarse.spectrum_s, 3), 20.0);
  // A faint tone shows only now and then. Across a long gap, any two would fit some sharp curve.
  if (gap_s(fine, coarse) > std::max(2 * fine.spectrum_s, 20.0)) {
    if (coarse.spectrum_s < kLeastTellingSpectrumS) return std::nullopt;
    curvature = std::min(curvature, kMostUnseenCurvature);
  }
  const double change = std::abs(coarse.drift_hz_per_s - fine.drift_hz_per_s);
  const double bend = change / (kMatchSigmas * both_errors +
                                curvature * (std::abs(elapsed_s) + fine.spectrum_s / 2));
  const double mean_drift = (fine.drift_hz_per_s + coarse.drift_hz_per_s) / 2;
  const double miss = std::abs(coarse.frequency_hz - fine.frequency_hz - mean_drift * elapsed_s) /
                      (kWanderHz + coarse.bin_hz() + far_hz + 0.1 * change * std::abs(elapsed_s));
  if (std::max(bend, miss) > 1) return std::nullopt;
  return kStraightCost + (bend + miss) / 2 + 1e-9;
}

bool are_apart(const Hit& a, const Hit& b) {
  const TimeSpan shared = a.span().shared_with(b.span());
  if (shared.length_s() < std::min(a.span_s, b.span_s) / 2) return false;
  const double allowed_hz = 1.5 * kWanderHz + 2 * std::max(a.bin_hz(), b.bin_hz()) +
                            std::max(a.half_width_hz, b.half_width_hz);
  const double sweep_hz = std::abs(a.drift_hz_per_s - b.drift_hz_per_s) * shared.length_s();
  return sweep_hz > 4 * allowed_hz || std::abs(a.frequency_at(shared.middle_s()) -
                                               b.frequency_at(shared.middle_s())) > allowed_hz;
}

bool is_track_spike(const Hit& hit) {
  return hit.is_spike() && hit.role == Role::kTrack && !hit.broadband;
}

// In Hz/s^2: the most that the signal's spikes leave room for.
double own_curvature(const Hits& signal) {
  TimeSpan time{INFINITY, -INFINITY};
  double lowest = INFINITY;
  double highest = -INFINITY;
  for (const Hit& hit : signal) {
    if (!is_track_spike(hit)) continue;
    time = {std::min(time.first_s, hit.span().first_s), std::max(time.last_s, hit.span().last_s)};
    lowest = std::min(lowest, hit.drift_hz_per_s - kMatchSigmas * hit.drift_error_hz_per_s);
    highest = std::max(highest, hit.drift_hz_per_s + kMatchSigmas * hit.drift_error_hz_per_s);
  }
  return lowest < highest ? (highest - lowest) / time.length_s() : INFINITY;
}

// A waveform that repeats after a delay also repeats after its multiples. Very short delays only
// tell of the spectrum's shape.
bool have_like_delays(const Hit& a, const Hit& b) {
  const auto [shorter_s, longer_s] = std::minmax(a.period_s, b.period_s);
  const double sample_s = a.spectrum_s / a.fft_length;
  const double multiple = std::round(longer_s / shorter_s);
  return longer_s < 100 * sample_s ||
         (multiple <= 16 && std::abs(longer_s - multiple * shorter_s) < (multiple + 3) * sample_s);
}

// Sparks and radars are broad: the same bursts come at many frequencies.
bool share_timing(const Hit& a, const Hit& b) {
  if (a.type != b.type || gap_s(a, b) > 0) return false;
  const double spectrum_s = std::max(a.spectrum_s, b.spectrum_s);
  if (a.type == v1::Detection::PULSE) {
    const double slip_s = std::abs(a.period_s / b.period_s - 1) * std::min(a.span_s, b.span_s);
    return slip_s < 2 * spectrum_s;
  }
  if (a.type != v1::Detection::TRIPLET || spectrum_s > kLongestClickS) return false;
  for (const double one_s : {-a.period_s, 0.0, a.period_s}) {
    for (const double other_s : {-b.period_s, 0.0, b.period_s}) {
      if (std::abs(a.time_s + one_s - b.time_s - other_s) < 2 * spectrum_s) return true;
    }
  }
  return false;
}

std::optional<double> hit_cost(const Hit& a, const Hit& b) {
  if (a.role == Role::kSideEffect || b.role == Role::kSideEffect) return std::nullopt;
  bool is_match = false;
  if (a.is_spike() && b.is_spike()) {
    if (const std::optional<double> cost = track_cost(a, b)) return cost;
    is_match = a.role == Role::kDiffuse && b.role == Role::kDiffuse && are_crowded(a, b);
  } else {
    is_match = !a.is_spike() && !b.is_spike() && are_alike(a, b);
  }
  return is_match ? std::optional(kLooseCost) : std::nullopt;
}

// A match ties two whole signals together, so a faint tone that only crosses another must not pass
// for its skirt: the leak must do much of the work. A path's sum has lost such leaks already.
bool is_plain_skirt(const Hit& source, Hit probe) {
  probe.threshold /= 2;
  return !probe.is_path_sum() && is_skirt(source, probe, 0, kNoWrap);
}

// Another polarisation, or a search with other settings, may have seen only this much of a signal.
bool is_shadow(const Hits& stronger, const Hit& probe) {
  return probe.role == Role::kSideEffect || std::ranges::any_of(stronger, [&](const Hit& source) {
           if (source.role == Role::kSideEffect || probe.type == v1::Detection::AUTOCORRELATION) {
             return false;
           }
           if (source.type == v1::Detection::PULSE || source.type == v1::Detection::TRIPLET) {
             return (!probe.is_spike() || singles_out(source, probe)) &&
                    bursts_explain(source, probe, kNoWrap);
           }
           if (!source.is_spike() || !probe.is_spike()) return false;
           return is_plain_skirt(source, probe) || is_sideband(source, probe);
         });
}

// The spikes of a wide or fading line each claim a drift of their own, and follow none.
bool is_scattered_along(const Hit& path, const Hits& others) {
  return path.is_path_sum() && std::ranges::all_of(others, [&](const Hit& hit) {
           return hit.role == Role::kSideEffect || (lies_along(path, hit) && !hit.is_strong() &&
                                                    (!hit.is_path_sum() || is_wide_path(hit)));
         });
}

// Long sums of voltages show the faint lines that a keyed carrier has at its rate of keying. Its
// harmonics fall with the square of their distance.
bool is_keying_line(const Hit& path, const Hits& carrier) {
  const Hit& centre = carrier.front();
  const double apart_hz = std::abs(path.frequency_at(centre.time_s) - centre.frequency_hz);
  const double most_share =
      kMostKeyingLineShare / std::max(std::pow(2 * apart_hz / kKeyingHz, 2), 1.0);
  return path.is_path_sum() && path.bin_hz() < kWidestKeyingLineHz && centre.is_spike() &&
         !centre.broadband && path.cn0_hz < most_share * centre.cn0_hz && gap_s(path, centre) < 0 &&
         move_together(path, centre) && apart_hz < 1.5 * kKeyingHz;
}

// Brief spikes hardly show their drift, but three in a row point to the rest.
bool points_to(const Hits& signal, const Hits& other) {
  constexpr size_t kMostPointing = 8;
  if (signal.size() < 3 || other.front().is_path_sum() ||
      !std::ranges::all_of(other, is_track_spike)) {
    return false;
  }
  Hits spikes;
  for (const Hit& hit : signal) {
    if (is_track_spike(hit) && spikes.size() < kMostPointing) spikes.push_back(hit);
  }
  if (spikes.size() < 3) return false;
  const TrackPoint track = fit_track(spikes, spikes[0].time_s);
  return lie_on(track, spikes[0].time_s, other) ||
         (other.size() == 1 && is_smear_of(spikes[0], track, other[0]));
}

// Whether they are one signal by what a path shows, though their tracks differ.
bool is_tied_by_path(const Hits& paths, const Hits& other) {
  return is_scattered_along(paths.front(), other) || is_keying_line(paths.front(), other);
}

std::optional<double> signal_cost(const Hits& stronger, const Hits& weaker) {
  if (is_tied_by_path(stronger, weaker) || is_tied_by_path(weaker, stronger)) return kLooseCost;
  if (stronger.front().is_strong()) return strong_signal_cost(stronger, weaker);
  if (weaker.front().is_strong()) return strong_signal_cost(weaker, stronger);
  std::optional<double> best;
  for (const Hit& a : stronger) {
    for (const Hit& b : weaker) {
      const std::optional<double> cost = hit_cost(a, b);
      if (!cost || (best && *cost >= *best)) continue;
      const bool is_curved = *cost > kStraightCost && *cost < kLooseCost;
      if (!is_curved || !needs_sudden_bend(a, stronger, b, weaker)) best = cost;
    }
  }
  if (best && !run_side_by_side(stronger, weaker)) return best;
  if (points_to(stronger, weaker) || points_to(weaker, stronger)) return kLooseCost;
  const bool shadow =
      std::ranges::all_of(weaker, [&](const Hit& hit) { return is_shadow(stronger, hit); });
  return shadow ? std::optional(kLooseCost + 1) : std::nullopt;
}

std::vector<MatchReach> match_reaches(const std::vector<Hits>& signals, TimeSpan time) {
  std::vector<MatchReach> reaches;
  reaches.reserve(signals.size());
  for (const Hits& signal : signals) reaches.push_back(match_reach(signal, time));
  return reaches;
}

// A ridge holds all the signals that are scattered along it, however evident they are.
bool ranks_above(const Hits& a, const Hits& b) {
  const auto holds = [](const Hits& ridge, const Hits& other) {
    return is_wide_path(ridge.front()) && !other.front().is_path_sum() &&
           is_scattered_along(ridge.front(), other);
  };
  return holds(a, b) || (!holds(b, a) && more_evident(a.front(), b.front()));
}

std::optional<size_t> best_stronger_match(const Hits& signal, MatchReach reach,
                                          const std::vector<Hits>& others,
                                          const std::vector<MatchReach>& other_reaches) {
  std::optional<size_t> best;
  double least_cost = 0;
  for (size_t i = 0; i < others.size(); ++i) {
    if (!reach.meets(other_reaches[i]) || !ranks_above(others[i], signal)) continue;
    const std::optional<double> cost = signal_cost(others[i], signal);
    if (!cost || (best && *cost >= least_cost)) continue;
    best = i;
    least_cost = *cost;
  }
  return best;
}

}  // namespace

bool lies_along(const Hit& path, const Hit& hit) {
  const double reach_hz = kWanderHz / 2 + kMatchSigmas * path.frequency_error_hz + hit.bin_hz();
  return gap_s(path, hit) < (is_wide_path(path) ? kLongestGapS / 2 : 0) &&
         hit.bin_hz() < kCrowdHz &&
         std::abs(path.frequency_at(hit.time_s) - hit.frequency_hz) < reach_hz;
}

std::optional<double> track_cost(const Hit& a, const Hit& b) {
  const Hit& fine = a.spectrum_s >= b.spectrum_s ? a : b;
  const Hit& coarse = a.spectrum_s >= b.spectrum_s ? b : a;
  if (fine.spectrum_s > 20 * coarse.spectrum_s || gap_s(a, b) > kLongestGapS) return std::nullopt;
  const std::optional<double> straight = straight_cost(fine, coarse);
  return straight ? straight : curved_cost(fine, coarse);
}

bool lie_on(const TrackPoint& point, double at_s, const Hits& hits) {
  return std::ranges::all_of(hits, [&](const Hit& hit) {
    const double elapsed_s = hit.time_s - at_s;
    const double doubt_hz =
        std::hypot(point.frequency_error_hz, point.drift_error_hz_per_s * elapsed_s);
    const double miss_hz = hit.frequency_hz - point.frequency_hz - point.drift_hz_per_s * elapsed_s;
    return doubt_hz < std::max(2 * hit.bin_hz(), kWanderHz / 2) &&
           std::abs(miss_hz) < hit.bin_hz() + 3 * doubt_hz &&
           std::abs(hit.drift_hz_per_s - point.drift_hz_per_s) < 4 * hit.drift_error_hz_per_s;
  });
}

bool is_smear_of(const Hit& source, const TrackPoint& track, const Hit& spike) {
  const double elapsed_s = spike.time_s - source.time_s;
  const double doubt_hz =
      std::hypot(track.frequency_error_hz, track.drift_error_hz_per_s * elapsed_s);
  const double miss_hz = spike.frequency_hz - track.frequency_hz - track.drift_hz_per_s * elapsed_s;
  const double smear_hz = std::abs(spike.drift_hz_per_s - track.drift_hz_per_s) * spike.spectrum_s;
  const double leak = source.cn0_hz / std::max(smear_hz, spike.bin_hz());
  return spike.spectrum_s > source.spectrum_s && spike.power < 1.5 * spike.threshold &&
         doubt_hz < kWanderHz / 2 && std::abs(miss_hz) < smear_hz / 2 + spike.bin_hz() + doubt_hz &&
         could_lift(leak, spike);
}

bool needs_sudden_bend(const Hit& a, const Hits& with_a, const Hit& b, const Hits& with_b) {
  constexpr double kMostSharpening = 8;
  const double change = std::abs(a.drift_hz_per_s - b.drift_hz_per_s) -
                        kMatchSigmas * std::hypot(a.drift_error_hz_per_s, b.drift_error_hz_per_s);
  const double elapsed_s = std::abs(a.time_s - b.time_s) + std::min(a.span_s, b.span_s) / 2;
  return change >
         kMostSharpening * std::min(own_curvature(with_a), own_curvature(with_b)) * elapsed_s;
}

bool run_side_by_side(const Hits& a, const Hits& b) {
  return std::ranges::any_of(a, [&](const Hit& one) {
    return is_track_spike(one) && std::ranges::any_of(b, [&](const Hit& other) {
             return is_track_spike(other) && are_apart(one, other);
           });
  });
}

bool are_crowded(const Hit& a, const Hit& b) {
  // A click fills the whole band for a moment.
  const double longer_s = std::max(a.spectrum_s, b.spectrum_s);
  if (longer_s < kLongestClickS && gap_s(a, b) < longer_s / 2) return true;
  return gap_s(a, b) < kCrowdS && std::abs(a.frequency_hz - b.frequency_hz) <
                                      kCrowdHz + 2 * std::max(a.bin_hz(), b.bin_hz());
}

bool are_alike(const Hit& a, const Hit& b) {
  if (a.type == v1::Detection::AUTOCORRELATION || b.type == v1::Detection::AUTOCORRELATION) {
    return a.type == b.type && gap_s(a, b) < kLongestGapS && have_like_delays(a, b);
  }
  if (gap_s(a, b) > std::min(a.span_s, b.span_s)) return false;
  const double drift_error = std::hypot(a.drift_error_hz_per_s, b.drift_error_hz_per_s);
  if (std::abs(a.drift_hz_per_s - b.drift_hz_per_s) > kMatchSigmas * drift_error) return false;
  // Both lines pass through the signal at the middle of their spans, and either may be the truer.
  const double miss_hz = std::min(std::abs(a.frequency_at(b.time_s) - b.frequency_hz),
                                  std::abs(b.frequency_at(a.time_s) - a.frequency_hz));
  return miss_hz < 1.5 * std::max(a.bin_hz(), b.bin_hz()) || share_timing(a, b);
}

std::vector<std::pair<size_t, size_t>> match_signals(const std::vector<Hits>& these,
                                                     const std::vector<Hits>& those) {
  const TimeSpan time = time_of_all(these, those);
  const std::vector<MatchReach> our_reaches = match_reaches(these, time);
  const std::vector<MatchReach> their_reaches = match_reaches(those, time);
  std::vector<std::pair<size_t, size_t>> matches;
  for (size_t i = 0; i < these.size(); ++i) {
    if (const auto match = best_stronger_match(these[i], our_reaches[i], those, their_reaches))
      matches.emplace_back(i, *match);
  }
  for (size_t i = 0; i < those.size(); ++i) {
    if (const auto match = best_stronger_match(those[i], their_reaches[i], these, our_reaches))
      matches.emplace_back(*match, i);
  }
  return matches;
}

}  // namespace chirpgrid

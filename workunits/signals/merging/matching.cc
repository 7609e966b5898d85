#include "workunits/signals/merging/matching.h"

#include <numbers>

#include "workunits/signals/merging/leakage.h"

namespace chirpgrid {
namespace {

constexpr double kSigmas = 4;
constexpr double kWanderHz = 2;  // The search tells nothing apart within a cell about this wide.
constexpr double kCrowdHz = 25;
constexpr double kCrowdS = 15;
constexpr double kLongestClickS = 0.06;
constexpr double kLongestFadeS = 5;  // Across which a curve is followed.
constexpr double kMostBend = 0.1;    // The share of a drift by which it changes in a second.
constexpr double kClickingOverFaint = 10;
constexpr double kMostLeftShare = 0.03;  // Of an edge's splatter, that cleaning leaves.
constexpr double kLongestResidueS = 0.5;
constexpr double kLongestResidueSpectrumS = 0.11;
constexpr double kWidestSidebandHz = 30;
constexpr double kWidestTellingBinHz = 80;
constexpr double kSharpLineErrorHz = 0.1;
// A tone or a burst with these chances of being noise is about 1.5 and 0.5 dB over its threshold.
constexpr double kLeastChanceInBroadband = 1e-7;
constexpr double kLeastChanceInSpeech = 1e-4;
constexpr double kSpeechHz = 1000;
constexpr double kCarrierOverSpeech = 100;
constexpr double kLooseCost = 3;  // Above any track's.

double gap_s(const Hit& a, const Hit& b) { return -a.span().shared_with(b.span()).length_s(); }

std::optional<double> straight_cost(const Hit& fine, const Hit& coarse) {
  const double elapsed_s = coarse.time_s - fine.time_s;
  const double moved_hz = coarse.frequency_hz - fine.frequency_hz;
  const double both_errors = std::hypot(fine.drift_error_hz_per_s, coarse.drift_error_hz_per_s);
  const double drift_change = coarse.drift_hz_per_s - fine.drift_hz_per_s;
  const double drift =
      fine.drift_hz_per_s + drift_change * std::pow(fine.drift_error_hz_per_s / both_errors, 2);
  const double error = fine.drift_error_hz_per_s * coarse.drift_error_hz_per_s / both_errors;

  const double near_hz = kSigmas * std::hypot(fine.frequency_error_hz, coarse.frequency_error_hz);
  const double far_hz = kSigmas * error * std::abs(elapsed_s);
  double miss = std::abs(moved_hz - drift * elapsed_s) / std::hypot(near_hz, far_hz);
  // Where the drift is too vague to point anywhere, only a steady frequency shows a match.
  if (far_hz > kWanderHz + 6 * fine.bin_hz() + 0.02 * std::abs(drift * elapsed_s)) {
    miss = std::max(std::abs(moved_hz) / near_hz, std::abs(drift) / (kSigmas * error));
  }
  const double cost = std::max(miss, std::abs(drift_change) / (kSigmas * both_errors));
  return cost <= kStraightCost ? std::optional(cost) : std::nullopt;
}

// With constant curvature, the mean of the two drifts leads from one to the other.
std::optional<double> curved_cost(const Hit& fine, const Hit& coarse) {
  if (gap_s(fine, coarse) > std::max(2 * fine.spectrum_s, 20.0)) return std::nullopt;
  const double elapsed_s = coarse.time_s - fine.time_s;
  const double both_errors = std::hypot(fine.drift_error_hz_per_s, coarse.drift_error_hz_per_s);
  const double far_hz = kSigmas * both_errors / 2 * std::abs(elapsed_s);
  // Two that are equally far over the noise are less likely to be neighbours by chance.
  const auto [weaker, stronger] = std::minmax(fine.power, coarse.power);
  const bool twins = weaker > std::max(3 * fine.threshold, stronger / 2);
  if (far_hz > std::max(10 * coarse.bin_hz(), twins ? 100.0 : 15.0)) return std::nullopt;

  // More curvature would have lost it its phase within a spectrum.
  const double curvature = std::min(60 / std::pow(coarse.spectrum_s, 3), 20.0);
  const double change = std::abs(coarse.drift_hz_per_s - fine.drift_hz_per_s);
  const double bend =
      change / (kSigmas * both_errors + curvature * (std::abs(elapsed_s) + fine.spectrum_s / 2));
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
           return source.is_spike() && probe.is_spike() &&
                  (is_skirt(source, probe, 0, kNoWrap) || is_sideband(source, probe));
         });
}

// Keying clicks at both edges of each burst, so the clicks may keep a fraction of its period.
bool have_like_periods(const Hit& a, const Hit& b) {
  const auto [shorter_s, longer_s] = std::minmax(a.period_s, b.period_s);
  if (shorter_s <= 0 || gap_s(a, b) > 0) return false;
  const double multiple = std::round(longer_s / shorter_s);
  return multiple <= 16 && std::abs(longer_s - multiple * shorter_s) < 0.01 * longer_s;
}

// Of regular clicks, those that were too faint to cut out make triplets of any number of periods.
bool keeps_time_with(const Hit& clicks, const Hit& other) {
  return other.type == v1::Detection::TRIPLET && gap_s(clicks, other) <= 0 &&
         8 * other.spectrum_s < clicks.period_s &&
         std::abs(std::remainder(other.period_s, clicks.period_s)) < other.spectrum_s;
}

// Speech or data leaves brief or wide residues. A narrow tone within it is a signal of its own.
bool is_within_broadband(const Hit& broad, const Hit& other) {
  if (!broad.broadband || broad.period_s > 0) return false;
  const double miss_hz = std::abs(broad.frequency_hz - other.frequency_hz) - broad.half_width_hz;
  if (other.broadband)
    return other.period_s == 0 && gap_s(broad, other) < kCrowdS && miss_hz < other.half_width_hz;
  return other.spectrum_s < kLongestResidueSpectrumS && gap_s(broad, other) < kLongestResidueS &&
         miss_hz < other.bin_hz();
}

// What is left of speech or data is rougher than noise, and so passes the thresholds more often.
// Speech round a carrier may be too faint to make a signal of its own.
bool is_chance_peak_of(const Hit& strong, const Hit& best) {
  if (strong.period_s > 0 || gap_s(strong, best) > 0) return false;
  const double miss_hz = std::abs(strong.frequency_at(best.time_s) - best.frequency_hz);
  if (strong.broadband)
    return best.noise_chance > kLeastChanceInBroadband && miss_hz < strong.half_width_hz;
  return strong.half_width_hz >= kWidestSidebandHz && best.period_s > 0 &&
         best.noise_chance > kLeastChanceInSpeech && miss_hz < kSpeechHz &&
         strong.cn0_hz > kCarrierOverSpeech * best.cn0_hz;
}

// The clicks of keying reach far, and what is left of them may be too faint to cut out. An edge
// has an energy of 1 / (2 pi distance)^2 in each hertz.
bool is_left_by_keying(const Hit& strong, const Hit& other) {
  if (strong.half_width_hz < kWidestSidebandHz || other.spectrum_s > 2 * kLongestResidueSpectrumS ||
      gap_s(strong, other) > 0 ||
      (other.is_strong() && other.drift_error_hz_per_s * other.span_s * other.spectrum_s < 0.05 &&
       other.span_s > kLongestResidueS)) {
    return false;
  }
  const double miss_hz = std::max(
      std::abs(strong.frequency_at(other.time_s) - other.frequency_hz) - 1.5 * other.bin_hz(), 1.0);
  // In the signal's own bin, any part of it may be left.
  if (strong.cn0_hz < (miss_hz > 1 ? kClickingOverFaint : 1) * other.cn0_hz) return false;
  const double splatter =
      strong.cn0_hz * other.bin_hz() / std::pow(2 * std::numbers::pi * miss_hz, 2);
  return other.strength <
         splatter * (have_like_periods(strong, other) ? kLeniency : kMostLeftShare);
}

// Bursts that keep their phase make lines that all drift as they do.
bool is_comb_line(const Hit& bursts, const Hit& other) {
  const double allowed =
      kSigmas * std::hypot(bursts.drift_error_hz_per_s, other.drift_error_hz_per_s);
  return bursts.type == v1::Detection::PULSE && other.is_spike() && gap_s(bursts, other) <= 0 &&
         std::abs(other.drift_hz_per_s - bursts.drift_hz_per_s) < allowed &&
         allowed < std::abs(bursts.drift_hz_per_s) / 2 && other.cn0_hz < bursts.cn0_hz / 10 &&
         std::abs(bursts.frequency_at(other.time_s) - other.frequency_hz) <
             2 * bursts.half_width_hz;
}

// Cleaning has told them apart, or would have. But a keyed carrier may return a little off.
bool are_sharp_lines(const Hit& a, const Hit& b) {
  return a.is_strong() && b.is_strong() &&
         (a.unit == b.unit || std::min(a.half_width_hz, b.half_width_hz) < kWidestSidebandHz) &&
         std::max(a.frequency_error_hz, b.frequency_error_hz) < kSharpLineErrorHz;
}

// A crash or a jump hides a moment of a carrier from its model. That moment shows no drift.
bool is_residue_of(const Hit& strong, const Hit& other) {
  return strong.is_spike() && other.is_spike() && other.span_s < kLongestResidueS &&
         other.span_s < strong.span_s / 2 && gap_s(strong, other) <= 0 &&
         other.cn0_hz < 2 * strong.cn0_hz &&
         std::abs(strong.frequency_at(other.time_s) - other.frequency_hz) < other.bin_hz();
}

// A sideband keeps its distance from its carrier, so a sharp line that drifts past is none.
bool drifts_past(const Hit& line, const Hit& carrier) {
  return line.is_strong() && line.half_width_hz < kWidestSidebandHz / 4 && carrier.is_strong() &&
         carrier.half_width_hz >= kWidestSidebandHz && carrier.drift_hz_per_s == 0 &&
         std::abs(line.drift_hz_per_s) > 2 * kSigmas * line.drift_error_hz_per_s &&
         std::abs(line.drift_hz_per_s) * line.span_s > kWanderHz / 2 &&
         std::abs(line.frequency_hz - carrier.frequency_hz) > 3 * line.half_width_hz;
}

// As a share of what is allowed: how far the other hit lies from the strong one's track.
double miss_of_track(const Hit& strong, const Hit& other) {
  const double elapsed_s = other.time_s - strong.time_s;
  // A wide signal leaves nothing that is far narrower, except beside its carrier.
  const double narrower_hz =
      other.frequency_error_hz < kSharpLineErrorHz
          ? 0
          : std::min(strong.half_width_hz, std::max(other.half_width_hz, other.bin_hz()));
  const double most_hz = std::max(kWidestSidebandHz, 2 * narrower_hz);
  const double width_hz =
      are_sharp_lines(strong, other)
          ? kWanderHz
          : std::min(std::max(strong.half_width_hz, other.half_width_hz), most_hz);
  const double near_hz =
      width_hz + std::min(kSigmas * std::hypot(strong.frequency_error_hz, other.frequency_error_hz),
                          most_hz / 2);
  const double both_errors = std::hypot(strong.drift_error_hz_per_s, other.drift_error_hz_per_s);
  const double drift_change = std::abs(other.drift_hz_per_s - strong.drift_hz_per_s);
  const double brief_s = std::min(strong.span_s, other.span_s);
  const double drift_miss = drift_change / (kSigmas * both_errors + width_hz / brief_s);

  // The better known drift leads from one to the other.
  const Hit& surer = strong.drift_error_hz_per_s < other.drift_error_hz_per_s ? strong : other;
  const double far_hz = kSigmas * surer.drift_error_hz_per_s * std::abs(elapsed_s);
  const double moved_hz = other.frequency_hz - strong.frequency_hz;
  const double straight = std::max(
      drift_miss, std::abs(moved_hz - surer.drift_hz_per_s * elapsed_s) /
                      (near_hz + std::min(far_hz, std::max(near_hz, 0.02 * std::abs(moved_hz)))));
  if (gap_s(strong, other) > std::max(brief_s, kLongestFadeS)) return straight;

  // With constant curvature, the mean of the two drifts does.
  const double mean_drift = (strong.drift_hz_per_s + other.drift_hz_per_s) / 2;
  const double bend =
      drift_change / (kSigmas * both_errors + kMostBend * std::abs(mean_drift * elapsed_s));
  const double curved =
      std::abs(moved_hz - mean_drift * elapsed_s) /
      (near_hz + (0.1 * drift_change + std::min(2 * both_errors, 0.1 * std::abs(mean_drift))) *
                     std::abs(elapsed_s));
  return std::min(straight, std::max(bend, curved));
}

std::optional<double> strong_hit_cost(const Hit& strong, const Hit& other) {
  if (!strong.is_strong() || strong.role == Role::kSideEffect ||
      gap_s(strong, other) > kLongestGapS || other.type == v1::Detection::AUTOCORRELATION) {
    return std::nullopt;
  }
  if (strong.broadband || other.broadband) {
    const bool is_match = have_like_periods(strong, other) || keeps_time_with(strong, other) ||
                          is_within_broadband(strong, other) || is_within_broadband(other, strong);
    return is_match ? std::optional(kLooseCost) : std::nullopt;
  }
  if (drifts_past(strong, other) || drifts_past(other, strong)) return std::nullopt;
  if (is_left_by_keying(strong, other) || is_comb_line(strong, other) ||
      is_residue_of(strong, other))
    return kLooseCost;
  // A wide bin holds the track by chance, unless the bursts in it keep the track's time.
  if (!other.is_strong() &&
      other.bin_hz() > std::max(kWidestTellingBinHz, 2 * strong.half_width_hz)) {
    const double miss_hz = std::abs(strong.frequency_at(other.time_s) - other.frequency_hz);
    const bool is_match =
        have_like_periods(strong, other) && miss_hz < 3 * other.bin_hz() + strong.half_width_hz;
    return is_match ? std::optional(kLooseCost) : std::nullopt;
  }
  const double miss = miss_of_track(strong, other);
  return miss <= 1 ? std::optional(miss) : std::nullopt;
}

std::optional<double> signal_cost(const Hits& stronger, const Hits& weaker) {
  if (stronger.front().is_strong()) return strong_signal_cost(stronger, weaker);
  if (weaker.front().is_strong()) return strong_signal_cost(weaker, stronger);
  std::optional<double> best;
  for (const Hit& a : stronger) {
    for (const Hit& b : weaker) {
      const std::optional<double> cost = hit_cost(a, b);
      if (cost && (!best || *cost < *best)) best = cost;
    }
  }
  if (best && !run_side_by_side(stronger, weaker)) return best;
  const bool shadow =
      std::ranges::all_of(weaker, [&](const Hit& hit) { return is_shadow(stronger, hit); });
  return shadow ? std::optional(kLooseCost + 1) : std::nullopt;
}

std::optional<size_t> best_stronger_match(const Hits& signal, const std::vector<Hits>& others) {
  std::optional<size_t> best;
  double least_cost = 0;
  for (size_t i = 0; i < others.size(); ++i) {
    if (!more_evident(others[i].front(), signal.front())) continue;
    const std::optional<double> cost = signal_cost(others[i], signal);
    if (!cost || (best && *cost >= least_cost)) continue;
    best = i;
    least_cost = *cost;
  }
  return best;
}

}  // namespace

std::optional<double> track_cost(const Hit& a, const Hit& b) {
  const Hit& fine = a.spectrum_s >= b.spectrum_s ? a : b;
  const Hit& coarse = a.spectrum_s >= b.spectrum_s ? b : a;
  if (fine.spectrum_s > 20 * coarse.spectrum_s || gap_s(a, b) > kLongestGapS) return std::nullopt;
  const std::optional<double> straight = straight_cost(fine, coarse);
  return straight ? straight : curved_cost(fine, coarse);
}

bool run_side_by_side(const Hits& a, const Hits& b) {
  return std::ranges::any_of(a, [&](const Hit& one) {
    return is_track_spike(one) && std::ranges::any_of(b, [&](const Hit& other) {
             return is_track_spike(other) && are_apart(one, other);
           });
  });
}

std::optional<double> strong_signal_cost(const Hits& strong, const Hits& other) {
  const auto is_its_peak = [&](const Hit& hit) { return is_chance_peak_of(hit, other.front()); };
  if (std::ranges::any_of(strong, is_its_peak)) return kLooseCost;
  std::optional<double> best;
  int fitting = 0;
  int all = 0;
  for (const Hit& hit : other) {
    if (hit.role == Role::kSideEffect) continue;
    std::optional<double> own;
    for (const Hit& source : strong) {
      const std::optional<double> cost = strong_hit_cost(source, hit);
      if (cost && (!own || *cost < *own)) own = cost;
    }
    if (own && (!best || *own < *best)) best = own;
    fitting += own ? 1 : 0;
    ++all;
  }
  // A weak tone that only passes by is a signal of its own. A piece of the track may be far longer
  // than the part that fits, but has that part at its end.
  const bool carries_on =
      (other.front().unit != strong.front().unit || other.front().is_strong()) &&
      other.front().broadband == strong.front().broadband;
  // Faint clicks make chance triplets too.
  const bool are_its_clicks = strong.front().broadband && strong.front().period_s > 0 &&
                              other.front().spectrum_s < kLongestClickS;
  if (!best || (!carries_on && !are_its_clicks && 2 * fitting <= all) ||
      run_side_by_side(strong, other))
    return std::nullopt;
  return best;
}

bool tells_more(const Hit& faint, const Hit& strong) {
  const double miss_hz = std::abs(faint.frequency_at(strong.time_s) - strong.frequency_hz);
  const double doubt_hz = std::hypot(strong.frequency_error_hz, faint.frequency_error_hz,
                                     faint.drift_error_hz_per_s * (faint.time_s - strong.time_s));
  return !faint.is_strong() && faint.is_spike() && !strong.broadband &&
         faint.spectrum_s > 1.5 * strong.span_s && miss_hz < kSigmas * doubt_hz;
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
  if (std::abs(a.drift_hz_per_s - b.drift_hz_per_s) > kSigmas * drift_error) return false;
  // Both lines pass through the signal at the middle of their spans, and either may be the truer.
  const double miss_hz = std::min(std::abs(a.frequency_at(b.time_s) - b.frequency_hz),
                                  std::abs(b.frequency_at(a.time_s) - a.frequency_hz));
  return miss_hz < 1.5 * std::max(a.bin_hz(), b.bin_hz()) || share_timing(a, b);
}

std::vector<std::pair<size_t, size_t>> match_signals(const std::vector<Hits>& these,
                                                     const std::vector<Hits>& those) {
  std::vector<std::pair<size_t, size_t>> matches;
  for (size_t i = 0; i < these.size(); ++i) {
    if (const auto match = best_stronger_match(these[i], those)) matches.emplace_back(i, *match);
  }
  for (size_t i = 0; i < those.size(); ++i) {
    if (const auto match = best_stronger_match(those[i], these)) matches.emplace_back(*match, i);
  }
  return matches;
}

}  // namespace chirpgrid

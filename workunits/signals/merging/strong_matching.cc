#include "workunits/signals/merging/strong_matching.h"

#include <numbers>

#include "workunits/signals/merging/leakage.h"

namespace chirpgrid {
namespace {

constexpr double kLongestFadeS = 5;  // Across which a curve is followed.
constexpr double kMostBend = 0.1;    // The share of a drift by which it changes in a second.
constexpr double kLeastLeapHz = 200;
constexpr double kMostLeapDoubt = 0.1;  // Of the drift.
constexpr double kClickingOverFaint = 10;
constexpr double kMostLeftShare = 0.03;  // Of an edge's splatter, that cleaning leaves.
constexpr double kLongestResidueS = 0.5;
constexpr double kLongestResidueSpectrumS = 0.11;
constexpr double kWidestSidebandHz = 30;
constexpr double kSureCentreShare = 0.03;  // Of a half width.
constexpr double kWidestTellingBinHz = 80;
constexpr double kSharpLineErrorHz = 0.1;
// A tone or a burst with these chances of being noise is about 0.9 and 0.5 dB over its threshold.
constexpr double kLeastChanceInBroadband = 1e-5;
constexpr double kLeastChanceInSpeech = 1e-4;
constexpr double kSpeechHz = 1000;
// The time of a symbol times the half width of its data, which may take in sidelobes.
constexpr double kLeastSymbolCycles = 0.4;
constexpr double kMostSymbolCycles = 6;
constexpr double kReversalOverEdge = 4;       // In energy, since it is twice the step.
constexpr double kLeastDataHalfWidthHz = 35;  // More than any keyed carrier has.

// Within a unit, what leaves one end of the band comes in at the other.
double distance_hz(const Hit& strong, const Hit& other) {
  const double offset_hz = strong.frequency_at(other.time_s) - other.frequency_hz;
  if (strong.unit != other.unit) return std::abs(offset_hz);
  return std::abs(std::remainder(offset_hz, other.fft_length * other.bin_hz()));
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

// What a wide signal leaves is brief or vague, or else not far stronger than the whole of it.
bool stands_out_of(const Hit& narrow, const Hit& wide) {
  return narrow.is_strong() && narrow.period_s == 0 && narrow.span_s > wide.span_s / 2 &&
         narrow.half_width_hz < wide.half_width_hz &&
         narrow.frequency_error_hz < kSureCentreShare * narrow.half_width_hz &&
         narrow.cn0_hz > kLeniency * wide.cn0_hz;
}

// Speech or data leaves brief or wide residues. A narrow tone within it is a signal of its own.
bool is_within_broadband(const Hit& broad, const Hit& other) {
  if (!broad.broadband || broad.period_s > 0) return false;
  if (other.is_strong() && (stands_out_of(other, broad) || stands_out_of(broad, other)))
    return false;
  const double miss_hz = distance_hz(broad, other) - broad.half_width_hz;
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
  return strong.half_width_hz >= kWidestSidebandHz && best.spectrum_s < kLongestResidueSpectrumS &&
         best.noise_chance > kLeastChanceInSpeech && miss_hz < kSpeechHz &&
         strong.cn0_hz > kClickingOverFaint * best.cn0_hz;
}

double distance_from_bin_hz(const Hit& strong, const Hit& other) {
  return std::max(distance_hz(strong, other) - 1.5 * other.bin_hz(), 1.0);
}

// In the other's bin. An edge has an energy of 1 / (2 pi distance)^2 in each hertz.
double splatter_of_edge(const Hit& strong, const Hit& other) {
  return strong.cn0_hz * other.bin_hz() /
         std::pow(2 * std::numbers::pi * distance_from_bin_hz(strong, other), 2);
}

// Data clicks at the start of each symbol, and the pulse search adds up even the faintest clicks.
bool are_symbols_of(const Hit& data, const Hit& other) {
  const double cycles = other.period_s * data.half_width_hz;
  return data.is_spike() && data.half_width_hz > kLeastDataHalfWidthHz && !other.is_strong() &&
         other.type == v1::Detection::PULSE && gap_s(data, other) <= 0 &&
         cycles > kLeastSymbolCycles && cycles < kMostSymbolCycles && other.cn0_hz < data.cn0_hz &&
         other.strength < kLeniency * kReversalOverEdge * splatter_of_edge(data, other);
}

// The clicks of keying reach far, and what is left of them may be too faint to cut out.
bool is_left_by_keying(const Hit& strong, const Hit& other) {
  if (strong.half_width_hz < kWidestSidebandHz || other.spectrum_s > 2 * kLongestResidueSpectrumS ||
      gap_s(strong, other) > 0 ||
      (other.is_strong() && other.drift_error_hz_per_s * other.span_s * other.spectrum_s < 0.05 &&
       other.span_s > kLongestResidueS)) {
    return false;
  }
  // In the signal's own bin, any part of it may be left.
  const bool is_beside = distance_from_bin_hz(strong, other) > 1;
  if (strong.cn0_hz < (is_beside ? kClickingOverFaint : 1) * other.cn0_hz) return false;
  return other.strength < splatter_of_edge(strong, other) *
                              (have_like_periods(strong, other) ? kLeniency : kMostLeftShare);
}

// Bursts that keep their phase make lines that all drift as they do.
bool is_comb_line(const Hit& bursts, const Hit& other) {
  const double allowed =
      kMatchSigmas * std::hypot(bursts.drift_error_hz_per_s, other.drift_error_hz_per_s);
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
  const bool is_sharp = line.is_strong()
                            ? line.half_width_hz < kWidestSidebandHz / 4
                            : line.is_path_sum() && line.frequency_error_hz < line.bin_hz();
  return is_sharp && carrier.is_strong() && carrier.half_width_hz >= kWidestSidebandHz &&
         carrier.drift_hz_per_s == 0 &&
         std::abs(line.drift_hz_per_s) > 2 * kMatchSigmas * line.drift_error_hz_per_s &&
         std::abs(line.drift_hz_per_s) * line.span_s > kWanderHz / 2 &&
         std::abs(line.frequency_hz - carrier.frequency_hz) >= 3 * line.half_width_hz;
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
  const double near_hz = width_hz + std::min(kMatchSigmas * std::hypot(strong.frequency_error_hz,
                                                                       other.frequency_error_hz),
                                             most_hz / 2);
  const double both_errors = std::hypot(strong.drift_error_hz_per_s, other.drift_error_hz_per_s);
  const double drift_change = std::abs(other.drift_hz_per_s - strong.drift_hz_per_s);
  const double brief_s = std::min(strong.span_s, other.span_s);
  const double drift_miss = drift_change / (kMatchSigmas * both_errors + width_hz / brief_s);

  // The better known drift leads from one to the other.
  const Hit& surer = strong.drift_error_hz_per_s < other.drift_error_hz_per_s ? strong : other;
  const double far_hz = kMatchSigmas * surer.drift_error_hz_per_s * std::abs(elapsed_s);
  const double moved_hz = other.frequency_hz - strong.frequency_hz;
  const double straight = std::max(
      drift_miss, std::abs(moved_hz - surer.drift_hz_per_s * elapsed_s) /
                      (near_hz + std::min(far_hz, std::max(near_hz, 0.02 * std::abs(moved_hz)))));
  if (gap_s(strong, other) > std::max(brief_s, kLongestFadeS)) {
    // A long leap lands near some other track by chance, unless both drifts are sure.
    const bool is_leap = std::abs(moved_hz) > kLeastLeapHz && gap_s(strong, other) > kCrowdS;
    return is_leap && kMatchSigmas * both_errors > kMostLeapDoubt * std::abs(surer.drift_hz_per_s)
               ? INFINITY
               : straight;
  }

  // With constant curvature, the mean of the two drifts does.
  const double mean_drift = (strong.drift_hz_per_s + other.drift_hz_per_s) / 2;
  const double bend =
      drift_change / (kMatchSigmas * both_errors + kMostBend * std::abs(mean_drift * elapsed_s));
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
  if (are_symbols_of(strong, other)) return kLooseCost;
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

}  // namespace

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
  return !faint.is_strong() && faint.is_spike() && !faint.is_path_sum() && !strong.broadband &&
         faint.spectrum_s > 1.5 * strong.span_s && miss_hz < kMatchSigmas * doubt_hz;
}

}  // namespace chirpgrid

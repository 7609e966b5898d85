#include "workunits/signals/merging/summary.h"

#include <optional>

#include "workunits/signals/merging/leakage.h"
#include "workunits/signals/merging/matching.h"
#include "workunits/signals/merging/strong_matching.h"
#include "workunits/signals/merging/track_fit.h"

namespace chirpgrid {
namespace {

constexpr size_t kMostFitted = 64;
constexpr size_t kLeastSpikesInACurve = 4;  // Fewer may follow one by chance.
constexpr double kLeastShareOnAPath = 0.5;
constexpr double kLeastClickBinHz = 100;
constexpr double kTellingDriftErrorHzPerS = 0.25;

Hits of_type(const Hits& hits, v1::Detection::Type type) {
  Hits chosen;
  std::ranges::copy_if(hits, std::back_inserter(chosen),
                       [&](const Hit& hit) { return hit.type == type; });
  return chosen;
}

// A carrier lasts beyond the hump that a fade or a wrong drift makes of it.
bool stays_under(const Hit& gaussian, const Hits& spikes) {
  return std::ranges::all_of(spikes, [&](const Hit& spike) {
    const double away_s =
        std::max(std::abs(spike.time_s - gaussian.time_s) - spike.span_s / 2, 0.0);
    const double share = std::exp2(-std::pow(away_s / (gaussian.span_s / 2), 2));
    const double steady_power = spikes[0].power * spike.spectrum_s / spikes[0].spectrum_s;
    return spike.power <= kLeniency * share * steady_power;
  });
}

// Whether the bursts hold more than the strongest spike could have given them, as a steady tone or
// as one burst, and account for most of the spikes.
bool outshine(const Hits& bursts, const Hits& spikes) {
  if (spikes.empty()) return true;
  const Hit& best = bursts[0];
  const Hit& spike = spikes[0];
  const double longer = spike.spectrum_s / best.spectrum_s;
  const double repeats = spike.spectrum_s < best.period_s ? 2 : best.summed;
  const double given = spike.power * std::min(longer, 1 / longer) * repeats;
  const auto explained = std::ranges::count_if(spikes, [&](const Hit& probe) {
    return std::ranges::any_of(
        bursts, [&](const Hit& source) { return bursts_explain(source, probe, kNoWrap); });
  });
  return best.summed * best.strength > 0.8 * given && 2 * explained >= std::ssize(spikes);
}

// A train has triplets in it, and a triplet folds. A train has more than three bursts.
bool is_more_than(const Hit& pulse, const Hits& triplets) {
  const Hit& best = triplets[0];
  return pulse.summed * pulse.strength > 1.15 * best.summed * best.strength ||
         std::ranges::any_of(triplets, [&](const Hit& other) {
           return std::abs(other.time_s - best.time_s) > 1.5 * best.period_s;
         });
}

// At a wrong drift a transit is cut short, and may fit as well at a wrong time.
Hit at_truest_drift(const Hits& gaussians, const Hits& spikes) {
  if (spikes.empty()) return gaussians[0];
  return std::ranges::min(gaussians, {}, [&](const Hit& gaussian) {
    return std::abs(gaussian.drift_hz_per_s - spikes[0].drift_hz_per_s);
  });
}

Hit choose_among_spectra(const Hits& own) {
  const Hits spikes = of_type(own, v1::Detection::SPIKE);
  const Hits gaussians = of_type(own, v1::Detection::GAUSSIAN);
  const Hits pulses = of_type(own, v1::Detection::PULSE);
  const Hits triplets = of_type(own, v1::Detection::TRIPLET);
  const bool is_gaussian =
      !gaussians.empty() && stays_under(at_truest_drift(gaussians, spikes), spikes);
  const bool is_pulse = !pulses.empty() && outshine(pulses, spikes);
  const bool is_triplet = !triplets.empty() && outshine(triplets, spikes);
  if (is_pulse && (!is_triplet || is_more_than(pulses[0], triplets)) &&
      (!is_gaussian || pulses[0].evidence() > gaussians[0].evidence())) {
    return pulses[0];
  }
  if (is_gaussian && (!is_triplet || gaussians[0].evidence() > triplets[0].evidence())) {
    return at_truest_drift(gaussians, spikes);
  }
  if (is_triplet) return triplets[0];
  return spikes.empty() ? own[0] : spikes[0];
}

// A path sums bursts and humps as it does a tone, so it tells nothing of the type. Of a faint tone
// it tells most, since any spectrum that shows that too is a lucky one.
Hit choose_defining_hit(const Hits& own) {
  Hits of_spectra = own;
  std::erase_if(of_spectra, [](const Hit& hit) { return hit.is_path_sum(); });
  if (of_spectra.empty()) return own[0];
  Hit best = choose_among_spectra(of_spectra);
  if (!best.is_spike() || !own[0].is_path_sum()) return best;
  if (best.strength < 2 * best.threshold) return own[0];
  // The best of many spectra flatters a weak tone. A path far under it has missed some of the
  // tone.
  if (best.strength < 3 * best.threshold && own[0].cn0_hz > kLeastShareOnAPath * best.cn0_hz)
    best.cn0_hz = own[0].cn0_hz;
  return best;
}

// In the order in which the fit should try them.
Hits hits_to_fit(Hits own, const Hit& defining) {
  // A path is straight whatever the signal does, so clear spikes tell its track better.
  if (!defining.is_path_sum()) std::erase_if(own, [](const Hit& hit) { return hit.is_path_sum(); });
  const bool is_tone = defining.is_spike() || defining.type == v1::Detection::GAUSSIAN;
  if (Hits spikes = of_type(own, v1::Detection::SPIKE); is_tone && !spikes.empty()) {
    // Outwards from the strongest, since a track may bend in any way further off.
    own = std::move(spikes);
    const double middle_s = own[0].time_s;
    std::ranges::stable_sort(own, {},
                             [&](const Hit& hit) { return std::abs(hit.time_s - middle_s); });
  } else {
    std::ranges::stable_sort(own, {}, [&](const Hit& hit) {
      return hit.unit != defining.unit || hit.index != defining.index;
    });
  }
  own.resize(std::min(own.size(), kMostFitted));
  return own;
}

// The strongest line of a comb may be any of several. Their middle is the bursts' frequency.
void centre_on_comb(const Hits& own, const Hit& bursts, TrackPoint& point) {
  const Hits spikes = of_type(own, v1::Detection::SPIKE);
  double weight = 0;
  double sum_hz = 0;
  double squares = 0;
  for (const Hit& spike : spikes) {
    const double offset_hz = spike.frequency_hz - point.frequency_hz -
                             point.drift_hz_per_s * (spike.time_s - bursts.time_s);
    if (spike.power < spikes[0].power / 2 || std::abs(offset_hz) > bursts.bin_hz()) continue;
    weight += spike.power;
    sum_hz += spike.power * offset_hz;
    squares += spike.power * offset_hz * offset_hz;
  }
  if (weight == 0) return;
  const double mean_hz = sum_hz / weight;
  const double spread_hz = std::sqrt(std::max(squares / weight - mean_hz * mean_hz, 0.0));
  point.frequency_hz += mean_hz;
  point.frequency_error_hz = std::hypot(point.frequency_error_hz, spread_hz / 3);
}

// Units that overlap see different parts of a signal, and some tell its drift far better.
std::optional<Hit> best_strong_hit(const Hits& own) {
  const auto strongest = std::ranges::find_if(own, &Hit::is_strong);
  if (strongest == own.end()) return std::nullopt;
  Hit best = *strongest;
  for (const Hit& hit : own) {
    if (hit.unit != best.unit && hit.is_strong() && hit.type == best.type &&
        hit.broadband == best.broadband && hit.cn0_hz > strongest->cn0_hz / 4 &&
        hit.drift_error_hz_per_s < best.drift_error_hz_per_s / 2) {
      best = hit;
    }
  }
  // A few peaks of speech may pass for bursts, which have a higher power in their narrower bin.
  const auto wider = std::ranges::find_if(own, [&](const Hit& hit) {
    return hit.broadband && !best.broadband && hit.cn0_hz > best.cn0_hz && hit.span_s > best.span_s;
  });
  return wider == own.end() ? best : *wider;
}

// Whether each spike's own drift leads to the next better than one drift for all does.
bool follow_own_drifts(Hits spikes, double common_hz_per_s) {
  std::ranges::stable_sort(spikes, {}, &Hit::time_s);
  double gain_hz = 0;
  for (size_t i = 1; i < spikes.size(); ++i) {
    const Hit& from = spikes[i - 1];
    const Hit& to = spikes[i];
    const double elapsed_s = to.time_s - from.time_s;
    const double moved_hz = to.frequency_hz - from.frequency_hz;
    gain_hz += std::abs(moved_hz - common_hz_per_s * elapsed_s) -
               std::abs(moved_hz - (from.drift_hz_per_s + to.drift_hz_per_s) / 2 * elapsed_s);
  }
  return gain_hz > 0;
}

// A line that scintillates or fades has some best drift in each spectrum, which tells nothing. Its
// track is then that of the path on which its spikes lie, as sure as their scatter allows.
std::optional<TrackPoint> place_on_path(const Hits& own, double at_s) {
  Hits spikes = of_type(own, v1::Detection::SPIKE);
  std::erase_if(spikes, [](const Hit& hit) { return hit.is_path_sum(); });
  for (const Hit& path : own) {
    const auto is_on_it = [&](const Hit& spike) { return lies_along(path, spike); };
    // One stretch of a curve says nothing of the track at another time.
    const bool reaches =
        is_wide_path(path) || std::abs(at_s - path.time_s) < path.span_s / 2 + path.spectrum_s;
    if (!path.is_path_sum() || !reaches || spikes.empty() ||
        4 * std::ranges::count_if(spikes, is_on_it) < 3 * std::ssize(spikes) ||
        (spikes.size() >= kLeastSpikesInACurve && follow_own_drifts(spikes, path.drift_hz_per_s))) {
      continue;
    }
    double squares = 0;
    for (const Hit& spike : spikes)
      squares += std::pow(spike.frequency_hz - path.frequency_at(spike.time_s), 2);
    const double scatter_hz = std::sqrt(squares / static_cast<double>(spikes.size()));
    return TrackPoint{path.frequency_at(at_s), path.drift_hz_per_s,
                      std::hypot(path.frequency_error_hz, scatter_hz),
                      std::hypot(path.drift_error_hz_per_s, 2 * scatter_hz / path.span_s)};
  }
  return std::nullopt;
}

// Cleaning has fitted a strong signal's track already, to far more points than it reports. But if
// it was strong only for a moment, the search may have followed it for longer.
TrackPoint defining_point(const Hit& defining, const Hits& own) {
  if (defining.is_strong()) {
    Hits faint = of_type(own, v1::Detection::SPIKE);
    std::erase_if(faint, [&](const Hit& hit) { return !tells_more(hit, defining); });
    if (defining.is_spike() && !faint.empty())
      return fit_track(hits_to_fit(faint, faint[0]), defining.time_s);
    return {defining.frequency_hz, defining.drift_hz_per_s, defining.frequency_error_hz,
            defining.drift_error_hz_per_s};
  }
  // Where a path shows that the signal is wide, its other spikes only seem to be sharp.
  TrackPoint point = fit_track(is_wide_path(defining) ? Hits{defining} : hits_to_fit(own, defining),
                               defining.time_s);
  if (const auto on_path = place_on_path(own, defining.time_s);
      on_path &&
      std::abs(on_path->drift_hz_per_s - point.drift_hz_per_s) > 2 * point.drift_error_hz_per_s) {
    point = *on_path;
  }
  if (defining.type == v1::Detection::PULSE) centre_on_comb(own, defining, point);
  // The search names some drift for anything, however brief. One is claimed only if it fits better
  // than none.
  if (point.drift_error_hz_per_s > kTellingDriftErrorHzPerS &&
      std::abs(point.drift_hz_per_s) < 2 * point.drift_error_hz_per_s) {
    point.drift_hz_per_s = 0;
  }
  return point;
}

// Faint clicks give the same bursts in wide bins far apart.
bool are_clicks(const Hits& own, const Hit& defining) {
  return !defining.is_strong() && defining.bin_hz() > kLeastClickBinHz &&
         std::ranges::any_of(own, [&](const Hit& hit) {
           return hit.type == defining.type && hit.bin_hz() > kLeastClickBinHz &&
                  std::abs(hit.frequency_hz - defining.frequency_hz) >
                      2.5 * std::max(hit.bin_hz(), defining.bin_hz());
         });
}

void enclose(const Hit& hit, Signal& signal) {
  const TimeSpan span = hit.span();
  signal.first_s = std::min(signal.first_s, span.first_s);
  signal.last_s = std::max(signal.last_s, span.last_s);
  // A drift that its error could have made widens nothing.
  const double drift = std::max(std::abs(hit.drift_hz_per_s) - 3 * hit.drift_error_hz_per_s, 0.0);
  const double half_width_hz =
      (hit.is_strong() ? hit.half_width_hz : hit.bin_hz() / 2) + drift * hit.span_s / 2;
  signal.low_hz = std::min(signal.low_hz, hit.frequency_hz - half_width_hz);
  signal.high_hz = std::max(signal.high_hz, hit.frequency_hz + half_width_hz);
}

}  // namespace

Summary summarise(Hits hits) {
  const auto detections = std::ssize(hits);
  std::erase_if(hits, [](const Hit& hit) { return hit.role == Role::kSideEffect; });
  std::ranges::sort(hits, more_evident);
  const std::optional<Hit> strong = best_strong_hit(hits);
  const Hit defining = strong ? *strong : choose_defining_hit(hits);
  const TrackPoint point = defining_point(defining, hits);
  const bool is_echo = defining.type == v1::Detection::AUTOCORRELATION;
  Signal signal{.type = defining.type,
                .time_s = defining.time_s,
                .frequency_hz = point.frequency_hz,
                .drift_hz_per_s = point.drift_hz_per_s,
                .frequency_error_hz = point.frequency_error_hz,
                .drift_error_hz_per_s = point.drift_error_hz_per_s,
                .fft_length = defining.fft_length,
                .resolution_hz = defining.bin_hz(),
                .period_s = is_echo ? 0 : defining.period_s,
                .delay_s = is_echo ? defining.period_s : 0,
                .first_s = defining.time_s,
                .last_s = defining.time_s,
                .low_hz = point.frequency_hz,
                .high_hz = point.frequency_hz,
                .detections = detections,
                .cn0_hz = defining.cn0_hz,
                .broadband = defining.broadband || are_clicks(hits, defining),
                .dc = defining.dc,
                .polarisation = defining.polarisation};
  for (const Hit& hit : hits) {
    signal.power = std::max(signal.power, hit.power);
    signal.noise_chance = std::min(signal.noise_chance, hit.noise_chance);
    // Wider bins, and a tone's fading, say nothing more of where it is.
    const bool as_sharp = !defining.is_spike() && hit.spectrum_s > 0.4 * defining.spectrum_s;
    if (hit.is_spike() || hit.is_strong() || as_sharp) enclose(hit, signal);
  }
  if (is_echo) {
    // It is of the whole band, and tells of the drift only through its delay.
    signal.frequency_hz = defining.frequency_hz;
    signal.drift_hz_per_s = defining.drift_hz_per_s;
    signal.frequency_error_hz = defining.fft_length * defining.bin_hz() / std::sqrt(12);
    signal.drift_error_hz_per_s = 1 / (defining.period_s * defining.spectrum_s);
  }
  return {signal, defining};
}

}  // namespace chirpgrid

#include "workunits/signals/merging/leakage.h"

#include <numbers>

#include "workunits/signals/merging/matching.h"

namespace chirpgrid {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kLeastLeak = 0.1;  // Of the background. Less hardly changes the odds of noise.
// Keying and phase noise stay under the carrier's power times (this / distance)^2.
constexpr double kPedestalHz = 1.5;
constexpr double kNarrowBinHz = 40;

double squared(double value) { return value * value; }

// The envelope of sinc^2, this many bins from its middle.
double sidelobe(double bins) { return 1 / std::max(squared(kPi * bins), 1.0); }

}  // namespace

double closest_hz(const Hit& a, const Hit& b, TimeSpan during, double band_hz) {
  const double middle_s = during.middle_s();
  const double apart_hz =
      std::remainder(a.frequency_at(middle_s) - b.frequency_at(middle_s), band_hz);
  const double sweep_hz = std::abs(a.drift_hz_per_s - b.drift_hz_per_s) * during.length_s();
  return std::max(std::abs(apart_hz) - sweep_hz / 2, 0.0);
}

double tone_leak(const Hit& source, const Hit& probe, TimeSpan during, double linger_s,
                 double band_hz) {
  const TimeSpan shared =
      during.shared_with({source.span().first_s - linger_s, source.span().last_s + linger_s});
  if (shared.length_s() < 1e-3 * std::min(source.spectrum_s, probe.spectrum_s)) return 0;

  const double reach_s = std::abs(shared.middle_s() - source.time_s) + shared.length_s() / 2;
  const double doubt_hz = source.bin_hz() / 2 + 2 * source.drift_error_hz_per_s * reach_s;
  const double miss_hz = std::max(closest_hz(source, probe, shared, band_hz) - doubt_hz, 0.0);
  const double wrong_drift = std::max(
      std::abs(source.drift_hz_per_s - probe.drift_hz_per_s) - 2 * source.drift_error_hz_per_s,
      0.0);
  // The sidelobes come from the spectrum's edges, so no smearing lowers them.
  const double smear = 1 / std::max(wrong_drift * squared(probe.spectrum_s) / 1.4, 1.0);
  const double share = std::min(smear, sidelobe(miss_hz * probe.spectrum_s));
  return source.strength * std::min(share * probe.spectrum_s / source.spectrum_s, 1.0);
}

bool could_lift(double leak, const Hit& probe) {
  return leak >= kLeastLeak * probe.background &&
         std::sqrt(probe.strength) - std::sqrt(leak) < std::sqrt(probe.threshold);
}

bool is_skirt(const Hit& source, const Hit& probe, double linger_s, double band_hz) {
  return probe.power <= source.power &&
         could_lift(kLeniency * tone_leak(source, probe, probe.span(), linger_s, band_hz), probe);
}

bool move_together(const Hit& a, const Hit& b) {
  const double drift_error = std::hypot(a.drift_error_hz_per_s, b.drift_error_hz_per_s);
  return std::abs(a.drift_hz_per_s - b.drift_hz_per_s) <= 5 * drift_error;
}

bool is_sideband(const Hit& source, const Hit& probe) {
  if (gap_s(source, probe) > source.spectrum_s || !move_together(source, probe)) return false;
  const double apart_hz = std::abs(source.frequency_at(probe.time_s) - probe.frequency_hz);
  return probe.power * std::max(squared(apart_hz / kPedestalHz), 4.0) <= source.power;
}

bool bursts_explain(const Hit& source, const Hit& probe, double band_hz) {
  const TimeSpan shared = source.span().shared_with(probe.span());
  if (shared.length_s() <= 0) return false;
  const double miss_bins =
      std::max(closest_hz(source, probe, shared, band_hz) * source.spectrum_s - 1, 0.0);
  const double longer = probe.spectrum_s / source.spectrum_s;
  if (longer <= 1) {
    // The bursts may be briefer than the source's spectra, and need not be as strong in all.
    const double leak = source.strength * sidelobe(miss_bins * longer);
    return could_lift(kLeniency * leak, probe);
  }
  // Bursts that keep their phase add up in a longer spectrum. The mean tells of long ones.
  const double brief_duty = source.period_s > 0 ? 3 * source.spectrum_s / source.period_s : 1;
  const double duty =
      std::min(std::max(brief_duty, 2 * (source.background - 1) / source.strength), 1.0);
  const double overlap = std::min(shared.length_s() / probe.spectrum_s, 1.0);
  const double gain =
      std::max(longer * squared(duty * overlap), 4 / longer);  // A burst may fill two.
  const double leak = source.strength * gain * sidelobe(miss_bins);
  return could_lift(kLeniency * leak, probe);
}

bool singles_out(const Hit& bursts, const Hit& spike) {
  return bursts.bin_hz() <= std::max(kNarrowBinHz, 8 * spike.bin_hz());
}

// A tone adds its power to every lag until its smear takes it out of phase, and adds to the mean
// that the lags are divided by.
double autocorrelation_leak(const Hit& source, const Hit& probe) {
  const double shared_s = source.span().shared_with(probe.span()).length_s();
  if (shared_s <= 0) return 0;
  const double energy = source.strength * shared_s / source.spectrum_s;
  const double smear_hz = std::abs(source.drift_hz_per_s - probe.drift_hz_per_s) * shared_s;
  const double smear_bins = std::max(smear_hz * probe.spectrum_s, 1.0);
  const double mean = 1.25 * probe.fft_length + squared(energy) / (4 * smear_bins);
  const double lag_s = probe.period_s / 2;
  return energy * std::sqrt(sidelobe(smear_hz * lag_s) / mean);
}

}  // namespace chirpgrid

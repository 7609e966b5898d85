#include "workunits/seti/synth/planted_signal.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace chirpgrid {
namespace {

double spectrum_seconds(const Plan& plan, const PlantedSignal& signal) {
  return signal.fft_length / plan.band.sample_rate_hz;
}

double chunk_seconds(const Plan& plan, const PlantedSignal& signal) {
  for (const LengthPlan& length : plan.lengths) {
    if (length.fft_length != signal.fft_length) continue;
    return length.chunks.length * spectrum_seconds(plan, signal);
  }
  throw std::invalid_argument("a planted signal's FFT length must be one of the unit's");
}

// From the middle of a Gaussian to its half power.
double gaussian_half_width_s(const Plan& plan) {
  const double duration_s = plan.sample_count / plan.band.sample_rate_hz;
  return plan.gaussians.sigma * duration_s / plan.gaussians.series_length;
}

// The share of its peak power that a tone has, offset_s after its middle.
double envelope(const Plan& plan, const PlantedSignal& signal, double offset_s) {
  const double half_spectrum_s = spectrum_seconds(plan, signal) / 2;
  const auto bursts_within = [&](double reach_s) {
    const double from_burst_s = std::remainder(offset_s, signal.period_s);
    return std::abs(offset_s) < reach_s && std::abs(from_burst_s) < half_spectrum_s ? 1 : 0;
  };
  switch (signal.type) {
    case v1::Detection::GAUSSIAN:
      return std::exp2(-std::pow(offset_s / gaussian_half_width_s(plan), 2));
    case v1::Detection::TRIPLET:
      return bursts_within(1.5 * signal.period_s);
    case v1::Detection::PULSE:
      return bursts_within(0.75 * chunk_seconds(plan, signal));
    default:
      return std::abs(offset_s) < half_spectrum_s ? 1 : 0;
  }
}

// The search reports twice the echo's lag, and a power of fft_length * gain^2 / 1.25.
void add_echo(const Plan& plan, const PlantedSignal& signal, double efficiency,
              std::span<std::complex<double>> samples) {
  const double rate_hz = plan.band.sample_rate_hz;
  const auto lag = static_cast<size_t>(std::lround(signal.period_s * rate_hz / 2));
  const double gain = std::sqrt(1.25 * signal.power / signal.fft_length) / efficiency;
  // Backwards, so that the echo has no echo.
  for (size_t n = samples.size(); n-- > lag;) {
    const double offset_s = (static_cast<double>(n) + 0.5) / rate_hz - signal.time_s;
    if (envelope(plan, signal, offset_s) == 0) continue;
    samples[n] = (samples[n] + gain * samples[n - lag]) / std::hypot(1.0, gain);
  }
}

double time_tolerance_s(const Plan& plan, const PlantedSignal& signal) {
  if (signal.type == v1::Detection::GAUSSIAN) return gaussian_half_width_s(plan);
  if (signal.type == v1::Detection::PULSE) return chunk_seconds(plan, signal);
  return spectrum_seconds(plan, signal) / 2;
}

bool is_detection_of(const Plan& plan, const PlantedSignal& signal, const v1::SetiRecord& found) {
  if (found.type() != signal.type || found.fft_length() != signal.fft_length ||
      std::abs(found.time_s() - signal.time_s) > time_tolerance_s(plan, signal)) {
    return false;
  }
  const double rate_hz = plan.band.sample_rate_hz;
  if (signal.type == v1::Detection::AUTOCORRELATION) {
    return std::abs(found.delay_s() - signal.period_s) < 2 / rate_hz;
  }
  const double planted_hz = signal.start_frequency_hz + signal.chirp_rate_hz_per_s * found.time_s();
  const double error_hz = std::remainder(found.detection_frequency_hz() - planted_hz, rate_hz);
  // A pulse train also folds well at a multiple of its period.
  const double period_error_s = signal.type == v1::Detection::PULSE
                                    ? std::remainder(found.period_s(), signal.period_s)
                                    : found.period_s() - signal.period_s;
  return std::abs(error_hz) < 0.75 * rate_hz / signal.fft_length &&
         std::abs(period_error_s) < spectrum_seconds(plan, signal);
}

}  // namespace

void add_signal(const Plan& plan, const PlantedSignal& signal, double efficiency,
                std::span<std::complex<double>> samples) {
  if (signal.type == v1::Detection::AUTOCORRELATION) {
    add_echo(plan, signal, efficiency, samples);
    return;
  }
  const double rate_hz = plan.band.sample_rate_hz;
  const double offset_hz = signal.start_frequency_hz - plan.band.base_frequency_hz;
  const double peak = signal.power / signal.fft_length / efficiency;
  for (size_t n = 0; n < samples.size(); ++n) {
    const double time_s = static_cast<double>(n) / rate_hz;
    const double share = envelope(plan, signal, time_s + 0.5 / rate_hz - signal.time_s);
    if (share == 0) continue;
    const double turns = (offset_hz + signal.chirp_rate_hz_per_s * time_s / 2) * time_s;
    samples[n] += std::polar(std::sqrt(peak * share), -2 * std::numbers::pi * turns);
  }
}

std::optional<v1::SetiRecord> find_planted(const Plan& plan, const PlantedSignal& signal,
                                           const v1::Result& result) {
  std::optional<v1::SetiRecord> strongest;
  for (const v1::SetiRecord& found : result.detections()) {
    if (!is_detection_of(plan, signal, found)) continue;
    if (!strongest || found.peak_power() > strongest->peak_power()) strongest = found;
  }
  return strongest;
}

}  // namespace chirpgrid

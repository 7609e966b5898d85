#include "server/science/flags.h"

#include <algorithm>
#include <cmath>

namespace chirpgrid::server {
namespace {

constexpr double kSteadyHzPerS = 0.01;  // Receivers' oscillators wander by this much.
// Errors past which a drift tells nothing. A tone may have more than bursts, so that one in a
// recording of a second still counts.
constexpr double kVagueHzPerS = 0.25;
constexpr double kVagueToneHzPerS = 5;
constexpr double kRetuneHz = 5;  // And by this much from one recording to the next.
constexpr double kCadenceS = 1800;

bool may_be_steady(const Signal& signal) {
  return std::abs(signal.drift_hz_per_s) <=
         std::max(kSteadyHzPerS, 4 * signal.drift_error_hz_per_s);
}

}  // namespace

bool has_zero_drift(const Signal& signal) {
  const bool is_tone = signal.type == SignalType::kSpike &&
                       (signal.last_s - signal.first_s) * signal.resolution_hz > 1.5;
  return may_be_steady(signal) &&
         signal.drift_error_hz_per_s <= (is_tone ? kVagueToneHzPerS : kVagueHzPerS);
}

bool is_dc_line(const Signal& signal, double receiver_center_hz) {
  return signal.type == SignalType::kSpike && may_be_steady(signal) &&
         std::abs(signal.frequency_hz - receiver_center_hz) <= std::max(signal.resolution_hz, 0.5);
}

bool is_masked(const Signal& signal, double low_hz, double high_hz) {
  return signal.frequency_hz >= low_hz && signal.frequency_hz <= high_hz;
}

bool reappears_as(const Signal& signal, const Signal& other, std::optional<double> later_s) {
  if ((signal.type == SignalType::kAutocorrelation) !=
          (other.type == SignalType::kAutocorrelation) ||
      std::abs(signal.delay_s - other.delay_s) > 0.01 * signal.delay_s) {
    return false;
  }
  const double drift_slack =
      4 * std::hypot(signal.drift_error_hz_per_s, other.drift_error_hz_per_s) +
      0.1 * std::abs(signal.drift_hz_per_s) + 5 * kSteadyHzPerS;
  if (std::abs(signal.drift_hz_per_s - other.drift_hz_per_s) > drift_slack) return false;
  if (signal.low_hz - kRetuneHz <= other.high_hz && other.low_hz <= signal.high_hz + kRetuneHz) {
    return true;
  }
  if (!later_s) return false;
  const double elapsed_s = *later_s + other.time_s - signal.time_s;
  if (std::abs(elapsed_s) > kCadenceS || may_be_steady(signal)) return false;
  const double moved_hz = (signal.drift_hz_per_s + other.drift_hz_per_s) / 2 * elapsed_s;
  return std::abs(other.frequency_hz - signal.frequency_hz - moved_hz) <=
         kRetuneHz + signal.resolution_hz + 0.05 * std::abs(moved_hz);
}

double reappearance_reach_hz(const Signal& signal) {
  const double drift = may_be_steady(signal) ? 0 : std::abs(signal.drift_hz_per_s);
  return 1000 + signal.high_hz - signal.low_hz + 1.2 * drift * kCadenceS;
}

}  // namespace chirpgrid::server

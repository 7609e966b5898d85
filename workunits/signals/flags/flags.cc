#include "workunits/signals/flags/flags.h"

#include <algorithm>
#include <cmath>

namespace chirpgrid {
namespace {

// Errors past which a drift tells nothing. A tone may have more than bursts, so that one in a
// recording of a second still counts.
constexpr double kVagueHzPerS = 0.25;
constexpr double kVagueToneHzPerS = 5;

}  // namespace

bool may_be_steady(const Signal& signal) {
  return std::abs(signal.drift_hz_per_s) <=
         std::max(kSteadyHzPerS, 4 * signal.drift_error_hz_per_s);
}

bool has_zero_drift(const Signal& signal) {
  const bool is_tone = signal.type == v1::Detection::SPIKE &&
                       (signal.last_s - signal.first_s) * signal.resolution_hz > 1.5;
  return may_be_steady(signal) &&
         signal.drift_error_hz_per_s <= (is_tone ? kVagueToneHzPerS : kVagueHzPerS);
}

bool is_dc_line(const Signal& signal, double receiver_center_hz) {
  return signal.type == v1::Detection::SPIKE && !signal.broadband && may_be_steady(signal) &&
         std::abs(signal.frequency_hz - receiver_center_hz) <= std::max(signal.resolution_hz, 0.5);
}

}  // namespace chirpgrid

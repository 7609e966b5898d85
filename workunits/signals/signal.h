// A signal as a plain value.

#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "workunits/detection_types.h"

namespace chirpgrid {

// Why a signal is likely to be interference.
enum class Flag : uint8_t { kZeroDrift, kDcLine, kMasked, kOffTarget, kBroadband, kImage };
inline constexpr std::array kFlags{Flag::kZeroDrift, Flag::kDcLine,    Flag::kMasked,
                                   Flag::kOffTarget, Flag::kBroadband, Flag::kImage};

constexpr std::string_view flag_name(Flag flag) {
  constexpr std::array kNames{"zero-drift", "dc", "masked", "off-target", "broadband", "image"};
  return kNames.at(static_cast<size_t>(flag));
}

// All that the detections of one signal say together. Frequencies are topocentric. Times count
// from the start of the recording, or of the unit if it has no recording.
struct Signal {
  v1::Detection::Type type = v1::Detection::SPIKE;
  double time_s = 0;        // Where it is strongest.
  double frequency_hz = 0;  // At time_s, as is the drift.
  double drift_hz_per_s = 0;
  double frequency_error_hz = 0;  // These two are one standard deviation.
  double drift_error_hz_per_s = 0;
  double power = 0;         // The highest of its detections, over the mean power.
  double noise_chance = 1;  // That noise alone gives one as strong, somewhere in the recording.
  // Of the detection that gives it its type.
  uint32_t fft_length = 0;
  double resolution_hz = 0;
  double period_s = 0;  // Pulses and triplets.
  double delay_s = 0;   // Autocorrelations.
  // The box in which it was seen.
  double first_s = 0;
  double last_s = 0;
  double low_hz = 0;
  double high_hz = 0;
  int64_t detections = 0;
  double cn0_hz = 0;       // Its power while it is on, over the noise in 1 Hz.
  bool broadband = false;  // It is bursts that fill much of the band.
  bool dc = false;         // It is the spike in the middle of a filterbank's coarse channel.
  std::optional<int> polarisation{};  // Where it is strongest, if its unit has several.

  [[nodiscard]] double cn0_db_hz() const { return 10 * std::log10(cn0_hz); }
};

}  // namespace chirpgrid

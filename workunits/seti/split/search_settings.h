// What to look for in recordings, in an operator's words.

#pragma once

#include <optional>

namespace chirpgrid {

inline constexpr double kMaxDriftHzPerS = 2000;

// Under these, noise fills the results.
inline constexpr double kLeastSpikeThreshold = 10;
inline constexpr double kLeastPulseThreshold = 10;
inline constexpr double kLeastTripletThreshold = 6;
inline constexpr double kLeastGaussianThreshold = 2;
inline constexpr double kLeastAutocorrelationThreshold = 8;

struct SearchSettings {
  double max_drift_hz_per_s = 10;  // Either way.

  bool spikes = true;
  bool pulses = true;
  bool triplets = true;
  bool gaussians = true;  // Only with a beam_crossing_s.
  // Any strong carrier sets this search off, at the drifts that smear it.
  bool autocorrelations = false;

  // How many signals pure noise should give in a whole recording, from all searches together. It
  // sets each threshold that is not given below.
  double false_alarms = 0.01;

  // As in NarrowbandSearch.
  std::optional<double> spike_threshold;
  std::optional<double> pulse_threshold;
  std::optional<double> triplet_threshold;
  std::optional<double> gaussian_threshold;  // Its peak_power_threshold.
  std::optional<double> autocorrelation_threshold;

  // How long a source takes to drift through the beam, between its half-power points. Without it
  // the telescope is tracking.
  std::optional<double> beam_crossing_s;

  // No FFT lasts longer. Without it, 14 s, or less in a short recording. The work goes with its
  // square, and the weakest tone that can be found with its inverse.
  std::optional<double> longest_fft_s;

  friend bool operator==(const SearchSettings&, const SearchSettings&) = default;
};

// Throws InputError, which names the setting and its range.
void check_search_settings(const SearchSettings& settings);

}  // namespace chirpgrid

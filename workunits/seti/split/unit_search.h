// From an operator's settings to those of a unit.

#pragma once

#include <map>
#include <optional>

#include "chirpgrid/v1/seti.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "workunits/split/layout.h"

namespace chirpgrid {

inline constexpr double kMaxDriftHzPerS = 2000;

// Under these, noise fills the results.
inline constexpr double kLeastSpikeThreshold = 10;
inline constexpr double kLeastPulseThreshold = 10;
inline constexpr double kLeastTripletThreshold = 6;
inline constexpr double kLeastGaussianThreshold = 2;
inline constexpr double kLeastAutocorrelationThreshold = 8;

struct SearchSettings : LayoutSettings {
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
};

// Throws InputError, which names the setting and its range.
void check_search_settings(const SearchSettings& settings);

// Noise will give `false_alarms` detections in such a unit, shared evenly between the searches.
v1::Unit make_unit_settings(const SearchSettings& settings, const UnitShape& shape,
                            double false_alarms);

// Of the searches that are switched on.
std::map<v1::Detection::Type, double> thresholds_in_use(const v1::NarrowbandSearch& search);

// Give it all of a recording's streams, since they share its false alarms. Throws InputError.
RecordingLayout lay_out(std::span<const Stream> streams, const SearchSettings& settings,
                        FrequencyRange range = {}, double false_alarm_share = 1);

}  // namespace chirpgrid

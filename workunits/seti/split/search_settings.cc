#include "workunits/seti/split/search_settings.h"

#include <fmt/core.h>

#include <string_view>

#include "workunits/input_error.h"

namespace chirpgrid {
namespace {

// Written so that a NaN fails.
void require_setting(std::string_view name, std::optional<double> value, double least, double most,
                     std::string_view unit = "") {
  if (!value || (*value >= least && *value <= most)) return;
  throw InputError(
      fmt::format("{} is {:g}{}, but must be from {:g} to {:g}", name, *value, unit, least, most));
}

}  // namespace

void check_search_settings(const SearchSettings& settings) {
  require_setting("the maximum drift", settings.max_drift_hz_per_s, 0, kMaxDriftHzPerS, " Hz/s");
  require_setting("the number of false alarms", settings.false_alarms, 1e-9, 1e6);
  require_setting("the spike threshold", settings.spike_threshold, kLeastSpikeThreshold, 1e5);
  require_setting("the pulse threshold", settings.pulse_threshold, kLeastPulseThreshold, 1e3);
  require_setting("the triplet threshold", settings.triplet_threshold, kLeastTripletThreshold, 1e3);
  require_setting("the Gaussian threshold", settings.gaussian_threshold, kLeastGaussianThreshold,
                  1e3);
  require_setting("the autocorrelation threshold", settings.autocorrelation_threshold,
                  kLeastAutocorrelationThreshold, 1e5);
  require_setting("the beam crossing time", settings.beam_crossing_s, 0.1, 1e6, " s");
  require_setting("the longest FFT", settings.longest_fft_s, 0.01, 30, " s");
  if (!settings.spikes && !settings.pulses && !settings.triplets && !settings.autocorrelations &&
      !(settings.gaussians && settings.beam_crossing_s)) {
    throw InputError(settings.gaussians ? "Gaussians can only be sought with a beam crossing time"
                                        : "every search is switched off");
  }
}

}  // namespace chirpgrid

#include "workunits/seti/signals/depth.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace chirpgrid::server {
namespace {

// The power of the tone, over a bin's mean noise, that at least one of `spectra` shows above the
// threshold half of the time. Noise moves a strong bin's amplitude by a Gaussian of variance 1/2,
// and lifts it by a quarter of its inverse.
double power_found_half_the_time(double threshold, double spectra) {
  const double needed = std::sqrt(threshold) - 0.25 / std::sqrt(threshold);
  double low = 0;
  double high = needed;
  for (int step = 0; step < 24; ++step) {
    const double amplitude = (low + high) / 2;
    const double miss_chance = std::pow(std::erfc(amplitude - needed) / 2, spectra);
    (miss_chance > 0.5 ? low : high) = amplitude;
  }
  return high * high;
}

double weakest_cn0_hz(const v1::Unit& unit, uint32_t fft_length, double fft_s) {
  const double bins = fft_length;
  // A tone is part of the mean that it is measured against.
  const double nominal = std::min<double>(unit.narrowband().spikes().threshold(), bins - 1);
  const double threshold = nominal * (bins - 1) / (bins - nominal);
  // Half of all tones lie over a quarter of a bin from its middle, where sinc^2 leaves this share.
  // Neighbouring drifts make up for that, as injected tones show, if the search has any.
  constexpr double kMedianShareInBin = 0.81;
  const bool has_other_drifts = drift_limit_hz_per_s(unit) * fft_s * fft_s >= 0.5;
  const double power = power_found_half_the_time(threshold, unit.samples().count() / bins);
  return power / (has_other_drifts ? 1 : kMedianShareInBin) / fft_s;
}

}  // namespace

SearchDepth depth_of(const v1::Unit& unit, const SearchSettings& settings) {
  const v1::NarrowbandSearch& search = unit.narrowband();
  const auto if_sought = [](bool is_sought, double threshold) {
    return is_sought ? std::optional(threshold) : std::nullopt;
  };
  // The split turns this search off where the beam fits no unit.
  const bool seeks_gaussians = settings.gaussians && search.max_slew_degrees_per_s() > 0;
  SearchDepth depth;
  depth.longest_fft_length = std::bit_floor(search.fft_lengths());
  depth.longest_fft_s = depth.longest_fft_length / unit.band().sample_rate_hz();
  depth.thresholds = {
      {"spike", if_sought(settings.spikes, search.spikes().threshold())},
      {"pulse", if_sought(settings.pulses, search.pulses().threshold())},
      {"triplet", if_sought(settings.triplets, search.triplets().threshold())},
      {"gaussian", if_sought(seeks_gaussians, search.gaussians().peak_power_threshold())},
      {"autocorrelation",
       if_sought(settings.autocorrelations, search.autocorrelations().threshold())}};
  if (settings.spikes) {
    depth.weakest_cn0_db_hz =
        10 * std::log10(weakest_cn0_hz(unit, depth.longest_fft_length, depth.longest_fft_s));
  }
  return depth;
}

void keep_shallowest(std::optional<SearchDepth>& kept, SearchDepth depth) {
  const auto shallowness = [](const SearchDepth& one) {
    return one.weakest_cn0_db_hz.value_or(-one.longest_fft_s);
  };
  if (!kept || shallowness(depth) > shallowness(*kept)) kept = std::move(depth);
}

double drift_limit_hz_per_s(const v1::Unit& unit) {
  double limit_hz_per_s = 0;
  for (const v1::ChirpRange& range : unit.narrowband().chirp_ranges()) {
    limit_hz_per_s = std::max(limit_hz_per_s, range.limit_hz_per_s());
  }
  return limit_hz_per_s;
}

}  // namespace chirpgrid::server

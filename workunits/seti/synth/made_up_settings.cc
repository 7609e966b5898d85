#include <algorithm>

#include "workunits/seti/plan/limits.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

constexpr double kDurationSeconds = 107.3741824;
constexpr double kBaseFrequencyHz = 1420e6;
constexpr double kStartJulianDate = 2460000.5;

// The sum of the lengths 8...longest.
uint32_t fft_lengths_up_to(uint32_t longest) { return 2 * longest - kMinFftLength; }

void set_thresholds(const UnitRecipe& recipe, v1::NarrowbandSearch& search) {
  search.mutable_spikes()->set_threshold(24);
  search.mutable_spikes()->set_per_spectrum(1);
  search.mutable_autocorrelations()->set_threshold(17.8);
  search.mutable_autocorrelations()->set_per_spectrum(1);

  v1::GaussianSettings& gaussians = *search.mutable_gaussians();
  gaussians.set_series_length(64);
  gaussians.set_edge_sigmas(1);
  gaussians.set_power_threshold(3);
  gaussians.set_peak_power_threshold(3.2);
  gaussians.set_chi_square_threshold(recipe.gaussian_chi_square_threshold);
  gaussians.set_null_chi_square_threshold(2.25);

  v1::TripletSettings& triplets = *search.mutable_triplets();
  triplets.set_threshold(9.5);
  triplets.set_min_chunk_length(16);
  triplets.set_max_chunk_length(131072);

  v1::PulseSettings& pulses = *search.mutable_pulses();
  pulses.set_threshold(20.5);
  pulses.set_best_score_threshold(0.5);
  pulses.set_min_chunk_length(16);
  pulses.set_max_chunk_length(40960);
  pulses.set_max_fft_length(recipe.sample_count / 128);
  pulses.set_max_profile_length(256);
}

v1::NarrowbandSearch made_up_search(const UnitRecipe& recipe) {
  const uint32_t longest = recipe.sample_count / 8;
  v1::NarrowbandSearch search;
  search.set_version(kNarrowbandSearchVersion);
  search.set_angle_range_degrees(recipe.motion == TelescopeMotion::kDrifting ? 0.438 : 0.006);
  search.set_beam_width_degrees(0.05);
  search.set_min_slew_degrees_per_s(0.0021);
  search.set_max_slew_degrees_per_s(0.0105);
  search.set_smoothing_block_length(std::min(recipe.sample_count, 32768U));
  search.set_smoothing_window_length(search.smoothing_block_length() / 4);
  search.set_fft_lengths(fft_lengths_up_to(longest));
  search.set_autocorrelation_fft_length(longest);
  for (const auto& [share, up_to] : {std::pair{0.3, longest}, std::pair{1.0, longest / 4}}) {
    v1::ChirpRange& range = *search.add_chirp_ranges();
    range.set_limit_hz_per_s(share * recipe.max_chirp_hz_per_s);
    range.set_fft_lengths(fft_lengths_up_to(up_to));
  }
  search.set_chirp_resolution_bins(0.1665);
  search.set_chunk_beams(1);
  search.set_chunk_overlap_beams(0.5);
  search.set_max_signals(recipe.max_signals);
  if (recipe.cells_across_band > 0) {
    search.set_version(kStrongestSearchVersion);
    search.mutable_strongest()->set_cells_across_band(recipe.cells_across_band);
  }
  set_thresholds(recipe, search);
  return search;
}

}  // namespace

UnitRecipe production_recipe(TelescopeMotion motion) {
  return {.name = motion == TelescopeMotion::kDrifting ? "made-up-drifting" : "made-up-tracking",
          .sample_count = 1 << 20,
          .encoding = v1::Samples::SAH_4_BIT,
          .motion = motion,
          .max_chirp_hz_per_s = 100,
          .max_signals = 30,
          .gaussian_chi_square_threshold = 1.42};
}

v1::Unit made_up_settings(const UnitRecipe& recipe) {
  v1::Unit unit;
  unit.set_format_version(kUnitFormatVersion);
  unit.set_name(recipe.name);
  unit.mutable_samples()->set_encoding(recipe.encoding);
  unit.mutable_samples()->set_count(recipe.sample_count);
  *unit.mutable_narrowband() = made_up_search(recipe);

  v1::Band& band = *unit.mutable_band();
  band.set_sample_rate_hz(recipe.sample_count / kDurationSeconds);
  band.set_base_frequency_hz(kBaseFrequencyHz);
  band.set_center_frequency_hz(kBaseFrequencyHz);
  band.set_edge_divisor(1);

  unit.set_start_julian_date(kStartJulianDate);
  for (const double share : {0, 1}) {
    v1::Pointing& pointing = *unit.add_pointings();
    pointing.set_julian_date(kStartJulianDate + share * kDurationSeconds / 86400);
    pointing.set_right_ascension_hours(12 + share * unit.narrowband().angle_range_degrees() / 15);
  }
  return unit;
}

}  // namespace chirpgrid

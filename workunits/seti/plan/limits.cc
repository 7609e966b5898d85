#include "workunits/seti/plan/limits.h"

#include <fmt/core.h>

#include <bit>
#include <string_view>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/input_error.h"

namespace chirpgrid {
namespace {

constexpr int kMaxChirpRanges = 64;
constexpr int kMaxPointings = 10'000;

// Written so that a NaN fails.
void require_within(std::string_view setting, double value, double least, double most) {
  if (value >= least && value <= most) return;
  throw InputError(fmt::format("{} is {:.10g}, but must be from {:.10g} to {:.10g}", setting, value,
                               least, most));
}

void require_power_of_two(std::string_view setting, uint32_t value, uint32_t least, uint32_t most) {
  require_within(setting, value, least, most);
  if (!std::has_single_bit(value)) {
    throw InputError(fmt::format("{} is {}, but must be a power of two", setting, value));
  }
}

void require_version(std::string_view what, uint32_t version, uint32_t known) {
  if (version == known) return;
  throw InputError(fmt::format("{} has version {}, but this program knows only version {}", what,
                               version, known));
}

void check_observation(const v1::Unit& unit) {
  require_power_of_two("the number of samples (nsamples)", unit.samples().count(), kMinSamples,
                       kMaxSamples);
  const v1::Band& band = unit.band();
  require_within("the sample rate (sample_rate)", band.sample_rate_hz(), 1, 1e9);
  require_within("the base frequency (base)", band.base_frequency_hz(), -1e13, 1e13);
  require_within("the centre frequency (center)", band.center_frequency_hz(), -1e13, 1e13);
  require_within("the band's edge divisor (ifft_len)", band.edge_divisor(), 1, 1U << 20);
  require_within("the start date (time_recorded_jd)", unit.start_julian_date(), 0, 1e7);
  require_within("the number of pointings (coords)", unit.pointings_size(), 0, kMaxPointings);
  for (const v1::Pointing& pointing : unit.pointings()) {
    require_within("a pointing's date (time)", pointing.julian_date(), 0, 1e7);
    require_within("a right ascension (ra)", pointing.right_ascension_hours(), -48, 48);
    require_within("a declination (dec)", pointing.declination_degrees(), -360, 360);
  }
}

void check_pairs(const v1::NarrowbandSearch& search, uint32_t samples) {
  require_within("the angle range (true_angle_range)", search.angle_range_degrees(), 0, 1e4);
  require_within("the beam width (beam_width)", search.beam_width_degrees(), 1e-6, 360);
  require_within("the least slew (pot_min_slew)", search.min_slew_degrees_per_s(), 0, 1e4);
  require_within("the greatest slew (pot_max_slew)", search.max_slew_degrees_per_s(), 0, 1e4);
  require_power_of_two("the smoothing block (bsmooth_chunk_size)", search.smoothing_block_length(),
                       2, samples);
  require_within("the smoothing window (bsmooth_boxcar_length)", search.smoothing_window_length(),
                 2, search.smoothing_block_length());
  if (search.fft_lengths() == 0 || search.fft_lengths() % kMinFftLength != 0 ||
      search.fft_lengths() >= 2 * samples) {
    throw InputError(fmt::format(
        "the FFT lengths (analysis_fft_lengths) are {}, but must be a sum of lengths from {} to {}",
        search.fft_lengths(), kMinFftLength, samples));
  }
  require_within("the number of chirp ranges (chirps)", search.chirp_ranges_size(), 1,
                 kMaxChirpRanges);
  for (const v1::ChirpRange& range : search.chirp_ranges()) {
    require_within("a chirp limit (chirp_limit)", range.limit_hz_per_s(), 0, 1e6);
  }
  require_within("the chirp resolution (chirp_resolution)", search.chirp_resolution_bins(), 1e-6,
                 1e6);
}

void check_searches(const v1::NarrowbandSearch& search) {
  constexpr double kUnreachable = 1e9;
  require_within("the signal limit (max_signals)", search.max_signals(), 1, kMaxSignals);
  if (search.has_strongest()) {
    require_power_of_two("the number of cells (cells_across_band)",
                         search.strongest().cells_across_band(), 2, kMaxCellsAcrossBand);
  }
  require_within("the spike threshold (spike_thresh)", search.spikes().threshold(), 1,
                 kUnreachable);
  require_within("the spikes a spectrum (spikes_per_spectrum)", search.spikes().per_spectrum(), 0,
                 kMaxSignals);
  require_within("the autocorrelation threshold (autocorr_thresh)",
                 search.autocorrelations().threshold(), 0, kUnreachable);
  require_within("the autocorrelations a spectrum (autocorr_per_spectrum)",
                 search.autocorrelations().per_spectrum(), 0, kMaxSignals);

  const v1::GaussianSettings& gaussians = search.gaussians();
  require_power_of_two("the Gaussian series length (gauss_pot_length)", gaussians.series_length(),
                       8, kMaxGaussianSeriesLength);
  require_within("the Gaussian edge (pot_t_offset)", gaussians.edge_sigmas(), 1, 100);
  require_within("the Gaussian power threshold (gauss_power_thresh)", gaussians.power_threshold(),
                 0, kUnreachable);
  require_within("the Gaussian peak threshold (gauss_peak_power_thresh)",
                 gaussians.peak_power_threshold(), 0, kUnreachable);
  require_within("the chi-square threshold (gauss_chi_sq_thresh)", gaussians.chi_square_threshold(),
                 0, 1e4);
  require_within("the null chi-square threshold (gauss_null_chi_sq_thresh)",
                 gaussians.null_chi_square_threshold(), 0, 1e4);

  require_within("the chunk length (pulse_beams)", search.chunk_beams(), 1e-3, 1e3);
  require_within("the chunk overlap (pot_overlap_factor)", search.chunk_overlap_beams(), 0, 1e3);
  require_within("the triplet threshold (triplet_thresh)", search.triplets().threshold(), 2,
                 kUnreachable);
  require_within("the pulse threshold (pulse_thresh)", search.pulses().threshold(), 1, 1e6);
  require_within("the best pulse's threshold (pulse_display_thresh)",
                 search.pulses().best_score_threshold(), 0, kUnreachable);
}

void check_follow_up(const v1::NarrowbandSearch& search) {
  if (!search.has_follow_up()) return;
  if (!search.has_strongest() || search.angle_range_degrees() > 0 || search.chunk_beams() != 1 ||
      search.autocorrelations().per_spectrum() > 0) {
    throw InputError(
        "a follow-up is only for the strongest rule, with no beam and no autocorrelations");
  }
  const v1::FollowUp& follow_up = search.follow_up();
  require_within("the follow-up's drifts to a step", follow_up.drifts_a_step(), 1, 4);
  require_within("the follow-up's drift limit", follow_up.max_drift_hz_per_s(), 0, 1e6);
  require_within("the follow-up's spike threshold", follow_up.spike_threshold(), 1, 1e9);
  require_within("the follow-up's pulse threshold", follow_up.pulse_threshold(), 1, 1e6);
  require_within("the follow-up's triplet threshold", follow_up.triplet_threshold(), 2, 1e9);
}

}  // namespace

void check_settings(const v1::Unit& unit) {
  require_version("the unit", unit.format_version(), kUnitFormatVersion);
  if (!unit.has_narrowband()) {
    throw InputError("the unit asks for an analysis that this program does not have");
  }
  require_version(
      "the search", unit.narrowband().version(),
      unit.narrowband().has_strongest() ? kStrongestSearchVersion : kNarrowbandSearchVersion);
  check_observation(unit);
  check_pairs(unit.narrowband(), unit.samples().count());
  check_searches(unit.narrowband());
  check_follow_up(unit.narrowband());
}

}  // namespace chirpgrid

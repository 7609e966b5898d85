#include "workunits/seti/plan/beam.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workunits/input_error.h"
#include "workunits/seti/plan/folds.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/statistics.h"

namespace chirpgrid {

Beam::Beam(const v1::Unit& unit)
    : search_(unit.narrowband()),
      samples_(unit.samples().count()),
      duration_s_(samples_ / unit.band().sample_rate_hz()),
      beams_crossed_(std::max(search_.angle_range_degrees() / search_.beam_width_degrees(), 1.0)),
      time_in_beam_s_(duration_s_ / search_.angle_range_degrees() * search_.beam_width_degrees()),
      drifting_(search_.angle_range_degrees() > 0 &&
                search_.angle_range_degrees() / duration_s_ >= search_.min_slew_degrees_per_s() &&
                search_.angle_range_degrees() / duration_s_ <= search_.max_slew_degrees_per_s()),
      least_pulse_length_(std::ceil(samples_ / (search_.pulses().max_chunk_length() *
                                                beams_crossed_ * search_.chunk_beams()))),
      most_pulse_length_(
          std::min<double>(std::floor(samples_ / (search_.pulses().min_chunk_length() *
                                                  search_.chunk_beams() * beams_crossed_)),
                           search_.pulses().max_fft_length())),
      top_pulse_length_(find_top_pulse_length()) {}

bool Beam::has_gaussians(uint32_t fft_length) const {
  return drifting_ && fft_length <= samples_ / search_.gaussians().series_length();
}

uint32_t Beam::find_top_pulse_length() const {
  for (uint32_t fft_length = samples_; fft_length >= kMinFftLength; fft_length /= 2) {
    if ((search_.fft_lengths() & fft_length) == 0 || fft_length > most_pulse_length_) continue;
    const uint32_t spectra = samples_ / fft_length;
    const double chunk_length = round_half_up(spectra / (search_.chunk_beams() * beams_crossed_));
    const auto profile_length = static_cast<uint32_t>((std::floor(chunk_length / 2) + 1) / 2);
    if (profile_length > 0 && fold_threshold(search_.pulses().threshold(), kMinBaseFolds,
                                             profile_length) <= chunk_length) {
      return fft_length;
    }
  }
  return 0;
}

double Beam::chirp_step_hz_per_s(uint32_t fft_length) const {
  const uint32_t spectra = samples_ / fft_length;
  const double spectrum_s = duration_s_ / spectra;
  // How long a signal must stay in one bin.
  double coherent_s = spectrum_s;
  if (has_gaussians(fft_length)) {
    coherent_s = 2 * time_in_beam_s_;
  } else if (fft_length <= most_pulse_length_ && spectra >= search_.triplets().min_chunk_length()) {
    coherent_s =
        std::min(time_in_beam_s_, search_.beam_width_degrees() / search_.min_slew_degrees_per_s());
  }
  return search_.chirp_resolution_bins() / (coherent_s * spectrum_s);
}

double Beam::spectra_per_beam(uint32_t spectra) const {
  const double duration_s = as_float32(duration_s_);
  const double beams_per_s = as_float32(as_float32(search_.angle_range_degrees() / duration_s) /
                                        search_.beam_width_degrees());
  if (beams_per_s * duration_s < search_.chunk_beams()) return spectra;
  return spectra / duration_s / beams_per_s;
}

Chunks Beam::plan_chunks(uint32_t spectra, uint32_t chunk_length) const {
  if (chunk_length == spectra) return {.length = spectra, .stride = spectra, .count = 1};
  const double stride =
      chunk_length - round_half_up(spectra_per_beam(spectra) * search_.chunk_overlap_beams());
  if (stride * kMaxChunksOverOneSpectrum < chunk_length) {
    throw InputError(fmt::format(
        "the chunk overlap (pot_overlap_factor) is {}, but at most {} chunks may overlap",
        search_.chunk_overlap_beams(), kMaxChunksOverOneSpectrum));
  }
  const uint32_t last_start = spectra - chunk_length;
  return {.length = chunk_length,
          .stride = static_cast<uint32_t>(stride),
          .count = static_cast<uint32_t>(std::ceil(last_start / stride)) + 1,
          .last_start = last_start};
}

LengthPlan Beam::plan_length(uint32_t fft_length) const {
  LengthPlan length;
  length.fft_length = fft_length;
  length.spectra = samples_ / fft_length;
  length.spikes =
      search_.spikes().per_spectrum() > 0 && fft_length >= std::ceil(search_.spikes().threshold());
  length.autocorrelations = search_.autocorrelations().per_spectrum() > 0 &&
                            fft_length == search_.autocorrelation_fft_length();
  length.gaussians = has_gaussians(fft_length);

  const auto chunk_length = static_cast<uint32_t>(std::min<double>(
      length.spectra, round_half_up(spectra_per_beam(length.spectra) * search_.chunk_beams())));
  const v1::TripletSettings& triplets = search_.triplets();
  length.triplets = chunk_length >= triplets.min_chunk_length() &&
                    chunk_length >= std::ceil(3 * triplets.threshold()) &&
                    chunk_length <= triplets.max_chunk_length();
  length.pulses = fft_length >= least_pulse_length_ && fft_length <= top_pulse_length_ &&
                  (!drifting_ || length.gaussians);
  if (length.pulses &&
      (chunk_length < kMinPulseChunkLength || chunk_length > kMaxPulseChunkLength)) {
    throw InputError(fmt::format(
        "pulse_min and pulse_max admit chunks of {} spectra, but those must be from {} to {}",
        chunk_length, kMinPulseChunkLength, kMaxPulseChunkLength));
  }
  if (length.triplets || length.pulses) length.chunks = plan_chunks(length.spectra, chunk_length);
  return length;
}

GaussianPlan Beam::plan_gaussians() const {
  const v1::GaussianSettings& settings = search_.gaussians();
  GaussianPlan plan;
  if (!drifting_) return plan;

  const double points = settings.series_length();
  plan.series_length = settings.series_length();
  plan.sigma = as_float32((search_.beam_width_degrees() / 2.35482) /
                          (search_.angle_range_degrees() / points));
  // A beam wider than the unit leaves no trial positions.
  const auto at_most_half = [&](double width) {
    return static_cast<uint32_t>(std::min(round_half_up(width), points / 2));
  };
  plan.half_width = at_most_half(plan.sigma);
  plan.first_position = at_most_half(settings.edge_sigmas() * plan.sigma);
  plan.end_position = plan.series_length - plan.first_position;
  // Nor is any left if the beam is so wide that none has a baseline beside it.
  if (plan.end_position <= 2 * plan.half_width + 1) plan.end_position = plan.first_position;
  // SETI@home scales sigma as a standard deviation, yet uses it as a half width.
  for (uint32_t distance = 0; distance < plan.series_length; ++distance) {
    plan.weights.push_back(std::exp(-0.693 * distance * distance / (plan.sigma * plan.sigma)));
    if (distance <= plan.half_width)
      plan.weight_sum += (distance > 0 ? 2 : 1) * plan.weights.back();
  }
  plan.power_threshold = settings.power_threshold();
  plan.peak_power_threshold = settings.peak_power_threshold();
  plan.chi_square_threshold = settings.chi_square_threshold();
  plan.null_chi_square_threshold = settings.null_chi_square_threshold();
  plan.threshold_evidence =
      gaussian_evidence(points, plan.chi_square_threshold, plan.null_chi_square_threshold);
  return plan;
}

}  // namespace chirpgrid

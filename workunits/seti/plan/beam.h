// What the telescope's motion means for the search: which searches run at each FFT length, how
// finely chirp rates are spaced, and how series are cut and fitted.

#pragma once

#include <cstdint>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

class Beam {
 public:
  // The unit must have passed check_settings, and must outlive this.
  explicit Beam(const v1::Unit& unit);

  // Sources cross the beam at a rate at which they show as Gaussians.
  [[nodiscard]] bool drifting() const { return drifting_; }
  [[nodiscard]] double chirp_step_hz_per_s(uint32_t fft_length) const;
  // Leaves the operation counts at 0. Throws InputError for chunks past the limits.
  [[nodiscard]] LengthPlan plan_length(uint32_t fft_length) const;
  [[nodiscard]] GaussianPlan plan_gaussians() const;

 private:
  [[nodiscard]] bool has_gaussians(uint32_t fft_length) const;
  [[nodiscard]] uint32_t find_top_pulse_length() const;
  [[nodiscard]] double spectra_per_beam(uint32_t spectra) const;
  [[nodiscard]] Chunks plan_chunks(uint32_t spectra, uint32_t chunk_length) const;

  const v1::NarrowbandSearch& search_;
  uint32_t samples_;
  double duration_s_;
  double beams_crossed_;
  double time_in_beam_s_;  // Infinite when tracking exactly.
  bool drifting_;
  double least_pulse_length_;  // These three are FFT lengths.
  double most_pulse_length_;
  uint32_t top_pulse_length_;  // The longest at which a pulse could pass its threshold.
};

}  // namespace chirpgrid

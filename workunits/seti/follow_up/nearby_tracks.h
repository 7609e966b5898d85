// Straight tracks through time and frequency that lie close to a lead's.

#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/dsp/dechirp.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

struct UnitTrack {
  double start_hz = 0;  // Over the band's base, at sample 0.
  double drift_hz_per_s = 0;

  [[nodiscard]] double hz_at(double time_s) const { return start_hz + drift_hz_per_s * time_s; }
  [[nodiscard]] ChirpPhase phase(const BandPlan& band) const {
    return {0.5 * drift_hz_per_s / (band.sample_rate_hz * band.sample_rate_hz),
            start_hz / band.sample_rate_hz};
  }
};

UnitTrack track_of(const BandPlan& band, const v1::SetiRecord& record);

// The fine tracks of an FFT length that come closest to `track` at that time. None is faster than
// the search's limit.
std::vector<UnitTrack> tracks_near(const PreparedUnit& unit, uint32_t fft_length, UnitTrack track,
                                   double time_s);

// A unit, turned down along one track and kept as sums of short runs of samples. From those, a
// spectrum's power on any track within a bin or so follows cheaply, and to about 1%. It turns only
// the pieces of the unit that are asked for.
class TrackBand {
 public:
  // It serves FFT lengths from `shortest` to `longest`.
  TrackBand(const PreparedUnit& unit, UnitTrack track, uint32_t shortest, uint32_t longest);

  std::vector<double> powers(UnitTrack track, uint32_t fft_length,
                             std::span<const uint32_t> spectra);

 private:
  // The sums of runs of run_samples_, of twice that, and so on. Longer spectra need fewer.
  using Piece = std::array<std::vector<std::complex<float>>, 4>;

  const Piece& piece(uint32_t index);

  const PreparedUnit& unit_;
  UnitTrack track_;
  uint32_t run_samples_;
  uint32_t piece_samples_;
  std::vector<Piece> pieces_;
};

}  // namespace chirpgrid

// Under the strongest rule, detections compete for cells of type, time and frequency. The
// arithmetic is in integers, so that every device puts a detection in the same cell.

#ifdef __cplusplus
#pragma once

#include <cstdint>

#include "workunits/kernel_dialect.h"
#include "workunits/seti/plan/nomination.h"

namespace chirpgrid {
#endif

// Where in time and frequency a piece of the search lies.
struct Spot {
  uint32_t half_samples;  // Twice the sample at its middle.
  uint64_t frequency;     // There, above the base, in 2^-64 of the band. It wraps as tones do.
};

// `chirp` is Plan::chirp_fixed_point.
CHIRPGRID_HOST_DEVICE constexpr Spot spot_of_spectra(uint64_t chirp, uint32_t fft_length,
                                                     uint32_t bin, uint32_t first_spectrum,
                                                     uint32_t spectra) {
  const uint32_t half_samples = (2 * first_spectrum + spectra) * fft_length;
  const uint64_t bin_width = 0x80000000U / fft_length;
  const Spot spot = {half_samples, (bin * bin_width << 33) + chirp * half_samples};
  return spot;
}

// Cells are numbered by type, then time, then frequency. Those of one type and time are a row.
// The last three are those of a CellGrid.
CHIRPGRID_HOST_DEVICE constexpr uint32_t cell_of_spot(uint32_t type, Spot spot, uint32_t times,
                                                      uint32_t time_bits, uint32_t frequency_bits) {
  const uint32_t row = (type - 1) * times + (spot.half_samples / 2 >> time_bits);
  return row << frequency_bits | convert_uint(spot.frequency >> (64 - frequency_bits));
}

#ifdef __cplusplus
struct CellGrid {
  static constexpr uint32_t kTypes = Nomination::kTriplet;  // They count from 1.

  uint32_t times = 0;  // It is 0 under the first rule, which has no cells.
  uint32_t time_bits = 0;
  uint32_t frequency_bits = 0;

  [[nodiscard]] constexpr uint32_t count() const { return kTypes * times << frequency_bits; }
  [[nodiscard]] constexpr uint32_t row_of(uint32_t cell) const { return cell >> frequency_bits; }

  // An autocorrelation has no frequency, so its row has one cell.
  [[nodiscard]] CHIRPGRID_HOST_DEVICE constexpr uint32_t cell(Nomination::Type type,
                                                              Spot spot) const {
    if (type == Nomination::kAutocorrelation) spot.frequency = 0;
    return cell_of_spot(static_cast<uint32_t>(type), spot, times, time_bits, frequency_bits);
  }
};

}  // namespace chirpgrid
#endif

// Under the strongest rule, detections compete for cells of type, time and frequency. The
// arithmetic is in integers, so that every device puts a detection in the same cell.

#pragma once

#include <cstdint>

#include "workunits/host_device.h"
#include "workunits/seti/plan/nomination.h"

namespace chirpgrid {

// Where in time and frequency a piece of the search lies.
struct Spot {
  uint32_t half_samples = 0;  // Twice the sample at its middle.
  uint64_t frequency = 0;     // There, above the base, in 2^-64 of the band. It wraps as tones do.
};

// `chirp` is Plan::chirp_fixed_point.
CHIRPGRID_HOST_DEVICE constexpr Spot spot_of_spectra(uint64_t chirp, uint32_t fft_length,
                                                     uint32_t bin, uint32_t first_spectrum,
                                                     uint32_t spectra) {
  const uint32_t half_samples = (2 * first_spectrum + spectra) * fft_length;
  const uint64_t start = uint64_t{bin} * (0x80000000U / fft_length) << 33;
  return {half_samples, start + chirp * half_samples};
}

// Cells are numbered by type, then time, then frequency. Those of one type and time are a row.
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
    const uint32_t row =
        (static_cast<uint32_t>(type) - 1) * times + (spot.half_samples / 2 >> time_bits);
    const uint64_t frequency = type == Nomination::kAutocorrelation ? 0 : spot.frequency;
    return row << frequency_bits | static_cast<uint32_t>(frequency >> (64 - frequency_bits));
  }
};

}  // namespace chirpgrid

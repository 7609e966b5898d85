// The constant factors of the transforms. All turn counterclockwise, as the search's do.

#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <vector>

#include "workunits/dsp/lane_fft.h"
#include "workunits/dsp/lanes/rows.h"

namespace chirpgrid::cpu {

// The samples are a matrix of lines of this length, so a spectrum is a run of lines or part of one.
inline constexpr uint32_t kLineLength = 256;
inline constexpr uint32_t kLineStrips = kLineLength / kRowLanes;
// A panel is as many lines as a Row has lanes.
inline constexpr uint32_t kPanelLength = kLineLength * kRowLanes;

// For transforms of lines * line_bins points: down each column, then along each line.
struct TransformTwiddles {
  explicit TransformTwiddles(uint32_t length);

  uint32_t lines;
  uint32_t line_bins;
  uint32_t block_lines;  // Of one transform, or of the several that fill a panel.
  LaneFft down_columns;
  LaneFft along_lines;
  // A LaneFft turns clockwise, so these two tables read its bins backwards.
  std::vector<uint32_t> place_of_line;
  std::array<uint32_t, kLineLength> place_of_row{};

  // Between the passes, a point turns by exp(2 pi i * line * column / length). That is
  // fine[column % 16] * coarse[column / 16], with sixteen lines in the lanes.
  struct Crossing {
    std::array<ComplexRow, kRowLanes> fine;
    std::array<ComplexRow, kLineStrips> coarse;
  };
  std::vector<Crossing> crossings;
};

// exp(2 pi i * turns_a_lag * lag) is fine[lag % kLineLength] * coarse[lag / kLineLength].
struct LagTwiddles {
  LagTwiddles(double turns_a_lag, uint32_t lags);

  std::array<ComplexRow, kLineStrips> fine{};
  std::vector<std::complex<float>> coarse;
};

// For a cosine transform by way of a complex one of half the length.
struct CosineTwiddles {
  explicit CosineTwiddles(uint32_t length)
      : half(length / 2), even(0.25 / length, length / 2), odd(1.25 / length, length / 2) {}

  TransformTwiddles half;
  LagTwiddles even;
  LagTwiddles odd;
};

}  // namespace chirpgrid::cpu

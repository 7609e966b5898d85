// A tone that drifts during a filterbank's spectrum is smeared over several channels. The best
// measure of it weighs those channels by the share of its power that each gets.

#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "chirpgrid/v1/tones.pb.h"
#include "workunits/tones/plan/noise_sum.h"

namespace chirpgrid::tones {

// What the rows of a filterbank amount to in a sum, counted in whole rows.
struct SummedRows {
  explicit SummedRows(const v1::ToneSearch& search);

  double of_noise = 0;
  double of_tone = 0;  // A row of fewer spectra has the same noise, and less of a tone.
};

// Bins are first added up in groups, which suits wide smears. There is a point at the middle of
// each group. For narrow smears a group is one bin, and there is a second point half-way to the
// next.
struct SmearFilter {
  SmearFilter() = default;
  SmearFilter(double smear_bins, const v1::ToneSearch& search, const SummedRows& rows);

  double smear_bins = 0;
  int32_t group_bins = 1;
  int32_t points_a_group = 1;
  int32_t reach = 0;  // The weights are for this many groups on either side of the point's own.
  // For the first and second point of a group. They apply to bytes less kPowerMean, and give a
  // whole path's sum in standard deviations.
  std::array<std::vector<float>, 2> weights;
  NoiseSum noise;
  double sum_a_hz = 0;  // What a weak tone gives for each hertz of its C/N0.
  // What the strongest gives, if the file had few bits.
  double highest_sum = INFINITY;

  // The C/N0 of a tone that adds so much to a whole path. It is infinite if none can.
  [[nodiscard]] double cn0_hz_for(double excess) const;
};

}  // namespace chirpgrid::tones

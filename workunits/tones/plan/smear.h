// A tone that drifts during a filterbank's spectrum is smeared over several channels. The best
// measure of it weighs those channels by the share of its power that each gets.

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "chirpgrid/v1/tones.pb.h"
#include "workunits/tones/plan/noise_sum.h"

namespace chirpgrid::tones {

// Bins are first added up in groups, which suits wide smears. There is a point at the middle of
// each group. For narrow smears a group is one bin, and there is a second point half-way to the
// next.
struct SmearFilter {
  SmearFilter() = default;
  SmearFilter(double smear_bins, const v1::ToneSearch& search);

  double smear_bins = 0;
  int32_t group_bins = 1;
  int32_t points_a_group = 1;
  int32_t reach = 0;  // The weights are for this many groups on either side of the point's own.
  // For the first and second point of a group. They apply to bytes less kPowerMean, and give a
  // whole path's sum in standard deviations.
  std::array<std::vector<float>, 2> weights;
  NoiseSum noise;
  double sum_a_hz = 0;  // What a tone gives for each hertz of its C/N0.
};

}  // namespace chirpgrid::tones

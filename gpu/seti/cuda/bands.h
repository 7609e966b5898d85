// The shape of the bands from which long spectra are made.
//
// Neighbouring chirp rates differ by a chirp that moves a tone only a few bins. So the samples are
// de-chirped once for hundreds of rates, and each spectrum is split into narrow bands. A rate then
// takes its small remainder out of each band, and transforms the band on the chip:
//
//   gain 1       ______________________________
//               /   :                      :   \           The edges fold onto each other, and
//        0 ____/    :  kBandBins are kept  :    \____      the bins between them are exact.
//               |<------ kBandLength bins ------>|
//
// A band's samples are the spectrum's samples through an interpolating filter, so they ring on for
// kBandOverhang on each side of the spectrum. Cutting them off there, and the little that a
// sweeping tone has in the edges, leave each term of a bin with a relative error under
// kBandTermError.

#pragma once

#include <array>
#include <cmath>
#include <cstdint>

namespace chirpgrid::cuda {

inline constexpr uint32_t kBandLength = 1024;
inline constexpr uint32_t kBandMargin = 64;  // Bins on each side that are not kept.
inline constexpr uint32_t kBandBins = kBandLength - 2 * kBandMargin;
inline constexpr uint32_t kBandOverhang = 64;
// The remainder moves a tone by a multiple of kShiftBins, which only renumbers the bins, and by
// half as much again. Over half a spectrum it sweeps it by up to kSweepBins more.
inline constexpr uint32_t kShiftBins = 16;
inline constexpr uint32_t kSweepBins = 16;
// Half the width of an edge. It leaves four bins for the width of the sweeping tone.
inline constexpr uint32_t kEdgeBins = kBandMargin - kShiftBins / 2 - kSweepBins - 4;
inline constexpr double kBandTermError = 4e-7;
// In the units of margins.h that is 7 u. A term also has 7 u from the split's de-chirping, 15 u
// from the remainder's, and 8 u from a stage. That is 37 u, so the margins must grow by the root of
// this.
inline constexpr double kBandMarginGrowth = 1.25;

// The chirp, in the units of Plan::chirp_fixed_point, at which the bands for `chirp` are made.
constexpr uint64_t band_chirp(uint64_t chirp, uint32_t fft_length) {
  const uint64_t reach = (uint64_t{1} << 63) / fft_length / fft_length * 2 * kSweepBins;
  return (chirp + reach) & ~(2 * reach - 1);
}

// The gain at every half bin from kBandMargin before a band's first bin to as far after it. At the
// other edge it is 1 less this.
struct BandEdge {
  float gains[4 * kBandMargin];  // NOLINT(modernize-avoid-c-arrays): kernels index it.
};

// Its slope is a Kaiser window, whose transform has all but ended at kBandOverhang.
inline BandEdge make_band_edge() {
  constexpr double kBeta = 6.4 * kBandOverhang * kEdgeBins / kBandLength;
  std::array<double, 4 * kBandMargin> sums{};
  for (size_t i = 1; i < sums.size(); ++i) {
    const double x = ((static_cast<double>(i) - 0.5) / 2 - kBandMargin) / kEdgeBins;
    sums[i] = sums[i - 1] + (x * x < 1 ? std::cyl_bessel_i(0, kBeta * std::sqrt(1 - x * x)) : 0);
  }
  BandEdge edge{};
  for (size_t i = 0; i < sums.size(); ++i)
    edge.gains[i] = static_cast<float>(sums[i] / sums.back());
  return edge;
}

}  // namespace chirpgrid::cuda

// The low-pass filter that shapes each sub-band. Frequencies are in units of the band's rate.

#pragma once

#include <vector>

namespace chirpgrid {

// Either side of the band's centre. The filter is 17 dB down here, which whitening makes good.
inline constexpr double kUsableHalfWidth = 0.43;
// Whitening then fades the band out over this much.
inline constexpr double kFadeWidth = 0.02;
// In samples of the band. The filter has one more tap than this times the decimation.
inline constexpr int kFilterFrames = 24;

// Once whitening has made the band even and faded its edges, every alias is 130 dB down.
std::vector<float> band_filter_taps(int decimation);

// Its gain in amplitude, at `points` even steps from -0.5 on.
std::vector<float> band_filter_gains(int points);

}  // namespace chirpgrid

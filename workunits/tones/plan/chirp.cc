#include "workunits/tones/plan/chirp.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "workunits/tones/plan/paths.h"

namespace chirpgrid::tones {

template <class Real>
std::vector<std::complex<Real>> chirp_phasors(int32_t length, int32_t chirp_bins,
                                              double offset_bins, bool tapered) {
  constexpr double kFade = 1.0 / 64;
  const double gain = 1 / std::sqrt(1 - 1.25 * kFade);
  std::vector<std::complex<Real>> phasors(length);
  for (int32_t i = 0; i < length; ++i) {
    const double time = 1.0 * i / length;
    const double turns = chirp_bins * (time - 0.5) * (time - 0.5) / 2 + offset_bins * time;
    const double faded = std::min(time, 1 - time) / kFade;
    const double taper = faded < 1 ? (1 - std::cos(std::numbers::pi * faded)) / 2 : 1;
    phasors[i] = std::polar(static_cast<Real>(tapered ? gain * taper : 1),
                            static_cast<Real>(-2 * std::numbers::pi * (turns - std::floor(turns))));
  }
  return phasors;
}

template std::vector<std::complex<float>> chirp_phasors(int32_t, int32_t, double, bool);
template std::vector<std::complex<double>> chirp_phasors(int32_t, int32_t, double, bool);

const std::vector<std::complex<float>>& tile_phasors() {
  static const std::vector<std::complex<float>> all = [] {
    std::vector<std::complex<float>> phasors;
    for (int32_t table = 0; table < 2 * kChirpsATrial; ++table) {
      const int32_t chirp_bins = (table / 2 - kChirpsATrial / 2) * kChirpStepBins;
      const auto one = chirp_phasors<float>(kTileBins, chirp_bins, 0.5 * (table % 2), true);
      phasors.insert(phasors.end(), one.begin(), one.end());
    }
    return phasors;
  }();
  return all;
}

size_t tile_phasors_for(int32_t chirp_bins) {
  return size_t{2} * (chirp_bins / kChirpStepBins + kChirpsATrial / 2) * kTileBins;
}

int32_t chirp_reach_bins(int32_t chirp_bins) {
  // Beyond this the taper leaves under a millionth of the power, even where it cuts a fast chirp.
  constexpr int32_t kTaperReachBins = 192;
  return std::abs(chirp_bins) / 2 + kTaperReachBins;
}

}  // namespace chirpgrid::tones

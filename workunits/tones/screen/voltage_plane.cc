#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "workunits/dsp/fft.h"
#include "workunits/dsp/wide_vectors.h"
#include "workunits/tones/plan/chirp.h"
#include "workunits/tones/screen/planes.h"

namespace chirpgrid::tones {
namespace {

using Complex = std::complex<float>;

int32_t tiles_a_row(const PlanePart& plane) {
  return (plane.width + kTilePoints - 1) / kTilePoints;
}

CHIRPGRID_WIDE_VECTORS void multiply(const Complex* values, const Complex* phasors,
                                     std::span<Complex> products) {
  for (size_t i = 0; i < products.size(); ++i) products[i] = values[i] * phasors[i];
}

CHIRPGRID_WIDE_VECTORS void add_powers(const Complex* whole, const Complex* half, float kept,
                                       float* __restrict points) {
  for (size_t bin = 0; bin < kTileStepBins; ++bin) {
    points[2 * bin] = kept * points[2 * bin] + std::norm(whole[bin]);
    points[2 * bin + 1] = kept * points[2 * bin + 1] + std::norm(half[bin]);
  }
}

void load_bins(std::string_view spectrum, int32_t first_bin, float scale, std::span<Complex> bins) {
  std::ranges::fill(bins, 0);
  const int64_t end = std::min<int64_t>(first_bin + std::ssize(bins), std::ssize(spectrum) / 2);
  for (int64_t bin = std::max(first_bin, 0); bin < end; ++bin) {
    bins[bin - first_bin] = scale * Complex(static_cast<int8_t>(spectrum[2 * bin]),
                                            static_cast<int8_t>(spectrum[2 * bin + 1]));
  }
}

}  // namespace

void cut_tiles(const Plan& plan, std::string_view samples, const Trial& trial,
               const PlanePart& plane, std::vector<Complex>& tiles) {
  const int32_t count = tiles_a_row(plane);
  const int32_t spare_bins = kTileGuardBins + chirp_reach_bins(trial.chirp_bins);
  const auto length = static_cast<int32_t>(std::bit_ceil(2U * spare_bins + count * kTileStepBins));
  const std::vector<Complex> phasors = chirp_phasors<float>(length, trial.chirp_bins, 0, false);
  const float scale = 1 / (std::sqrt(kVoltageNoise) * static_cast<float>(length) * kTileBins);
  std::vector<Complex> bins(length);
  std::vector<Complex> series(length);
  tiles.resize(size_t{1} * plan.rows() * plan.polarisations() * count * kTileBins);
  Complex* tile = tiles.data();
  for (int32_t spectrum = 0; spectrum < plan.rows() * plan.polarisations(); ++spectrum) {
    const int32_t origin = trial.shear.origin(spectrum / plan.polarisations());
    load_bins(samples.substr(size_t{2} * spectrum * plan.bins(), size_t{2} * plan.bins()),
              (plane.first_point + origin) / 2 - spare_bins, scale, bins);
    fourier_transform(bins, ExponentSign::kPositive, series);
    multiply(series.data(), phasors.data(), series);
    fourier_transform(series, ExponentSign::kNegative, bins);
    for (int32_t index = 0; index < count; ++index, tile += kTileBins) {
      // Transforms need aligned memory.
      std::copy_n(&bins[spare_bins - kTileGuardBins + index * kTileStepBins], kTileBins,
                  series.data());
      fourier_transform(std::span(series).first(kTileBins), ExponentSign::kPositive,
                        {tile, kTileBins});
    }
  }
}

void make_voltage_plane(const Plan& plan, std::span<const Complex> tiles, const Fan& fan,
                        PlanePart& plane) {
  const Complex* phasors =
      &tile_phasors()[tile_phasors_for(fan.chirp_bins - plan.trials()[fan.trial].chirp_bins)];
  alignas(64) std::array<Complex, kTileBins> series;
  alignas(64) std::array<std::array<Complex, kTileBins>, 2> bins;
  const Complex* tile = tiles.data();
  for (int32_t spectrum = 0; spectrum < plan.rows() * plan.polarisations(); ++spectrum) {
    float* points = plane.row(spectrum / plan.polarisations());
    for (int32_t index = 0; index < tiles_a_row(plane); ++index, tile += kTileBins) {
      for (const size_t half : {0, 1}) {
        multiply(tile, phasors + half * kTileBins, series);
        fourier_transform(series, ExponentSign::kNegative, bins[half]);
      }
      add_powers(&bins[0][kTileGuardBins], &bins[1][kTileGuardBins],
                 spectrum % plan.polarisations() == 0 ? 0 : 1,
                 points + size_t{1} * index * kTilePoints);
    }
  }
}

}  // namespace chirpgrid::tones

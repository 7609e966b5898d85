#include "gpu/seti/spectrum_means.h"

#include <algorithm>

#include "workunits/seti/plan/limits.h"

namespace chirpgrid {

std::vector<SpectrumMeans> find_spectrum_means(const Plan& plan,
                                               std::span<const std::complex<float>> samples) {
  std::vector<float> energies(samples.size() / kMinFftLength);
  for (size_t run = 0; run < energies.size(); ++run) {
    for (size_t i = 0; i < kMinFftLength; ++i) {
      energies[run] += std::norm(samples[run * kMinFftLength + i]);
    }
  }

  std::vector<SpectrumMeans> all;
  for (const LengthPlan& length : plan.lengths) {
    while (energies.size() > length.spectra) {
      const size_t half = energies.size() / 2;
      for (size_t i = 0; i < half; ++i) energies[i] = energies[2 * i] + energies[2 * i + 1];
      energies.resize(half);
    }
    SpectrumMeans& means =
        all.emplace_back(SpectrumMeans{energies, std::ranges::max(energies), {}});
    for (uint32_t chunk = 0; chunk < length.chunks.count; ++chunk) {
      means.largest_by_chunk.push_back(std::ranges::max(
          std::span(energies).subspan(length.chunks.start(chunk), length.chunks.length)));
    }
  }
  return all;
}

}  // namespace chirpgrid

#include "workunits/dsp/clean/screen.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "workunits/dsp/clean/humps.h"
#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

constexpr float kScreenCellRatio = 20;  // Noise passes it in one large unit of 50.
constexpr double kScreenSigmas = 5.5;
constexpr int64_t kScreenBlock = 16;
constexpr float kScreenClickRatio = 18;

// How many independent values each sample of this noise is worth.
double independent_share(const NoiseMap& noise) {
  const double sum = std::reduce(noise.floor.begin(), noise.floor.end(), 0.0);
  double squares = 0;
  for (const double power : noise.floor) squares += power * power;
  return sum * sum / (squares * static_cast<double>(noise.floor.size()));
}

// Whether the power of any block, short or long, is more or less than noise would give.
bool has_uneven_power(const Band& band, double independent) {
  std::vector<float> energies(band.size() / kScreenBlock);
  std::vector<float> recorded(energies.size(), kScreenBlock);
  for (size_t block = 0; block < energies.size(); ++block) {
    std::array<float, 4> sums{};
    const Sample* samples = &band.samples[block * kScreenBlock];
    for (int64_t i = 0; i < kScreenBlock; ++i) sums[i % 4] += std::norm(samples[i]);
    energies[block] = sums[0] + sums[1] + sums[2] + sums[3];
    if (band.gaps.empty() && band.masked_shares.empty()) continue;
    recorded[block] *= static_cast<float>(
        band.recorded_share({static_cast<int64_t>(block) * kScreenBlock, kScreenBlock}));
  }
  const double power = std::reduce(energies.begin(), energies.end(), 0.0) /
                       std::reduce(recorded.begin(), recorded.end(), 0.0);
  const auto click = static_cast<float>(kScreenClickRatio * power);
  int clicks = 0;
  for (const Sample sample : band.samples) clicks += static_cast<int>(std::norm(sample) > click);
  if (clicks > 0) return true;
  for (double block = kScreenBlock; energies.size() > 1; block *= 2) {
    const double most = power * limit_of_mean(block * independent, kScreenSigmas);
    const double least = power * limit_of_mean(block * independent, -kScreenSigmas);
    for (size_t i = 0; i < energies.size(); ++i) {
      if (recorded[i] < 0.7 * block) continue;
      if (energies[i] > most * recorded[i] || energies[i] < least * recorded[i]) return true;
    }
    for (std::vector<float>* values : {&energies, &recorded}) {
      for (size_t i = 0; i < values->size() / 2; ++i)
        (*values)[i] = (*values)[2 * i] + (*values)[2 * i + 1];
      values->resize(values->size() / 2);
    }
  }
  return false;
}

}  // namespace

double least_strong_cn0_hz(const Band& band) { return std::min(10.0, band.rate_hz / 50); }

int64_t screening_length(const Band& band) {
  const double wanted = std::min(std::max(0.15 * band.rate_hz, 256.0), band.size() / 16.0);
  return std::bit_floor(static_cast<uint32_t>(std::max(wanted, 32.0)));
}

bool may_hold_tracks(const Band& band, const Spectrogram& spectrogram) {
  // Half of a line's power may lie in each of two bins.
  const double line =
      0.5 * kHannEfficiency * band.per_sample(least_strong_cn0_hz(band)) * spectrogram.length();
  const double limit = std::max(
      limit_of_mean(std::max(0.9 * spectrogram.recorded_frames(), 1.0), kScreenSigmas), 1 + line);
  if (std::ranges::max(spectrogram.mean_ratios()) > limit) return true;
  for (int64_t frame = 0; frame < spectrogram.frames(); ++frame) {
    const float high = kScreenCellRatio * std::max(spectrogram.noise().levels[frame], 1.0F);
    if (spectrogram.highest_ratio(frame) > high) return true;
  }
  return false;
}

bool is_uneven(const Band& band, const Spectrogram& spectrogram) {
  return has_uneven_power(band, independent_share(spectrogram.noise())) ||
         std::ranges::max(hump_heights(band, spectrogram, kSureHumps)) > 1;
}

}  // namespace chirpgrid::clean

#include "workunits/dsp/clean/peaks.h"

#include <array>
#include <numbers>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

// Noise gives one such in a spectrogram of the largest unit, about one time in ten.
constexpr float kLeastPeakRatio = 17;
// A peak must also stand out from the bins beside it, or it is part of something wide, which a
// shorter spectrum shows better.
constexpr float kLeastProminence = 10;
constexpr int64_t kLobeBins = 3;
constexpr int64_t kFlankBins = 12;

bool is_prominent(std::span<const float> ratios, int64_t bin) {
  const int64_t wrap = std::ssize(ratios) - 1;
  std::array<float, kFlankBins> flank{};
  const auto bins = std::span(flank).first(std::min(kFlankBins, std::ssize(ratios) / 4));
  for (const int64_t side : {-1, 1}) {
    for (int64_t i = 0; i < std::ssize(bins); ++i) {
      bins[i] = ratios[(bin + side * (kLobeBins + i)) & wrap];
    }
    if (ratios[bin] < kLeastProminence * median_of(bins)) return false;
  }
  return true;
}

}  // namespace

std::vector<Peak> find_peaks(const Spectrogram& spectrogram) {
  const int64_t length = spectrogram.length();
  const NoiseMap& map = spectrogram.noise();
  const auto understatement = [&](int64_t bin) {
    return static_cast<float>(map.track_floor_at(spectrogram.frequency_of(bin)) / map.floor[bin]);
  };
  std::vector<float> highest(length, kLeastPeakRatio);
  std::vector<int64_t> frames(length, -1);
  for (int64_t frame = 0; frame < spectrogram.frames(); ++frame) {
    const std::span<const float> ratios = spectrogram.ratios(frame);
    const float level = std::max(spectrogram.noise().levels[frame], 1.0F);
    if (spectrogram.highest_ratio(frame) <= kLeastPeakRatio * level) continue;
    for (int64_t bin = 0; bin < length; ++bin) {
      if (ratios[bin] > highest[bin] * level && ratios[bin] >= ratios[(bin + 1) & (length - 1)] &&
          ratios[bin] > ratios[(bin - 1) & (length - 1)] &&
          ratios[bin] > kLeastPeakRatio * understatement(bin) * level &&
          is_prominent(ratios, bin)) {
        highest[bin] = ratios[bin] / level;
        frames[bin] = frame;
      }
    }
  }
  std::vector<Peak> peaks;
  std::shared_ptr<const NoiseMap> noise;
  for (int64_t bin = 0; bin < length; ++bin) {
    if (frames[bin] < 0) continue;
    if (!noise) noise = std::make_shared<NoiseMap>(map);
    peaks.push_back({length, spectrogram.start_of(frames[bin]), spectrogram.frequency_of(bin),
                     highest[bin] / understatement(bin), noise});
  }
  return peaks;
}

}  // namespace chirpgrid::clean

#include "workunits/dsp/clean/tracks/blips.h"

#include <numeric>
#include <optional>
#include <utility>

namespace chirpgrid::clean {
namespace {

constexpr float kLeastBlipRatio = 9;
constexpr int64_t kMostBlipFrames = 7;  // With over a quarter of its highest power.
constexpr double kLeastSeedRatio = 22;  // Noise does not reach it.
constexpr int kMostSeeds = 48;
constexpr double kChainBins = 0.75;  // From one blip to the next.
constexpr double kChainRange = 3.5;  // Of powers, under the highest.

std::optional<Blip> blip_at(const Spectrogram& spectrogram, int64_t frame, int64_t bin) {
  const auto ratio = [&](int64_t frames, int64_t bins) -> double {
    if (frame + frames < 0 || frame + frames >= spectrogram.frames()) return 0;
    return spectrogram.ratios(frame + frames)[(bin + bins) & (spectrogram.length() - 1)];
  };
  const double peak = ratio(0, 0);
  double sum = peak;
  double moment = 0;
  int64_t frames = 1;
  for (const int64_t side : {-1, 1}) {
    if (std::max(ratio(0, side), ratio(0, 2 * side)) > peak) return std::nullopt;
    for (int64_t offset = side;; offset += side) {
      const double own = ratio(offset, 0);
      sum += own;
      moment += own * static_cast<double>(offset);
      if (own < peak / 4) break;
      if (own > peak || ++frames > kMostBlipFrames) return std::nullopt;
    }
  }
  const auto length = static_cast<double>(spectrogram.length());
  const double bins = (ratio(0, 1) - ratio(0, -1)) / (ratio(0, 1) + peak + ratio(0, -1));
  return Blip{static_cast<double>(spectrogram.start_of(frame)) + (1 + moment / sum) * length / 2,
              spectrogram.frequency_of(bin) + bins / length, peak};
}

// In order of time.
std::vector<Blip> all_blips(const Spectrogram& spectrogram) {
  std::vector<Blip> blips;
  for (int64_t frame = 0; frame < spectrogram.frames(); ++frame) {
    const std::span<const float> ratios = spectrogram.ratios(frame);
    const float least = kLeastBlipRatio * std::max(spectrogram.noise().levels[frame], 1.0F);
    if (spectrogram.highest_ratio(frame) < least) continue;
    for (int64_t bin = 0; bin < spectrogram.length(); ++bin) {
      if (ratios[bin] < least) continue;
      if (const std::optional<Blip> blip = blip_at(spectrogram, frame, bin)) blips.push_back(*blip);
    }
  }
  std::ranges::sort(blips, {}, &Blip::time);
  return blips;
}

// Takes the chain's blips out, by zeroing their ratios.
std::vector<Blip> take_chain(std::span<Blip> blips, int64_t seed, double length) {
  std::vector<Blip> chain{blips[seed]};
  const double least = std::exchange(blips[seed].ratio, 0) / kChainRange;
  for (const int64_t step : {-1, 1}) {
    double frequency = blips[seed].frequency;
    for (int64_t i = seed + step; i >= 0 && i < std::ssize(blips); i += step) {
      const double miss = wrapped_frequency(blips[i].frequency - frequency);
      if (blips[i].ratio < least || std::abs(miss) * length > kChainBins) continue;
      if (std::abs(blips[i].time - chain.back().time) > length) {
        chain.push_back({blips[i].time, frequency + miss, blips[i].ratio});
        frequency += miss / 2;
      }
      blips[i].ratio = 0;
    }
    if (step < 0) std::ranges::reverse(chain);
  }
  return chain;
}

}  // namespace

std::vector<std::vector<Blip>> find_blip_chains(const Spectrogram& spectrogram) {
  std::vector<Blip> blips = all_blips(spectrogram);
  std::vector<std::vector<Blip>> chains;
  for (int seeds = 0; seeds < kMostSeeds && !blips.empty(); ++seeds) {
    const auto seed = std::ranges::max_element(blips, {}, &Blip::ratio);
    if (seed->ratio < kLeastSeedRatio) break;
    std::vector<Blip> chain =
        take_chain(blips, seed - blips.begin(), static_cast<double>(spectrogram.length()));
    if (chain.size() >= 3) chains.push_back(std::move(chain));
  }
  return chains;
}

}  // namespace chirpgrid::clean

#include "workunits/split/quantise.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "workunits/split/kernels.h"

namespace chirpgrid {
namespace {

constexpr float kFullScale = 126;  // Leaves room for the dither.
// The gains at which each part of the noise has a deviation of 16 steps, and of 1. At the second,
// rounding costs 0.35 dB.
constexpr float kAmpleGain = 16 * std::numbers::sqrt2_v<float>;
constexpr float kLeastGain = std::numbers::sqrt2_v<float>;
// Of the whole unit. A carrier that is on for a sixth of the time is not clipped.
constexpr float kLeastCrestFactor = 2.5F;

}  // namespace

std::string quantise_unit(std::span<std::complex<float>> samples, uint32_t seed) {
  const std::span<float> parts = split::parts_of(samples);
  const split::PowerSummary power = split::summarise_power(parts);
  const float rms = std::sqrt(power.total / static_cast<float>(samples.size()));
  // Everything fits if it can. But a short burst is clipped before it may drown the whole unit's
  // noise in rounding.
  const float unclipped_gain = kFullScale / power.largest_part;
  const float gain = std::clamp(
      unclipped_gain, std::min(kLeastGain, kFullScale / (kLeastCrestFactor * rms)), kAmpleGain);
  if (gain > unclipped_gain) {
    // Clipping the magnitude keeps the phase, so that a tone gains no harmonics.
    const float limit = kFullScale / gain;
    for (std::complex<float>& sample : samples) {
      if (std::norm(sample) > limit * limit) sample *= limit / std::abs(sample);
    }
  }
  // Where the noise is too weak to do it, dither keeps a carrier's rounding from making spurs.
  const float dither = gain < kLeastGain / 2 ? 1 : 0;
  // The signs conjugate, as units must, and shift by half the rate.
  std::string data(parts.size(), '\0');
  split::round_to_bytes(parts, {gain, -gain, -gain, gain}, dither, seed,
                        reinterpret_cast<int8_t*>(data.data()));
  return data;
}

}  // namespace chirpgrid

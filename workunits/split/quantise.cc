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

// The signs conjugate, as units must, and shift by half the rate.
std::array<float, 4> signed_gains(float gain) { return {gain, -gain, -gain, gain}; }

// Clipping the magnitude keeps the phase, so that a tone gains no harmonics.
void clip(std::span<std::complex<float>> samples, float limit) {
  for (std::complex<float>& sample : samples) {
    if (std::norm(sample) > limit * limit) sample *= limit / std::abs(sample);
  }
}

}  // namespace

std::string quantise_unit(const WhitenedUnit& unit, uint32_t seed) {
  std::string data(2 * unit.size(), '\0');
  auto* bytes = reinterpret_cast<int8_t*>(data.data());
  // Most units fit at the ample gain, and so are made only once.
  split::PowerSummary power;
  unit.generate([&](int64_t first, std::span<std::complex<float>> run) {
    const split::PowerSummary own = split::summarise_power(split::parts_of(run));
    power = {power.total + own.total, std::max(power.largest_part, own.largest_part)};
    split::round_to_bytes(split::parts_of(run), {signed_gains(kAmpleGain)}, 0, bytes + 2 * first);
  });
  const float unclipped_gain = kFullScale / power.largest_part;
  if (unclipped_gain >= kAmpleGain) return data;

  // Everything fits if it can. But a short burst is clipped before it may drown the whole unit's
  // noise in rounding.
  const float rms = std::sqrt(power.total / static_cast<float>(unit.size()));
  const float gain =
      std::max(unclipped_gain, std::min(kLeastGain, kFullScale / (kLeastCrestFactor * rms)));
  // Where the noise is too weak to do it, dither keeps a carrier's rounding from making spurs.
  const split::Rounding rounding{signed_gains(gain), gain < kLeastGain / 2 ? 1.0F : 0, seed};
  unit.generate([&](int64_t first, std::span<std::complex<float>> run) {
    if (gain > unclipped_gain) clip(run, kFullScale / gain);
    split::round_to_bytes(split::parts_of(run), rounding, 2 * first, bytes + 2 * first);
  });
  return data;
}

}  // namespace chirpgrid

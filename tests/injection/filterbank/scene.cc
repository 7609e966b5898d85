#include "tests/injection/filterbank/scene.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace chirpgrid {
namespace {

constexpr int64_t kBlockChannels = 1024;  // Each block of each spectrum has a seed of its own.
constexpr double kFaintestSkirt = 1e-4;   // As a share of the noise.
constexpr double kPi = std::numbers::pi;

double sinc_squared(double x) { return x == 0 ? 1 : std::pow(std::sin(kPi * x) / (kPi * x), 2); }

// The share of a tone's power that a channel gets, while the tone moves from one offset to another.
double share_of_sweep(double from, double to) {
  const auto [low, high] = std::minmax(from, to);
  const double sweep = high - low;
  constexpr double kNear = 12;
  if (sweep > 4 && (low > kNear || high < -kNear)) return 1 / (2 * kPi * kPi * low * high);
  // What lies beyond kNear is a smooth tail.
  const double first = sweep > 4 ? std::max(low, -2 * kNear) : low;
  const double last = sweep > 4 ? std::min(high, 2 * kNear) : high;
  const int steps = 1 + static_cast<int>(6 * (last - first));
  double sum = 0;
  for (int i = 0; i < steps; ++i) sum += sinc_squared(std::lerp(first, last, (i + 0.5) / steps));
  if (sweep <= 4) return sum / steps;
  const double tails =
      (last < high ? 1 / last - 1 / high : 0) + (low < first ? 1 / low - 1 / first : 0);
  return (sum / steps * (last - first) + tails / (2 * kPi * kPi)) / sweep;
}

struct SignalPowers {
  std::vector<double> of_tones;
  std::vector<double> of_noise;
};

SignalPowers signal_powers(const SpectraScene& scene, int64_t spectrum, SampleRange channels) {
  SignalPowers powers{std::vector<double>(channels.count), std::vector<double>(channels.count)};
  for (const SceneTone& tone : scene.tones) {
    if (tone.is_on && !tone.is_on(spectrum)) continue;
    const double start_s = static_cast<double>(spectrum) * scene.shape.spectrum_s;
    const double from = scene.channel_at(tone, start_s);
    const double to = scene.channel_at(tone, start_s + scene.shape.spectrum_s);
    const double power = tone.cn0_hz / scene.shape.channel_hz;
    const double width = tone.width_channels;
    const double reach = width > 0 ? 7 * width : 2 + std::sqrt(power / kFaintestSkirt) / kPi;
    const auto first = std::max(static_cast<int64_t>(std::min(from, to) - reach), channels.first);
    const auto end = std::min(static_cast<int64_t>(std::max(from, to) + reach) + 1, channels.end());
    for (int64_t channel = first; channel < end; ++channel) {
      const auto at = static_cast<double>(channel);
      if (width > 0) {
        powers.of_noise[channel - channels.first] +=
            power * std::exp(-std::pow((at - (from + to) / 2) / width, 2) / 2) /
            (width * std::sqrt(2 * kPi));
      } else {
        powers.of_tones[channel - channels.first] += power * share_of_sweep(from - at, to - at);
      }
    }
  }
  return powers;
}

}  // namespace

SpectraShape green_bank_shape(int64_t channels, int64_t spectra) {
  return {channels,
          spectra,
          1400e6,
          kGreenBankChannelHz,
          kGreenBankDegreesOfFreedom / 4 / kGreenBankChannelHz,
          true,
          std::nullopt};
}

void SpectraScene::read(SampleRange spectra, SampleRange channels, std::span<float> powers) const {
  const int64_t first = channels.first / kBlockChannels * kBlockChannels;
  auto out = powers.begin();
  for (int64_t spectrum = spectra.first; spectrum < spectra.end(); ++spectrum) {
    const SignalPowers signals = signal_powers(*this, spectrum, {first, channels.end() - first});
    for (int64_t block = first; block < channels.end(); block += kBlockChannels) {
      std::mt19937_64 random((seed << 50) ^ (spectrum << 26) ^ (block / kBlockChannels));
      // A tone adds to the amplitude in one of the degrees of freedom.
      std::gamma_distribution<> all(degrees_of_freedom / 2, 2);
      std::gamma_distribution<> others((degrees_of_freedom - 1) / 2, 2);
      std::normal_distribution<> one;
      for (int64_t channel = block; channel < std::min(block + kBlockChannels, channels.end());
           ++channel) {
        const double level = 1 + signals.of_noise[channel - first];
        const double tone = signals.of_tones[channel - first] / level;
        double power =
            tone > 0 ? std::pow(one(random) + std::sqrt(tone * degrees_of_freedom), 2) : 0;
        power = (power + (tone > 0 ? others : all)(random)) * level / degrees_of_freedom;
        if (channel < channels.first) continue;
        for (const auto& stage : stages) power = stage(spectrum, channel, power);
        *out++ = static_cast<float>(power);
      }
    }
  }
}

double SpectraScene::channel_at(const SceneTone& tone, double time_s) const {
  const double after_s = time_s - duration_s() / 2;
  return tone.channel +
         after_s * (tone.drift_hz_per_s + after_s * tone.bend_hz_per_s2 / 2) / shape.channel_hz;
}

double SpectraScene::cn0_hz_for(double sigmas) const {
  return sigmas * shape.channel_hz /
         std::sqrt(degrees_of_freedom / 2 * static_cast<double>(shape.spectra));
}

void SpectraScene::add_coarse_channels(int64_t fine_channels, double ripple) {
  const int64_t spike = fine_channels / 2 - (shape.stored_falling ? 1 : 0);
  stages.emplace_back([=](int64_t, int64_t channel, double power) {
    const int64_t fine = channel % fine_channels;
    const double place = (static_cast<double>(fine) + 0.5) / static_cast<double>(fine_channels);
    const double edge = std::min(std::min(place, 1 - place) * 8, 1.0);
    const double roll_off = edge < 1 ? 0.75 - 0.25 * std::cos(kPi * edge) : 1;
    const double turns = static_cast<double>(channel) / static_cast<double>(fine_channels);
    const double wave = ripple > 0 ? 1 + ripple * std::sin(2 * kPi * 3.1 * turns) : 1;
    return 1e10 * roll_off * wave * (power + (fine == spike ? 500 : 0));
  });
}

}  // namespace chirpgrid

#include "workunits/dsp/clean/impulses.h"

#include <array>
#include <numeric>

#include "workunits/dsp/clean/spectrogram.h"
#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/fft.h"

namespace chirpgrid::clean {
namespace {

constexpr int64_t kImpulseBlock = 4;
constexpr int64_t kFlatnessLength = 32;
// A spectrum's median over its mean. Noise has 0.69, and a keyed carrier's edge about 0.02.
constexpr float kLeastFlatness = 0.1F;
// Over the power that 85% of the blocks stay under.
constexpr float kLoudness = 8;

// Of two samples together, over the noise. Noise passes it in one unit of 20.
constexpr float kLeastClickEnergy = 22;
constexpr int64_t kClickSurroundings = 8;

constexpr int64_t kCrackleSamples = 65536;
constexpr size_t kLeastOverAStep = 64;
constexpr size_t kCrackleStep = 7;
constexpr float kLeastCrackle = 1.15F;

bool is_flat_around(const Band& band, int64_t middle) {
  static const std::vector<float> window = hann_window(kFlatnessLength);
  alignas(16) std::array<Sample, kFlatnessLength> windowed{};
  alignas(16) std::array<Sample, kFlatnessLength> spectrum{};
  for (int64_t i = 0; i < kFlatnessLength; ++i) {
    const int64_t place = middle - kFlatnessLength / 2 + i;
    if (place >= 0 && place < band.size()) windowed[i] = band.samples[place] * window[i];
  }
  fourier_transform(windowed, ExponentSign::kNegative, spectrum);
  std::array<float, kFlatnessLength> powers{};
  std::ranges::transform(spectrum, powers.begin(), [](Sample bin) { return std::norm(bin); });
  const float mean = std::reduce(powers.begin(), powers.end()) / kFlatnessLength;
  return median_of(powers) > kLeastFlatness * mean;
}

}  // namespace

float quantile_of_power(const Band& band, int64_t block, double share) {
  std::vector<float> powers;
  for (int64_t first = 0; first + block <= band.size();
       first += block * (1 + band.size() / 32768)) {
    float power = 0;
    for (int64_t i = 0; i < block; ++i) power += std::norm(band.samples[first + i]);
    if (power > 0) powers.push_back(power);
  }
  return powers.empty() ? 0 : quantile_of(powers, share);
}

SampleRanges find_loud_impulses(const Band& band) {
  const float limit = kLoudness * quantile_of_power(band, kImpulseBlock, 0.85);
  const int64_t blocks = band.size() / kImpulseBlock;
  const auto is_loud = [&](int64_t block) {
    const Sample* samples = &band.samples[block * kImpulseBlock];
    float power = 0;
    for (int64_t i = 0; i < kImpulseBlock; ++i) power += std::norm(samples[i]);
    return power > limit;
  };
  SampleRanges found = band.gaps;
  for (int64_t first = 0; first < blocks; ++first) {
    if (!is_loud(first)) continue;
    // Noise dips now and then, and the filter bank's ringing is loud only at the band's edges. So a
    // run of loud blocks is judged as a whole.
    int64_t end = first;
    int64_t flat = 0;
    for (; end < blocks && (is_loud(end) || (end + 1 < blocks && is_loud(end + 1))); ++end) {
      flat += static_cast<int64_t>(is_flat_around(band, end * kImpulseBlock + kImpulseBlock / 2));
    }
    if (2 * flat >= end - first) {
      const int64_t start = std::max<int64_t>(first - 1, 0) * kImpulseBlock;
      found.push_back({start, std::min((end + 1) * kImpulseBlock, band.size()) - start});
    }
    first = end;
  }
  return joined_ranges(std::move(found));
}

SampleRanges blank_clicks(Band& band) {
  constexpr int64_t kLevelBlock = 32;
  const float noise = quantile_of_power(band, kLevelBlock, 0.5) / kLevelBlock;
  const auto energy = [&](int64_t first, int64_t count) {
    float sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += std::norm(band.samples[first + i]);
    return sum;
  };
  SampleRanges clicks;
  for (int64_t i = kClickSurroundings + 1; i + kClickSurroundings + 3 < band.size(); ++i) {
    const float own = energy(i, 2);
    if (own <= kLeastClickEnergy * noise || own < energy(i + 1, 2)) continue;
    const float around =
        energy(i - 1 - kClickSurroundings, kClickSurroundings) + energy(i + 3, kClickSurroundings);
    // Otherwise it is part of something longer, or the noise is too narrow to judge by.
    if (around > 2.5F * 2 * kClickSurroundings * noise || own < energy(i - 1, 4) * 0.7F) continue;
    std::fill_n(band.samples.begin() + i - 1, 4, 0);
    append_range(clicks, {i - 1, 4});
  }
  return clicks;
}

// Step k is the power that one sample in 2^k exceeds. Plain noise has k times its median there.
bool soften_crackle(Band& band) {
  std::vector<float> powers;
  for (int64_t i = 0; i < band.size(); i += 1 + band.size() / kCrackleSamples) {
    if (const float power = std::norm(band.samples[i]); power > 0) powers.push_back(power);
  }
  std::vector<float> steps{0};
  for (std::span upper(powers); upper.size() >= kLeastOverAStep;
       upper = upper.subspan(upper.size() / 2)) {
    steps.push_back(quantile_of(upper, 0.5));
  }
  if (steps.size() <= kCrackleStep || steps[kCrackleStep] < kLeastCrackle * kCrackleStep * steps[1])
    return false;
  for (Sample& sample : band.samples) {
    const float power = std::norm(sample);
    if (power <= steps[1]) continue;
    const auto above = std::lower_bound(steps.begin() + 1, steps.end() - 1, power);
    const float step = static_cast<float>(above - steps.begin()) -
                       (*above - power) / std::max(*above - above[-1], steps[1]);
    sample *= std::sqrt(std::min(step * steps[1] / power, 1.0F));
  }
  return true;
}

}  // namespace chirpgrid::clean

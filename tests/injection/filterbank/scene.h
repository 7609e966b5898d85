// A made-up filterbank, whose powers are worked out as they are read.

#pragma once

#include <functional>
#include <vector>

#include "workunits/recordings/spectra.h"

namespace chirpgrid {

// Green Bank's finest product.
inline constexpr int64_t kGreenBankFineChannels = 1 << 20;
inline constexpr double kGreenBankChannelHz = 187.5e6 / 64 / kGreenBankFineChannels;
inline constexpr double kGreenBankDegreesOfFreedom = 204;
SpectraShape green_bank_shape(int64_t channels, int64_t spectra = 16);

// It passes through plain FFTs, so it is smeared and has skirts.
struct SceneTone {
  double channel = 0;  // At the middle time.
  double drift_hz_per_s = 0;
  double cn0_hz = 0;
  double bend_hz_per_s2 = 0;
  double width_channels = 0;  // With one, it is noise with a Gaussian spectrum of that deviation.
  std::function<bool(int64_t spectrum)> is_on{};  // Without it, always.
};

struct SpectraScene : SpectraSource {
  explicit SpectraScene(const SpectraShape& spectra_shape) : shape(spectra_shape) {}

  void read(SampleRange spectra, SampleRange channels, std::span<float> powers) const override;

  [[nodiscard]] double duration_s() const {
    return static_cast<double>(shape.spectra) * shape.spectrum_s;
  }
  [[nodiscard]] double channel_at(const SceneTone& tone, double time_s) const;
  [[nodiscard]] double frequency_at(const SceneTone& tone, double time_s) const {
    return shape.lowest_hz + channel_at(tone, time_s) * shape.channel_hz;
  }
  // The tone that would have so many standard deviations if it stayed in one channel throughout.
  [[nodiscard]] double cn0_hz_for(double sigmas) const;

  // Each coarse channel falls to half at its edges, and has a spike in its middle. The whole band
  // has a ripple of that share.
  void add_coarse_channels(int64_t fine_channels, double ripple);

  SpectraShape shape;
  uint64_t seed = 1;
  double degrees_of_freedom = kGreenBankDegreesOfFreedom;
  std::vector<SceneTone> tones;
  // In turn, each gives what the receiver makes of a power. The noise starts with a mean of 1.
  std::vector<std::function<double(int64_t spectrum, int64_t channel, double power)>> stages;
};

}  // namespace chirpgrid

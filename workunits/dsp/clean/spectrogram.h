// A band's power by time and frequency, beside the noise that is expected there.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workunits/dsp/clean/band.h"

namespace chirpgrid::clean {

// A tone keeps this share of its ratio to the noise under a Hann window.
inline constexpr double kHannEfficiency = 2.0 / 3;

std::vector<float> hann_window(int64_t length);

// The noise as a spectrum times a level that changes with time. Powers are densities: white noise
// of power 1 has 1 at every frequency.
struct NoiseMap {
  int64_t hop = 0;            // Frame i starts at sample i * hop, and is two hops long.
  std::vector<float> floor;   // In the order of an FFT's bins.
  std::vector<float> levels;  // By frame. It is 1 wherever noise could explain the difference.
  // Measured over so many bins that the notch and the remains of a subtracted carrier do not show.
  std::vector<float> broad_floor;
  float leakage = 0;  // Where the floor is lower, a measurement of a track has this much noise.

  [[nodiscard]] double floor_at(double frequency) const;
  [[nodiscard]] double mean_floor() const;
  [[nodiscard]] double broad_floor_at(double frequency) const;
  [[nodiscard]] double track_floor_at(double frequency) const {
    return std::max<double>({floor_at(frequency), broad_floor_at(frequency), leakage});
  }
  // The mean from one time to the other.
  [[nodiscard]] double level_during(double first, double end) const;
  // A higher level than any pumping gain gives may be the splatter of a carrier that is yet to be
  // fitted there, and must not keep it from being fitted.
  [[nodiscard]] double track_level_during(double first, double end) const {
    return std::min(level_during(first, end), 30.0);
  }
};

class Spectrogram {
 public:
  enum class Impulses : uint8_t { kKeep, kLeaveOut };

  // Takes Hann-windowed spectra that overlap by half. The last one ends with the band, which must
  // be at least that long.
  void measure(const Band& band, int64_t length, Impulses impulses);

  [[nodiscard]] int64_t length() const { return length_; }
  [[nodiscard]] int64_t frames() const { return std::ssize(noise_.levels); }
  [[nodiscard]] int64_t start_of(int64_t frame) const {
    return std::min(frame * noise_.hop, last_start_);
  }
  [[nodiscard]] double frequency_of(int64_t bin) const {
    return static_cast<double>(bin < length_ / 2 ? bin : bin - length_) /
           static_cast<double>(length_);
  }
  // Powers over the floor, in the order of an FFT's bins. The frame's level is still in them.
  [[nodiscard]] std::span<const float> ratios(int64_t frame) const {
    return std::span(ratios_).subspan(frame * length_, length_);
  }
  [[nodiscard]] float highest_ratio(int64_t frame) const { return highest_ratios_[frame]; }
  [[nodiscard]] const NoiseMap& noise() const { return noise_; }
  // Each bin's mean ratio over all frames, with their levels taken out.
  [[nodiscard]] const std::vector<float>& mean_ratios() const { return mean_ratios_; }
  [[nodiscard]] std::vector<float> mean_powers() const { return mean_powers(0, frames()); }
  // What these frames add to them.
  [[nodiscard]] std::vector<float> mean_powers(int64_t first, int64_t end) const;
  // How many independent powers those are the means of.
  [[nodiscard]] double recorded_frames() const { return recorded_frames_; }

  // The ratio that the frame has across the usable band, however uncertain.
  [[nodiscard]] float median_level(int64_t frame) const;
  // A quick test, which is false only if that ratio is less.
  [[nodiscard]] bool may_reach_level(int64_t frame, double level) const;
  // How many independent powers a mean as good as that would take.
  [[nodiscard]] double median_level_powers() const;

 private:
  void transform(const Band& band, Impulses impulses);
  void guess_floor(const Band& band);
  void choose_probe_bins(const Band& band);
  void refine_floor(const Band& band);
  // Multiplies each bin by its scale, finds the frames' levels, and adds up each bin's ratios to
  // those, cut at `clip`.
  void rescale(std::span<const float> scales, float clip, std::span<float> sums);
  [[nodiscard]] std::vector<float> ratio_sums(int64_t first, int64_t end) const;
  void set_floor(const Band& band, std::span<const float> by_block);

  int64_t length_ = 0;
  int64_t last_start_ = 0;
  int64_t block_bins_ = 1;  // The floor is measured in blocks of so many bins.
  float least_level_ = 1;   // Or a frame's noise would count for less than the least.
  std::vector<float> ratios_;
  std::vector<float> recorded_shares_;
  std::vector<int32_t> probe_bins_;       // Spread over the usable band.
  std::vector<float> least_high_ratios_;  // Half of noise is over it. Infinite where no probe is.
  std::vector<float> highest_ratios_;
  bool probes_are_neighbours_ = false;
  std::vector<float> mean_ratios_;
  double recorded_frames_ = 0;
  NoiseMap noise_;
};

}  // namespace chirpgrid::clean

// A gain for each cell of a spectrogram, and its application to the samples.

#pragma once

#include <random>
#include <vector>

#include "workunits/dsp/clean/blind_map.h"
#include "workunits/dsp/clean/spectrogram.h"

namespace chirpgrid::clean {

// Its bins count from -0.5 of the rate on.
class Mask {
 public:
  // The spectrogram must outlive this.
  explicit Mask(const Spectrogram& spectrogram)
      : spectrogram_(spectrogram), gains_(spectrogram.frames()) {}

  // The cell gets made-up noise in place of what it has.
  void replace(int64_t frame, int64_t bin) { scale(frame, bin, 0); }
  // Of several gains for one cell, the lowest holds.
  void scale(int64_t frame, int64_t bin, float gain) {
    std::vector<float>& gains = gains_[frame];
    if (gains.empty()) gains.assign(spectrogram_.length(), 1);
    gains[bin] = std::min(gains[bin], gain);
  }
  [[nodiscard]] bool is_replaced(int64_t frame, int64_t bin) const {
    return !gains_[frame].empty() && gains_[frame][bin] == 0;
  }

  [[nodiscard]] Box box_of(int64_t frame, int64_t bin) const;

  // The band must be the one that the spectrogram was measured from. Says if it changed.
  bool apply(Band& band, const NoiseMap& noise, BlindMap& blind, std::mt19937_64& random) const;

 private:
  [[nodiscard]] int64_t start_of(int64_t frame) const;  // Also of those beyond the band's ends.
  // For each sample of the frame, summed over all frames that hold it.
  [[nodiscard]] std::vector<float> window_squares(int64_t frame,
                                                  std::span<const float> window) const;

  const Spectrogram& spectrogram_;
  std::vector<std::vector<float>> gains_;  // By frame. Most are empty, which stands for 1.
};

}  // namespace chirpgrid::clean

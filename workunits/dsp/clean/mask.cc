#include "workunits/dsp/clean/mask.h"

#include <cmath>

#include "workunits/dsp/fft.h"

namespace chirpgrid::clean {

Box Mask::box_of(int64_t frame, int64_t bin) const {
  const auto length = static_cast<double>(spectrogram_.length());
  const auto start = static_cast<double>(spectrogram_.start_of(frame));
  const double low = (static_cast<double>(bin) - 0.5) / length - 0.5;
  return {start + length / 4, start + length * 3 / 4, low, low + 1 / length};
}

int64_t Mask::start_of(int64_t frame) const {
  const int64_t nearest = std::clamp<int64_t>(frame, 0, spectrogram_.frames() - 1);
  return spectrogram_.start_of(nearest) + (frame - nearest) * spectrogram_.length() / 2;
}

// The last frame ends with the band, so there a sample may lie in frames that are two apart.
std::vector<float> Mask::window_squares(int64_t frame, std::span<const float> window) const {
  const int64_t length = std::ssize(window);
  std::vector<float> squares(length);
  const int64_t last = std::min(frame + 2, spectrogram_.frames());
  for (int64_t other = std::max<int64_t>(frame - 2, -1); other <= last; ++other) {
    const int64_t lead = start_of(frame) - start_of(other);
    for (int64_t i = std::max<int64_t>(-lead, 0); i < std::min(length - lead, length); ++i) {
      squares[i] += window[i + lead] * window[i + lead];
    }
  }
  return squares;
}

// Frames are taken and put back under the same Hann window, and each sample is divided by the
// squares of the windows that hold it. At the band's ends those vanish. There, two further frames
// that reach beyond the band take the gains of the first and the last.
bool Mask::apply(Band& band, const NoiseMap& noise, BlindMap& blind,
                 std::mt19937_64& random) const {
  if (std::ranges::all_of(gains_, &std::vector<float>::empty)) return false;
  const int64_t length = spectrogram_.length();
  const int64_t frames = spectrogram_.frames();
  const std::vector<float> window = hann_window(length);
  // Where the floor falls steeply, a short spectrum would spread the higher side's noise.
  std::vector<float> fills(length);
  for (int64_t bin = 0; bin < length; ++bin) {
    const Box box = box_of(0, bin);
    const double least = std::min(noise.floor_at(box.low - box.width() / 2),
                                  noise.floor_at(box.high + box.width() / 2));
    fills[bin] = static_cast<float>(std::sqrt(least / (2.0 * length)));
  }
  std::vector<Sample> samples(length);
  std::vector<Sample> spectrum(length);
  std::vector<Sample> made_up(length);
  std::normal_distribution<float> normal;
  std::vector<std::pair<int64_t, std::vector<Sample>>> changes;
  for (int64_t frame = -1; frame <= frames; ++frame) {
    const int64_t nearest = std::clamp<int64_t>(frame, 0, frames - 1);
    const int64_t start = start_of(frame);
    const int64_t first = std::max<int64_t>(-start, 0);
    const int64_t end = std::min(length, band.size() - start);
    const std::vector<float>& gains = gains_[nearest];
    if (gains.empty()) continue;

    std::ranges::fill(samples, 0);
    for (int64_t i = first; i < end; ++i) samples[i] = band.samples[start + i] * window[i];
    fourier_transform(samples, ExponentSign::kNegative, spectrum);
    for (int64_t bin = 0; bin < length; ++bin) {
      const int64_t place = bin ^ length / 2;
      spectrum[place] *= (1 - gains[bin]) / static_cast<float>(length);
      made_up[place] = gains[bin] == 0 ? fills[bin] * Sample(normal(random), normal(random)) : 0;
      if (gains[bin] < 1 && frame == nearest) blind.add(box_of(frame, bin), 1 - gains[bin]);
    }
    fourier_transform(spectrum, ExponentSign::kPositive, samples);
    const std::vector<float> weights = window_squares(frame, window);
    auto& change = changes.emplace_back(start + first, end - first).second;
    for (int64_t i = first; i < end; ++i)
      change[i - first] = samples[i] * (-window[i] / weights[i]);
    if (std::ranges::min(gains) > 0) continue;
    fourier_transform(made_up, ExponentSign::kPositive, samples);
    for (int64_t i = first; i < end; ++i) change[i - first] += samples[i] * std::sqrt(window[i]);
  }
  for (const auto& [start, change] : changes) {
    for (int64_t i = 0; i < std::ssize(change); ++i) band.samples[start + i] += change[i];
  }
  return true;
}

}  // namespace chirpgrid::clean

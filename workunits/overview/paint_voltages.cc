#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <map>
#include <mutex>
#include <numbers>

#include "common/parallel.h"
#include "workunits/dsp/fft.h"
#include "workunits/overview/painters.h"

namespace chirpgrid::overview {
namespace {

constexpr int64_t kShortestFft = 8;
constexpr int64_t kLongestFft = 1 << 20;
constexpr int64_t kLongestFftForDepth = 1 << 16;  // Longer ones leave the processor's cache.
constexpr int64_t kFewestSpectra = 16;            // One after another, in a short stream.
constexpr double kSpectraARow = 4;
constexpr int64_t kMostSamplesAtOnce = 1 << 18;
constexpr double kFewestSamplesAThread = 1 << 20;

// Channels as narrow as a pixel, or narrower where a row has samples to spare, since a narrow line
// then stands further out of the noise.
int64_t fft_length_for(double pixels_across, double samples_a_row, int64_t samples) {
  const auto power_of_two = [](double value) {
    return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::clamp(value, 1.0, 1e9))));
  };
  const int64_t wanted =
      std::max(power_of_two(1.5 * pixels_across),
               std::min(power_of_two(samples_a_row / kSpectraARow), kLongestFftForDepth));
  const int64_t affordable = power_of_two(samples_a_row * kRows / kFewestSpectra);
  return std::clamp(std::min({wanted, affordable, power_of_two(1.0 * samples / kFewestSpectra)}),
                    kShortestFft, kLongestFft);
}

// A sum of power spectra, by Welch's method.
class Periodogram {
 public:
  explicit Periodogram(int64_t length)
      : taper_(length), tapered_(length), spectrum_(length), sums_(length) {
    for (int64_t i = 0; i < length; ++i) {
      // Turning every other sample over puts the lowest frequency first.
      const double hann = std::pow(std::sin(std::numbers::pi * (i + 0.5) / length), 2);
      taper_[i] = static_cast<float>(i % 2 == 0 ? hann : -hann) / static_cast<float>(length);
    }
  }

  void read(StreamReader& reader) {
    samples_.clear();
    masked_.clear();
    for (SampleBlock block; !(block = reader.next()).samples.empty();) {
      for (const SampleRange& range : block.masked)
        masked_.push_back({range.first + std::ssize(samples_), range.count});
      samples_.insert(samples_.end(), block.samples.begin(), block.samples.end());
    }
  }

  // Spectra overlap by about half, so that a burst between two of them still shows.
  void add_what_was_read() {
    const int64_t length = std::ssize(taper_);
    const int64_t spare = std::ssize(samples_) - length;
    const int64_t hops = (2 * spare + length / 2) / length;
    for (int64_t hop = 0; hop <= hops && spare >= 0; ++hop) {
      const int64_t first = hops == 0 ? spare / 2 : spare * hop / hops;
      const double live_share = 1 - 1.0 * samples_within(masked_, {first, length}) / length;
      if (live_share > 0.5) add_spectrum(first, live_share);
    }
  }

  // Their mean power in each hertz, which starts a new sum. It is empty if all were masked.
  std::vector<float> take_mean(double rate_hz) {
    std::vector<float> mean;
    if (spectra_ == 0) return mean;
    const double scale = static_cast<double>(sums_.size()) / (spectra_ * rate_hz);
    for (double& sum : sums_) mean.push_back(static_cast<float>(std::exchange(sum, 0) * scale));
    spectra_ = 0;
    return mean;
  }

 private:
  static int64_t samples_within(std::span<const SampleRange> ranges, SampleRange window) {
    int64_t count = 0;
    for (auto range = std::ranges::upper_bound(ranges, window.first, {}, &SampleRange::end);
         range != ranges.end() && range->first < window.end(); ++range) {
      count += std::min(range->end(), window.end()) - std::max(range->first, window.first);
    }
    return count;
  }

  void add_spectrum(int64_t first, double live_share) {
    for (size_t i = 0; i < taper_.size(); ++i) tapered_[i] = samples_[first + i] * taper_[i];
    fourier_transform(tapered_, ExponentSign::kNegative, spectrum_);
    for (size_t i = 0; i < sums_.size(); ++i) {
      const double real = spectrum_[i].real();
      const double imag = spectrum_[i].imag();
      sums_[i] += real * real + imag * imag;
    }
    spectra_ += live_share;
  }

  std::vector<float> taper_;
  std::vector<std::complex<float>> samples_;
  std::vector<SampleRange> masked_;
  std::vector<std::complex<float>> tapered_;
  std::vector<std::complex<float>> spectrum_;
  std::vector<double> sums_;
  double spectra_ = 0;
};

// All the polarisations of one channel, between two retunes or gaps.
class TuningPainter {
 public:
  TuningPainter(Recording& recording, std::vector<size_t> streams, const Patch& box, double share)
      : recording_(recording),
        streams_(std::move(streams)),
        stream_(recording.description().streams[streams_.front()]),
        shown_(overlap_of(patch_of(stream_), box)),
        row_s_((box.last_s - box.first_s) / kRows),
        share_(share),
        length_(fft_length_for(kColumns * stream_.sample_rate_hz / (box.high_hz - box.low_hz),
                               share * std::min(row_s_, duration_s()) * stream_.sample_rate_hz,
                               sample_at(shown_.last_s) - sample_at(shown_.first_s))) {}

  [[nodiscard]] double channel_hz() const { return stream_.sample_rate_hz / length_; }
  [[nodiscard]] double duration_s() const { return shown_.last_s - shown_.first_s; }

  // Gives the share of its time that it read.
  double paint(Canvas& canvas) {
    if (stream_.samples < length_) return 0;
    // Rows overlap where a spectrum is longer than they are, but a sparse reading has fewer.
    const double spectrum_s = 1 / channel_hz();
    const double step_s = std::max(row_s_, share_ < 1 ? spectrum_s / share_ : spectrum_s / 4);
    const int rows = std::max(static_cast<int>(std::lround(duration_s() / step_s)), 1);
    std::vector<float> sums(length_);
    int live_rows = 0;
    const int64_t samples = sample_at(shown_.last_s) - sample_at(shown_.first_s);
    const auto fewest_rows =
        static_cast<size_t>(std::min(kFewestSamplesAThread / (share_ * samples), 1.0) * rows) + 1;
    in_parallel(rows, fewest_rows, [&](size_t first_row, size_t end_row) {
      Periodogram periodogram(length_);
      for (size_t row = first_row; row < end_row; ++row) {
        const double first_s = shown_.first_s + duration_s() * row / rows;
        const double last_s = shown_.first_s + duration_s() * (row + 1) / rows;
        const std::vector<float> powers =
            mean_between(sample_at(first_s), sample_at(last_s), periodogram);
        if (powers.empty()) continue;
        const std::scoped_lock lock(mutex_);
        canvas.add_row(first_s, last_s, on_sky(powers));
        for (int64_t i = 0; i < length_; ++i) sums[i] += powers[i];
        ++live_rows;
      }
    });
    for (float& sum : sums) sum /= static_cast<float>(live_rows);
    canvas.add_mean(duration_s() * live_rows / rows, on_sky(sums));
    return std::min(1.0 * samples_read_ / streams_.size() / samples, 1.0);
  }

 private:
  [[nodiscard]] int64_t sample_at(double time_s) const {
    return std::llround((time_s - stream_.start_s) * stream_.sample_rate_hz);
  }

  [[nodiscard]] Channels on_sky(std::span<const float> powers) const {
    return {stream_.low_hz() - channel_hz() / 2, channel_hz(),
            powers.subspan(stream_.real_valued ? length_ / 2 : 0)};
  }

  std::vector<float> mean_between(int64_t first, int64_t end, Periodogram& periodogram) {
    const auto wanted = static_cast<int64_t>(std::ceil(share_ * static_cast<double>(end - first)));
    const int64_t stretches = 1 + wanted / std::max(kMostSamplesAtOnce, 4 * length_);
    // Each reaches half a spectrum into its neighbours, so that the taper hides nothing.
    const int64_t margin = share_ < 1 ? 0 : length_ / 2;
    const int64_t count = std::clamp(wanted / stretches + 1 + margin, length_, stream_.samples);
    for (int64_t i = 0; i < stretches; ++i) {
      const int64_t middle = first + (end - first) / (2 * stretches) * (2 * i + 1);
      const int64_t start = std::clamp<int64_t>(middle - count / 2, 0, stream_.samples - count);
      for (const size_t stream : streams_) {
        read(stream, {start, count}, periodogram);
        periodogram.add_what_was_read();
      }
    }
    return periodogram.take_mean(stream_.sample_rate_hz);
  }

  void read(size_t stream, SampleRange range, Periodogram& periodogram) {
    const std::scoped_lock lock(mutex_);
    periodogram.read(*recording_.read(stream, range));
    samples_read_ += range.count;
  }

  Recording& recording_;
  std::vector<size_t> streams_;
  const Stream& stream_;  // The first of them.
  Patch shown_;
  double row_s_;
  double share_;
  int64_t length_;
  std::mutex mutex_;  // A recording and a canvas are for one thread at a time.
  int64_t samples_read_ = 0;
};

}  // namespace

Painted paint_voltages(Recording& recording, const View& view, double share, Canvas& canvas) {
  std::map<std::pair<int, int>, std::vector<size_t>> tunings;
  for (const size_t index : view.streams) {
    const Stream& stream = recording.description().streams[index];
    tunings[{stream.channel, stream.segment}].push_back(index);
  }
  Painted painted;
  double read_s = 0;
  double all_s = 0;
  double longest_s = 0;
  for (const auto& [key, streams] : tunings) {
    TuningPainter painter(recording, streams, view.box, share);
    read_s += painter.paint(canvas) * painter.duration_s();
    all_s += painter.duration_s();
    if (painter.duration_s() <= longest_s) continue;
    longest_s = painter.duration_s();
    painted.channel_hz = painter.channel_hz();
  }
  painted.read_share = read_s / all_s;
  return painted;
}

}  // namespace chirpgrid::overview

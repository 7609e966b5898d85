#include "workunits/dsp/clean/band_spectrum.h"

#include <bit>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/fft.h"

namespace chirpgrid::clean {

// The mean power is taken over so many independent values at a time.
constexpr int64_t kKurtosisValues = 128;

BandSpectrum::BandSpectrum(const Band& band, SampleRange range)
    : count_(range.count),
      values_(padded_spectrum(std::span(band.samples).subspan(range.first, range.count), 1)) {
  if (!band.is_filtered()) return;
  const double step = 1 / static_cast<double>(values_.size());
  for (size_t bin = 0; bin < values_.size(); ++bin) {
    const double frequency = wrapped_frequency(static_cast<double>(bin) * step);
    values_[bin] *= std::abs(frequency) < kMeasurableHalfWidth ? 1 / band.gain_at(frequency) : 0;
  }
}

SampleRange BandSpectrum::bins_of(double low, double high) const {
  const int64_t bins = std::ssize(values_);
  const int64_t first = std::llround(low * static_cast<double>(bins));
  const int64_t end = std::llround(high * static_cast<double>(bins));
  return {first, std::clamp<int64_t>(end - first, 1, bins)};
}

std::vector<Sample> BandSpectrum::samples_of(SampleRange bins, int64_t length) const {
  std::vector<Sample> kept(length);
  for (int64_t bin = bins.first; bin < bins.end(); ++bin) {
    kept[bin & (length - 1)] =
        values_[bin & (std::ssize(values_) - 1)] / static_cast<float>(values_.size());
  }
  std::vector<Sample> samples(length);
  fourier_transform(kept, ExponentSign::kPositive, samples);
  return samples;
}

double BandSpectrum::density(double low, double high) const {
  const SampleRange bins = bins_of(low, high);
  double sum = 0;
  for (int64_t bin = bins.first; bin < bins.end(); ++bin) {
    sum += std::norm(values_[bin & (std::ssize(values_) - 1)]);
  }
  return sum / static_cast<double>(bins.count * count_);
}

double BandSpectrum::kurtosis(double low, double high) const {
  const SampleRange bins = bins_of(low, high);
  const auto length = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(bins.count)));
  const std::vector<Sample> samples = samples_of(bins, length);
  const int64_t used = std::max<int64_t>(length * count_ / std::ssize(values_), 1);
  const int64_t parts = std::max<int64_t>(used * bins.count / length / kKurtosisValues, 1);
  double squares = 0;
  double squared_means = 0;
  for (int64_t part = 0; part < parts; ++part) {
    const int64_t first = part * used / parts;
    const int64_t count = (part + 1) * used / parts - first;
    double sum = 0;
    for (const Sample sample : std::span(samples).subspan(first, count)) {
      const double power = std::norm(sample);
      sum += power;
      squares += power * power;
    }
    squared_means += sum * sum / static_cast<double>(count);
  }
  return squares / squared_means;
}

void BandSpectrum::keep_only(double low, double high, std::span<Sample> samples) const {
  std::copy_n(samples_of(bins_of(low, high), std::ssize(values_)).begin(), count_, samples.begin());
}

}  // namespace chirpgrid::clean

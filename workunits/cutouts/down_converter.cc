#include "workunits/cutouts/down_converter.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "workunits/dsp/fft.h"

namespace chirpgrid {
namespace {

// These count the output's samples, or the bins of the short FFT. An edge is a step, blurred by a
// Gaussian. Its response in time then has a Gaussian envelope, and is 100 dB down by the end of the
// overlap. The edges are narrow, since a search takes a band that stands above wide, deep edges for
// a signal.
constexpr int64_t kBlockLength = 2048;
constexpr int64_t kBlockOverlap = kBlockLength / 8;  // At each end.
constexpr int64_t kBlockHop = kBlockLength - 2 * kBlockOverlap;
constexpr double kEdgeSigmaBins = 5;
constexpr double kEdgeBin = kBlockLength / 2.0 - 2.5 * kEdgeSigmaBins;
constexpr double kFlatShare = 0.97;  // Of the output's rate. The gain there is over 0.999.

// A centre that is a multiple of this many bins turns a whole number of times in a hop, so the
// blocks join with no step in phase.
constexpr int64_t kCenterStepBins = 4;

// So that a block holds at most 256 MiB.
constexpr double kMostDecimation = 1 << 14;

// Hands on a reader's samples in portions of any length, and zeros after its end.
class SampleQueue {
 public:
  explicit SampleQueue(StreamReader& reader) : reader_(reader) {}

  void fill(std::span<std::complex<float>> into) {
    while (!into.empty()) {
      if (waiting_.empty()) waiting_ = reader_.next().samples;
      if (waiting_.empty()) break;
      const size_t count = std::min(into.size(), waiting_.size());
      std::copy_n(waiting_.begin(), count, into.begin());
      waiting_ = waiting_.subspan(count);
      into = into.subspan(count);
    }
    std::ranges::fill(into, std::complex<float>());
  }

 private:
  StreamReader& reader_;
  std::span<const std::complex<float>> waiting_;
};

}  // namespace

DownConverter::DownConverter(const Stream& source, RecordedBand wanted)
    : source_(source), output_(source) {
  const double low_hz = std::max(wanted.low_hz, source.low_hz());
  const double high_hz = std::min(wanted.high_hz, source.high_hz());
  const double most = std::min({kFlatShare * source.sample_rate_hz / (high_hz - low_hz),
                                static_cast<double>(source.samples), kMostDecimation});
  if (most < 2) return;
  decimation_ = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most)));
  output_.sample_rate_hz /= static_cast<double>(decimation_);
  output_.samples /= decimation_;
  output_.real_valued = false;
  // Only the taper may reach past the source's edge, where the source's own band wraps round.
  const double reach_hz = kFlatShare * output_.sample_rate_hz / 2;
  const double center_hz =
      std::clamp((low_hz + high_hz) / 2, source.low_hz() + reach_hz, source.high_hz() - reach_hz);
  const double bin_hz = output_.sample_rate_hz / kBlockLength;
  center_bin_ = kCenterStepBins *
                std::llround((center_hz - source.center_frequency_hz) / bin_hz / kCenterStepBins);
  output_.center_frequency_hz += static_cast<double>(center_bin_) * bin_hz;
}

RecordedBand DownConverter::flat_band() const {
  const double reach_hz = (decimation_ > 1 ? kFlatShare : 1) * output_.sample_rate_hz / 2;
  return {std::max(output_.center_frequency_hz - reach_hz, source_.low_hz()),
          std::min(output_.center_frequency_hz + reach_hz, source_.high_hz())};
}

SampleRange DownConverter::input_of(SampleRange range) const {
  if (decimation_ == 1) return range;
  const int64_t first = std::max<int64_t>((range.first - kBlockOverlap) * decimation_, 0);
  return {first, std::min((range.end() + kBlockOverlap) * decimation_, source_.samples) - first};
}

// From the lowest bin up.
std::vector<float> DownConverter::bin_gains() const {
  std::vector<float> gains;
  for (int64_t bin = -kBlockLength / 2; bin < kBlockLength / 2; ++bin) {
    const auto place = static_cast<double>(bin);
    const double taper =
        std::erfc((std::abs(place) - kEdgeBin) / kEdgeSigmaBins / std::numbers::sqrt2) / 2;
    gains.push_back(static_cast<float>(taper / static_cast<double>(kBlockLength * decimation_)));
  }
  return gains;
}

std::vector<std::complex<float>> DownConverter::run(SampleRange range, StreamReader& reader) const {
  SampleQueue queue(reader);
  std::vector<std::complex<float>> samples(range.count);
  if (decimation_ == 1) {
    queue.fill(samples);
    return samples;
  }
  const std::vector<float> gains = bin_gains();
  const int64_t length = kBlockLength * decimation_;
  std::vector<std::complex<float>> block(length);
  std::vector<std::complex<float>> spectrum(length);
  std::vector<std::complex<float>> kept(kBlockLength);
  std::vector<std::complex<float>> narrow(kBlockLength);
  // Before the source's start, the first block has zeros.
  int64_t filled = std::max<int64_t>(kBlockOverlap - range.first, 0) * decimation_;
  for (int64_t done = 0; done < range.count; done += kBlockHop) {
    queue.fill(std::span(block).subspan(filled));
    fourier_transform(block, ExponentSign::kNegative, spectrum);
    for (int64_t bin = -kBlockLength / 2; bin < kBlockLength / 2; ++bin) {
      kept[bin & (kBlockLength - 1)] =
          gains[bin + kBlockLength / 2] * spectrum[(center_bin_ + bin) & (length - 1)];
    }
    fourier_transform(kept, ExponentSign::kPositive, narrow);
    std::copy_n(narrow.begin() + kBlockOverlap, std::min(kBlockHop, range.count - done),
                samples.begin() + done);
    filled = std::shift_left(block.begin(), block.end(), kBlockHop * decimation_) - block.begin();
  }
  return samples;
}

}  // namespace chirpgrid

#include <algorithm>
#include <cmath>
#include <mutex>

#include "common/parallel.h"
#include "workunits/dsp/wide_vectors.h"
#include "workunits/overview/painters.h"

namespace chirpgrid::overview {
namespace {

constexpr int64_t kLeastBlockChannels = 1 << 16;
constexpr int64_t kPowersInABlock = 1 << 18;  // Of several spectra, if they are short.

// The mean of each channel's finite powers.
class ChannelMeans {
 public:
  explicit ChannelMeans(int64_t channels) : sums_(channels), counts_(channels), means_(channels) {}

  CHIRPGRID_WIDE_VECTORS void add(const float* powers) {
    for (size_t i = 0; i < sums_.size(); ++i) {
      const bool is_finite = std::abs(powers[i]) < INFINITY;
      sums_[i] += is_finite ? powers[i] : 0;
      counts_[i] += is_finite ? 1 : 0;
    }
  }

  // It starts new sums. A channel that had no powers is NaN.
  std::span<const float> take() {
    for (size_t i = 0; i < sums_.size(); ++i) {
      means_[i] = static_cast<float>(std::exchange(sums_[i], 0) / std::exchange(counts_[i], 0));
    }
    return means_;
  }

 private:
  std::vector<double> sums_;
  std::vector<float> counts_;
  std::vector<float> means_;
};

// The indices of the steps of `step` from `origin` that reach into a range.
SampleRange steps_within(double origin, double step, int64_t steps, double from, double to) {
  const auto first =
      std::clamp<int64_t>(std::llround(std::floor((from - origin) / step + 1e-6)), 0, steps - 1);
  const auto end =
      std::clamp<int64_t>(std::llround(std::ceil((to - origin) / step - 1e-6)), first + 1, steps);
  return {first, end - first};
}

class FilterbankPainter {
 public:
  FilterbankPainter(const Recording& recording, const Patch& box, double share)
      : source_(*recording.spectra()),
        shape_(recording.description().spectra.value()),
        low_hz_(shape_.lowest_hz - shape_.channel_hz / 2),
        channels_(
            steps_within(low_hz_, shape_.channel_hz, shape_.channels, box.low_hz, box.high_hz)),
        spectra_(steps_within(0, shape_.spectrum_s, shape_.spectra, box.first_s, box.last_s)),
        share_(share),
        rows_(
            std::min(spectra_.count,
                     std::clamp<int64_t>(std::llround(share * static_cast<double>(spectra_.count)),
                                         kFewestFilterbankRows, kRows))) {}

  // Whole multiples of what the file stores together, so that nothing is unpacked twice.
  [[nodiscard]] std::vector<SampleRange> blocks() const {
    const int64_t together = source_.channels_stored_together();
    const int64_t width = (kLeastBlockChannels + together - 1) / together * together;
    const int64_t offset = shape_.stored_falling ? shape_.channels % width : 0;
    std::vector<SampleRange> blocks;
    for (int64_t first = channels_.first; first < channels_.end(); first = blocks.back().end()) {
      const int64_t to_edge = width - (first + width - offset) % width;
      blocks.push_back({first, std::min(to_edge, channels_.end() - first)});
    }
    return blocks;
  }

  void paint(SampleRange block, Canvas& canvas) const {
    const double low_hz = low_hz_ + static_cast<double>(block.first) * shape_.channel_hz;
    const int64_t at_once = std::max<int64_t>(kPowersInABlock / block.count, 1);
    ChannelMeans of_row(block.count);
    ChannelMeans of_all(block.count);
    std::vector<float> powers;
    for (int64_t row = 0; row < rows_; ++row) {
      const SampleRange read = spectra_read(row);
      for (int64_t first = read.first; first < read.end(); first += at_once) {
        const int64_t count = std::min(at_once, read.end() - first);
        powers.resize(count * block.count);
        source_.read({first, count}, block, powers);
        for (int64_t i = 0; i < count; ++i) of_row.add(&powers[i * block.count]);
      }
      const std::span<const float> means = of_row.take();
      of_all.add(means.data());
      canvas.add_row(time_of(first_of(row)), time_of(first_of(row + 1)),
                     {low_hz, shape_.channel_hz, means});
    }
    canvas.add_mean(time_of(spectra_.count), {low_hz, shape_.channel_hz, of_all.take()});
  }

  [[nodiscard]] Painted painted() const {
    int64_t read = 0;
    for (int64_t row = 0; row < rows_; ++row) read += spectra_read(row).count;
    return {shape_.channel_hz, 1.0 * read / spectra_.count};
  }

 private:
  [[nodiscard]] double time_of(int64_t spectrum) const { return spectrum * shape_.spectrum_s; }
  [[nodiscard]] int64_t first_of(int64_t row) const {
    return spectra_.first + spectra_.count * row / rows_;
  }
  [[nodiscard]] SampleRange spectra_read(int64_t row) const {
    const int64_t all = first_of(row + 1) - first_of(row);
    const int64_t count = std::clamp<int64_t>(std::llround(share_ * all), 1, all);
    return {first_of(row) + (all - count) / 2, count};
  }

  const SpectraSource& source_;
  const SpectraShape& shape_;
  double low_hz_;
  SampleRange channels_;
  SampleRange spectra_;
  double share_;
  int64_t rows_;
};

}  // namespace

Painted paint_filterbank(const Recording& recording, const View& view, double share,
                         Canvas& canvas) {
  const FilterbankPainter painter(recording, view.box, share);
  const std::vector<SampleRange> blocks = painter.blocks();
  std::mutex mutex;
  in_parallel(blocks.size(), 1, [&](size_t first, size_t end) {
    Canvas own(view.box);
    for (size_t i = first; i < end; ++i) painter.paint(blocks[i], own);
    const std::scoped_lock lock(mutex);
    canvas.add(own);
  });
  return painter.painted();
}

}  // namespace chirpgrid::overview

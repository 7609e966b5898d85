#include "workunits/tones/filterbank/strong/seeds.h"

#include "workunits/dsp/vectors.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int kChunkBins = 4096;  // Its sums stay in the fastest cache.
constexpr int kTestedTogether = 64;

// With room for whole vectors to be read past the end.
using ChunkSums = std::array<float, kChunkBins + 2 * kTestedTogether>;

CHIRPGRID_WIDE_VECTORS void fill_with_sigmas(const Meter& meter, int row, int first, int count,
                                             float* sigmas) {
  const Noise& noise = meter.noise();
  const float* powers = meter.powers()[row] + first;
  const float* inverse_levels = &noise.inverse_levels[first];
  const float* scatters = &noise.cell_scatters[first / kCellBins];
  const float inverse_gain = 1 / noise.gains[row];
  const float row_scale = 1 / noise.row_scatters[row];
  for (int cell = 0; cell < count / kCellBins; ++cell) {
    const float scale = row_scale / scatters[cell];
    for (int i = 2 * cell; i < 2 * cell + 2; ++i) {
      const Floats value =
          (as_vectors(powers)[i] * as_vectors(inverse_levels)[i] * inverse_gain - 1) * scale;
      as_vectors(sigmas)[i] = value > -INFINITY ? value : 0;
    }
  }
  std::fill_n(sigmas + count, 2 * kTestedTogether, 0);
}

// Adds where sums[i] + sums[i + 1] is over the limit and at its highest, or with `step` 0 where
// twice sums[i] is.
CHIRPGRID_WIDE_VECTORS void find_peaks(const float* sums, int count, int step, float limit,
                                       std::vector<int>& peaks) {
  for (int first = 0; first < count; first += kTestedTogether) {
    Floats most{};
    for (int i = first; i < first + kTestedTogether; i += kLanes) {
      const Floats pairs = *as_vectors(sums + i) + *as_vectors(sums + i + step);
      most = pairs > most ? pairs : most;
    }
    if (highest_lane(most) <= limit) continue;
    const auto pair_at = [&](int i) { return i < 0 ? 0 : sums[i] + sums[i + step]; };
    for (int i = first; i < std::min(first + kTestedTogether, count); ++i) {
      if (pair_at(i) > limit && pair_at(i) > pair_at(i - 1) && pair_at(i) >= pair_at(i + 1)) {
        peaks.push_back(i);
      }
    }
  }
}

CHIRPGRID_WIDE_VECTORS void add_up_pairs(const float* sums, int count, float* wider) {
  for (int i = 0; i < (count + kLanes - 1) / kLanes; ++i) {
    const Floats low = as_vectors(sums)[2 * i];
    const Floats high = as_vectors(sums)[2 * i + 1];
    const Floats pairs = __builtin_shufflevector(low, high, 0, 2, 8, 10, 4, 6, 12, 14) +
                         __builtin_shufflevector(low, high, 1, 3, 9, 11, 5, 7, 13, 15);
    as_vectors(wider)[i] = __builtin_shufflevector(pairs, pairs, 0, 1, 4, 5, 2, 3, 6, 7);
  }
  for (int i = 0; i < kTestedTogether / kLanes + 1; ++i) as_vectors(wider + count)[i] = Floats{};
}

class SeedScan {
 public:
  SeedScan(const Meter& meter, int widest) : meter_(meter) {
    const Noise& noise = meter.noise();
    for (int width = 1; width <= std::clamp(widest, 1, kChunkBins / 2); width *= 2) {
      limits_.push_back(static_cast<float>(skewed_sigmas(kSeedSigmas, noise.shape_of_sum(width)) *
                                           std::sqrt(noise.variance_of_sum(width))));
    }
  }

  // Each width is a power of two, and its boxes overlap by half.
  void scan(int row, int first) {
    int count = std::min(kChunkBins, meter_.powers().cells() * kCellBins - first);
    float* sums = sums_[0].data();
    float* wider = sums_[1].data();
    fill_with_sigmas(meter_, row, first, count, sums);
    find_peaks(sums, count, 0, 2 * limits_[0], peaks_);
    take_peaks(row, first, 1, 1);
    for (size_t level = 1; level < limits_.size(); ++level) {
      find_peaks(sums, count, 1, limits_[level], peaks_);
      take_peaks(row, first, 1 << (level - 1), 1 << level);
      count = (count + 1) / 2;
      add_up_pairs(sums, count, wider);
      std::swap(sums, wider);
    }
  }

  std::vector<RowBox> strongest_first() {
    std::ranges::stable_sort(seeds_, std::greater(), &std::pair<double, RowBox>::first);
    std::vector<RowBox> boxes;
    boxes.reserve(seeds_.size());
    for (const auto& seed : seeds_) boxes.push_back(seed.second);
    return boxes;
  }

 private:
  void take_peaks(int row, int first, int step, int width) {
    for (const int peak : peaks_) {
      const RowBox box{row, first + peak * step + (width - 1) / 2.0, static_cast<double>(width)};
      seeds_.emplace_back(meter_.excess(box).sigmas(), box);
    }
    peaks_.clear();
  }

  const Meter& meter_;
  std::vector<float> limits_;
  std::array<ChunkSums, 2> sums_{};
  std::vector<int> peaks_;
  std::vector<std::pair<double, RowBox>> seeds_;
};

}  // namespace

std::vector<RowBox> find_seeds(const Meter& meter, int widest) {
  SeedScan scan(meter, widest);
  for (int first = 0; first < meter.powers().bins(); first += kChunkBins) {
    for (int row = 0; row < meter.powers().rows(); ++row) scan.scan(row, first);
  }
  return scan.strongest_first();
}

}  // namespace chirpgrid::tones::filterbank

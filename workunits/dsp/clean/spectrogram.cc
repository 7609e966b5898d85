#include "workunits/dsp/clean/spectrogram.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/clean/vectors.h"
#include "workunits/dsp/fft.h"
#include "workunits/dsp/fft_plans.h"

namespace chirpgrid::clean {
namespace {

// The floor follows whatever is wider than this, and passes under what is narrower.
constexpr double kNarrowestFloorHz = 80;
constexpr double kWidestLineShare = 1.0 / 16;  // Of the band, where that is less.
constexpr int64_t kBroadFloorPoints = 256;
constexpr double kBroadFloorReach = 1.0 / 20;
constexpr int64_t kMostProbeBins = 192;
constexpr int64_t kFloorGuessPowers = 31;
// Powers are cut to this many times the floor, which leaves noise this share of its mean.
constexpr float kFloorClip = 4;
constexpr float kClippedMean = 0.98168F;
constexpr float kLeastRecordedFrameShare = 0.5F;
constexpr double kLevelSigmas = 4;
// Tracks are measured through sums of blocks, which let in under a hundredth of the band's noise.
constexpr float kLeakageShare = 1.0F / 30;
constexpr float kLeastLevel = 1e-6F;
constexpr float kLeastFloor = 1e-11F;

// Each value comes twice, for the two parts of a sample.
const std::vector<float>& unit_energy_hann(int64_t length) {
  static FftPlans<std::vector<float>> windows([](size_t count) {
    std::vector<float> window;
    for (const float value : hann_window(static_cast<int64_t>(count)))
      window.insert(window.end(), 2, value / std::sqrt(0.375F * static_cast<float>(count)));
    return window;
  });
  return windows.get(length);
}

double line_width(const Band& band) {
  return std::min(band.per_sample(kNarrowestFloorHz), kWidestLineShare);
}

double value_at(std::span<const float> by_bin, double frequency) {
  const int64_t bins = std::ssize(by_bin);
  const double place = frequency * static_cast<double>(bins);
  const auto below = static_cast<int64_t>(std::floor(place));
  return std::lerp<double>(by_bin[below & (bins - 1)], by_bin[(below + 1) & (bins - 1)],
                           place - static_cast<double>(below));
}

}  // namespace

std::vector<float> hann_window(int64_t length) {
  std::vector<float> window(length);
  for (int64_t i = 0; i < length; ++i) {
    const double sine = std::sin(std::numbers::pi * (static_cast<double>(i) + 0.5) / length);
    window[i] = static_cast<float>(sine * sine);
  }
  return window;
}

double NoiseMap::floor_at(double frequency) const { return value_at(floor, frequency); }

double NoiseMap::mean_floor() const {
  return std::reduce(floor.begin(), floor.end(), 0.0) / std::ssize(floor);
}

double NoiseMap::broad_floor_at(double frequency) const { return value_at(broad_floor, frequency); }

double NoiseMap::level_during(double first, double end) const {
  const auto frame_at = [&](double time) {
    return std::clamp<int64_t>(std::llround(time / hop) - 1, 0, std::ssize(levels) - 1);
  };
  const int64_t from = frame_at(first);
  const int64_t to = frame_at(end) + 1;
  return std::reduce(levels.begin() + from, levels.begin() + to) / static_cast<double>(to - from);
}

void Spectrogram::measure(const Band& band, int64_t length, Impulses impulses) {
  length_ = length;
  last_start_ = band.size() - length;
  noise_.hop = length / 2;
  noise_.levels.assign((last_start_ + noise_.hop - 1) / noise_.hop + 1, 1);
  block_bins_ = std::bit_floor(static_cast<uint64_t>(std::max(line_width(band) * length / 6, 1.0)));

  transform(band, impulses);
  guess_floor(band);
  choose_probe_bins(band);
  refine_floor(band);
  const std::vector<float> thinned = thinned_out(noise_.floor, kBroadFloorPoints);
  noise_.broad_floor =
      circular_medians(thinned, std::llround(kBroadFloorReach * std::ssize(thinned)));
}

CHIRPGRID_WIDE_VECTORS void Spectrogram::transform(const Band& band, Impulses impulses) {
  const Floats* window = as_vectors(unit_energy_hann(length_).data());
  const int64_t vectors = length_ / kLanes;
  std::vector<Sample> windowed(length_);
  std::vector<Sample> spectrum(length_);
  ratios_.resize(frames() * length_);
  recorded_shares_.resize(frames());
  for (int64_t frame = 0; frame < frames(); ++frame) {
    const SampleRange range{start_of(frame), length_};
    const Floats* samples = as_vectors(&band.samples[range.first]);
    Floats* in = as_vectors(windowed.data());
    for (int64_t i = 0; i < 2 * vectors; ++i) in[i] = samples[i] * window[i];
    recorded_shares_[frame] = static_cast<float>(band.recorded_share(range));
    if (impulses == Impulses::kLeaveOut) {
      for_each_overlap(band.impulses, range, [&](SampleRange impulse) {
        std::fill_n(windowed.begin() + (impulse.first - range.first), impulse.count, 0);
      });
    }
    fourier_transform(windowed, ExponentSign::kNegative, spectrum);
    const Floats* bins = as_vectors(spectrum.data());
    Floats* powers = as_vectors(&ratios_[frame * length_]);
    for (int64_t i = 0; i < vectors; ++i) {
      const Floats low = bins[2 * i] * bins[2 * i];
      const Floats high = bins[2 * i + 1] * bins[2 * i + 1];
      powers[i] = __builtin_shufflevector(low, high, 0, 2, 4, 6, 8, 10, 12, 14) +
                  __builtin_shufflevector(low, high, 1, 3, 5, 7, 9, 11, 13, 15);
    }
  }
  // Long spectra may all lack much. The better ones then stand for the whole.
  const float most = std::max(std::ranges::max(recorded_shares_), 1e-6F);
  for (float& share : recorded_shares_) {
    if (share < kLeastRecordedFrameShare * most) share = 0;
  }
}

// From medians of a few powers in each block, which no signal of under half the time disturbs.
void Spectrogram::guess_floor(const Band& band) {
  std::vector<int64_t> recorded;
  for (int64_t frame = 0; frame < frames(); ++frame) {
    if (recorded_shares_[frame] > 0) recorded.push_back(frame);
  }
  if (recorded.empty()) recorded.push_back(0);
  std::vector<float> by_block(length_ / block_bins_);
  // Steps of the golden ratio keep time with no periodic signal.
  std::vector<const float*> rows(by_block.size() + kFloorGuessPowers);
  for (size_t i = 0; i < rows.size(); ++i) {
    const double place = static_cast<double>(i) * std::numbers::phi;
    const auto pick = static_cast<size_t>((place - std::floor(place)) * std::ssize(recorded));
    rows[i] = &ratios_[recorded[pick] * length_];
  }
  std::array<float, kFloorGuessPowers> powers{};
  for (int64_t block = 0; block < std::ssize(by_block); ++block) {
    for (int64_t i = 0; i < kFloorGuessPowers; ++i) {
      powers[i] = rows[block + i][block * block_bins_ + (i * 7 & (block_bins_ - 1))];
    }
    by_block[block] = median_of(powers) / std::numbers::ln2_v<float>;
  }
  set_floor(band, by_block);
}

void Spectrogram::set_floor(const Band& band, std::span<const float> by_block) {
  const int64_t blocks = std::ssize(by_block);
  const std::vector<float> smooth =
      circular_medians(by_block, std::llround(line_width(band) * static_cast<double>(blocks)));
  noise_.floor.resize(length_);
  const float mean = std::reduce(smooth.begin(), smooth.end()) / static_cast<float>(blocks);
  noise_.leakage = kLeakageShare * mean;
  const float least = std::max(static_cast<float>(band.least_noise),
                               mean < band.rounding_cover ? band.rounding_cover : kLeastFloor);
  least_level_ = std::clamp(least / mean, kLeastLevel, 1.0F);
  const float step = 1 / static_cast<float>(block_bins_);
  for (int64_t block = 0; block < blocks; ++block) {
    const float rise = (smooth[(block + 1) % blocks] - smooth[block]) * step;
    for (int64_t i = 0; i < block_bins_; ++i) {
      noise_.floor[(block * block_bins_ + block_bins_ / 2 + i) & (length_ - 1)] =
          std::max(smooth[block] + rise * static_cast<float>(i), least);
    }
  }
  // Nothing beyond the filter's edges is searched, so there it is only judged against them.
  const auto edge = static_cast<int64_t>(band.filter_edge * static_cast<double>(length_));
  const float beyond = std::max(noise_.floor[edge], noise_.floor[length_ - edge]);
  for (int64_t bin = edge + 1; bin < length_ - edge; ++bin) {
    noise_.floor[bin] = std::max(noise_.floor[bin], beyond);
  }
}

CHIRPGRID_WIDE_VECTORS std::vector<float> Spectrogram::ratio_sums(int64_t first,
                                                                  int64_t end) const {
  std::vector<float> sums(length_);
  for (int64_t frame = first; frame < end; ++frame) {
    if (recorded_shares_[frame] == 0) continue;
    const float* own = &ratios_[frame * length_];
    const auto weight = static_cast<float>(1 / (noise_.levels[frame] * recorded_frames_));
    for (int64_t i = 0; i < length_; ++i) sums[i] += own[i] * weight;
  }
  return sums;
}

std::vector<float> Spectrogram::mean_powers(int64_t first, int64_t end) const {
  std::vector<float> powers = end - first == frames() ? mean_ratios_ : ratio_sums(first, end);
  for (int64_t bin = 0; bin < length_; ++bin) {
    powers[bin] = std::max(powers[bin] * noise_.floor[bin], kLeastFloor);
  }
  return powers;
}

// What happens in a stop band says nothing of the noise beside a carrier.
void Spectrogram::choose_probe_bins(const Band& band) {
  std::vector<int32_t> fit;
  for (const float least : {noise_.leakage, 0.0F}) {
    for (int32_t bin = 0; bin < length_; ++bin) {
      if (noise_.floor[bin] >= least && band.is_usable(frequency_of(bin))) fit.push_back(bin);
    }
    if (!fit.empty()) break;
  }
  if (fit.empty())
    fit.push_back(static_cast<int32_t>(std::llround(band.usable_low * length_) & (length_ - 1)));
  probe_bins_.resize(std::min<int64_t>(std::ssize(fit), kMostProbeBins));
  for (size_t i = 0; i < probe_bins_.size(); ++i)
    probe_bins_[i] = fit[i * fit.size() / probe_bins_.size()];
  least_high_ratios_.assign(length_, INFINITY);
  for (const int32_t bin : probe_bins_) least_high_ratios_[bin] = std::numbers::ln2_v<float>;
  probes_are_neighbours_ = fit.size() < 2 * probe_bins_.size();
}

float Spectrogram::median_level(int64_t frame) const {
  std::array<float, kMostProbeBins> probes;
  const std::span<const float> own = ratios(frame);
  for (size_t i = 0; i < probe_bins_.size(); ++i) probes[i] = own[probe_bins_[i]];
  return std::max(
      median_of(std::span(probes).first(probe_bins_.size())) / std::numbers::ln2_v<float>,
      least_level_);
}

CHIRPGRID_WIDE_VECTORS bool Spectrogram::may_reach_level(int64_t frame, double level) const {
  const Floats* own = as_vectors(&ratios_[frame * length_]);
  const Floats* least_high = as_vectors(least_high_ratios_.data());
  Integers high{};
  for (int64_t i = 0; i < length_ / kLanes; ++i)
    high -= own[i] >= least_high[i] * static_cast<float>(level);
  return 2 * sum_of_lanes(high) >= std::ssize(probe_bins_);
}

// A median is half as efficient as a mean, and the window makes neighbouring bins much alike.
double Spectrogram::median_level_powers() const {
  const auto probes = static_cast<double>(probe_bins_.size());
  return 0.48 * probes * (probes_are_neighbours_ ? 0.6 : 1);
}

// Counting the probes over the median of noise tells, for less than a frame's own median costs,
// that most frames have the usual level.
CHIRPGRID_WIDE_VECTORS void Spectrogram::rescale(std::span<const float> scales, float clip,
                                                 std::span<float> sums) {
  const int64_t vectors = length_ / kLanes;
  const auto probes = static_cast<double>(probe_bins_.size());
  const double most_excess = kLevelSigmas * 0.6 * std::sqrt(probes);
  const Floats* factors = as_vectors(scales.data());
  const Floats* least_high = as_vectors(least_high_ratios_.data());
  Floats* totals = as_vectors(sums.data());
  for (int64_t frame = 0; frame < frames(); ++frame) {
    Floats* own = as_vectors(&ratios_[frame * length_]);
    Integers high{};
    Floats highest{};
    for (int64_t i = 0; i < vectors; ++i) {
      const Floats ratio = own[i] *= factors[i];
      high -= ratio > least_high[i];
      highest = ratio > highest ? ratio : highest;
    }
    highest_ratios_[frame] = highest_lane(highest);
    if (recorded_shares_[frame] == 0) continue;
    const bool is_usual = std::abs(sum_of_lanes(high) - probes / 2) < most_excess;
    const float weight = 1 / (noise_.levels[frame] = is_usual ? 1 : median_level(frame));
    for (int64_t i = 0; i < vectors; ++i) {
      const Floats ratio = own[i] * weight;
      totals[i] += ratio < clip ? ratio : Floats{} + clip;
    }
  }
}

// Means of clipped powers are several times as exact as the first guess. Each of the two rounds
// takes the frames' levels from the floor before it.
void Spectrogram::refine_floor(const Band& band) {
  highest_ratios_.resize(frames());
  recorded_frames_ = static_cast<double>(frames() - std::ranges::count(recorded_shares_, 0.0F));
  const auto counted = static_cast<float>(std::max(recorded_frames_, 1.0));
  const std::vector<float> guess = noise_.floor;
  std::vector<float> scales(length_);
  for (int64_t i = 0; i < length_; ++i) scales[i] = 1 / guess[i];
  std::vector<float> sums(length_);
  rescale(scales, kFloorClip, sums);
  std::vector<float> by_block(length_ / block_bins_);
  for (int64_t block = 0; block < std::ssize(by_block); ++block) {
    const int64_t first = block * block_bins_;
    by_block[block] =
        std::transform_reduce(&sums[first], &sums[first] + block_bins_, &guess[first], 0.0F) /
        (kClippedMean * counted * static_cast<float>(block_bins_));
  }
  set_floor(band, by_block);

  for (int64_t i = 0; i < length_; ++i) scales[i] = guess[i] / noise_.floor[i];
  mean_ratios_.assign(length_, 0);
  rescale(scales, INFINITY, mean_ratios_);
  for (float& ratio : mean_ratios_) ratio /= counted;
}

}  // namespace chirpgrid::clean

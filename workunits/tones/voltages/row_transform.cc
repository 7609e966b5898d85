#include "workunits/tones/voltages/row_transform.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/dsp/fft.h"
#include "workunits/dsp/filters/band_filter.h"
#include "workunits/dsp/vectors.h"
#include "workunits/tones/plan/paths.h"

namespace chirpgrid::tones {
namespace {

using Bin = std::complex<float>;

// Of noise, in a band's unit.
constexpr double kUnitSamplePower = 2 * (kUnitNoiseSteps * kUnitNoiseSteps + 1.0 / 12);
// A long sum needs the noise level to 1%, which is closer than the split flattens it. So each bin
// is divided by the mean of the blocks around it, or of its own if that is clearly higher.
constexpr int64_t kLevelBlockBins = 128;
constexpr int64_t kLevelReachBlocks = 3;
constexpr float kRaisedBlock = 1.35F;
constexpr float kHighestCounted = 6;       // Of the level. A tone must not raise its own noise.
constexpr float kCountedShare = 0.99752F;  // Of the noise: 1 - exp(-kHighestCounted).
constexpr int64_t kCorrelationBins = 512;
constexpr float kLeastCorrelation = 0.2F;  // Less does no harm, and chance does not reach it.
constexpr float kLeastOwnShare = 0.25F;    // Of a row. Under this, what is left is mostly rounding.

CHIRPGRID_WIDE_VECTORS float mean_counted_power(std::span<const Bin> bins, float level) {
  std::array<float, kLevelBlockBins> powers{};
  for (size_t i = 0; i < bins.size(); ++i)
    powers[i] = std::min(std::norm(bins[i]), kHighestCounted * level);
  Floats sums{};
  for (int64_t i = 0; i < kLevelBlockBins / kLanes; ++i) sums += as_vectors(powers.data())[i];
  float sum = 0;
  for (int64_t lane = 0; lane < kLanes; ++lane) sum += sums[lane];
  return sum / kCountedShare / static_cast<float>(bins.size());
}

std::span<const Bin> block_of(std::span<const Bin> bins, int64_t block, int64_t blocks) {
  const int64_t first = std::ssize(bins) * block / blocks;
  return bins.subspan(first, std::ssize(bins) * (block + 1) / blocks - first);
}

// One for each block. `usual` is the level of plain noise.
std::vector<float> noise_levels(std::span<const Bin> bins, float usual) {
  const int64_t blocks = (std::ssize(bins) + kLevelBlockBins - 1) / kLevelBlockBins;
  std::vector<float> own(blocks);
  for (int64_t block = 0; block < blocks; ++block) {
    own[block] = mean_counted_power(block_of(bins, block, blocks), usual);
    for (float level = usual; own[block] > kRaisedBlock * level;) {
      level = own[block];
      own[block] = mean_counted_power(block_of(bins, block, blocks), level);
    }
  }
  std::vector<float> levels(blocks);
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t first = std::max<int64_t>(block - kLevelReachBlocks, 0);
    const int64_t end = std::min(block + kLevelReachBlocks + 1, blocks);
    // A notch says nothing of the noise beside it.
    float sum = 0;
    float count = 0;
    for (int64_t other = first; other < end; ++other) {
      if (kRaisedBlock * own[other] < usual) continue;
      sum += own[other];
      ++count;
    }
    const float around = count > 0 ? sum / count : usual;
    levels[block] = own[block] > kRaisedBlock * around ? own[block] : around;
  }
  return levels;
}

CHIRPGRID_WIDE_VECTORS void round_bins(std::span<const Bin> bins, Bin gain,
                                       char* __restrict bytes) {
  const auto rounded = [](float part) {
    return static_cast<char>(static_cast<int>(std::clamp(part, -127.0F, 127.0F) + 128.5F) - 128);
  };
  for (size_t i = 0; i < bins.size(); ++i) {
    const Bin bin = bins[i] * gain;
    bytes[2 * i] = rounded(bin.real());
    bytes[2 * i + 1] = rounded(bin.imag());
  }
}

CHIRPGRID_WIDE_VECTORS void turn_samples(const int8_t* parts, float sign, const Bin* phasors,
                                         std::span<Bin> series) {
  for (size_t i = 0; i < series.size(); ++i)
    series[i] = Bin(sign * parts[2 * i], -sign * parts[2 * i + 1]) * phasors[i];
}

Bin phasor_of(double turns) {
  return Bin(std::polar(1.0, 2 * std::numbers::pi * (turns - std::floor(turns))));
}

}  // namespace

RowTransform::RowTransform(const RowLayout& layout)
    : layout_(layout),
      phasors_(layout.row_frames),
      series_(layout.row_frames),
      bins_(layout.row_frames) {
  if (!std::has_single_bit(series_.size())) plan_.emplace(FftwKind::kNegative, series_.size());
}

// The phasors move the band's first own bin to bin 0, and undo the half turn a sample that a unit
// has.
void RowTransform::choose_band(int band) {
  constexpr int64_t kRun = 256;
  band_ = band;
  const StreamLayout& bands = layout_.bands;
  const double center_bin =
      (bands.band_center_hz(band) - bands.stream.center_frequency_hz) / layout_.bin_hz();
  const double turns = 0.5 + (center_bin - static_cast<double>(layout_.own_bins(band).first)) /
                                 static_cast<double>(layout_.row_frames);
  std::array<Bin, kRun> run;
  for (int64_t i = 0; i < kRun; ++i) run[i] = phasor_of(turns * static_cast<double>(i));
  for (int64_t first = 0; first < layout_.row_frames; first += kRun) {
    const Bin start = phasor_of(turns * static_cast<double>(first));
    for (int64_t i = 0; i < std::min(kRun, layout_.row_frames - first); ++i)
      phasors_[first + i] = start * run[i];
  }
}

void RowTransform::start_row(int64_t first_frame) {
  first_frame_ = first_frame;
  recorded_frames_ = 0;
  std::ranges::fill(series_, 0);
}

void RowTransform::add_piece(std::string_view bytes, int64_t unit_sample, int64_t frame) {
  const int64_t at = frame - first_frame_;
  recorded_frames_ += std::ssize(bytes) / 2;
  turn_samples(reinterpret_cast<const int8_t*>(bytes.data()), (unit_sample - at) % 2 == 0 ? 1 : -1,
               &phasors_[at], std::span(series_).subspan(at, bytes.size() / 2));
}

float RowTransform::finish_row(std::span<char> bytes) {
  const float share = layout_.recorded_share(recorded_frames_);
  if (share == 0) return 0;
  if (plan_) {
    plan_->run(reinterpret_cast<const float*>(series_.data()),
               reinterpret_cast<float*>(bins_.data()));
  } else {
    fourier_transform(series_, ExponentSign::kNegative, bins_);
  }
  // The filter bank mixed each band down from the stream's first sample on. With that phase put
  // back, a tone stays coherent as it crosses from one band's bins to the next.
  const StreamLayout& bands = layout_.bands;
  const int64_t frame = first_frame_ + (bands.passes_through() ? 0 : kFilterFrames / 2);
  const int64_t mixed =
      frame % bands.channels * bands.decimation % bands.channels * (bands.first_channel + band_);
  const Bin phase = phasor_of(static_cast<double>(mixed % bands.channels) / bands.channels);

  const std::span<const Bin> own = std::span(bins_).first(bytes.size() / 2);
  const std::vector<float> levels = noise_levels(
      own, static_cast<float>(kUnitSamplePower * static_cast<double>(recorded_frames_)));
  for (int64_t index = 0; index < std::ssize(levels); ++index) {
    const std::span<const Bin> block = block_of(own, index, std::ssize(levels));
    round_bins(block, phase * (kVoltageSteps * std::sqrt(2 / levels[index])),
               &bytes[2 * (block.data() - own.data())]);
  }
  return share;
}

void decorrelate(std::span<const char> other, std::span<char> row) {
  const auto bin_of = [](std::span<const char> bytes, int64_t bin) {
    return Bin(static_cast<int8_t>(bytes[2 * bin]), static_cast<int8_t>(bytes[2 * bin + 1]));
  };
  const int64_t bins = std::ssize(row) / 2;
  const int64_t blocks = bins / kCorrelationBins;
  std::vector<Bin> rest;
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t first = bins * block / blocks;
    const int64_t end = bins * (block + 1) / blocks;
    Bin shared;
    float powers = 1;
    for (int64_t bin = first; bin < end; ++bin) {
      const float power = std::norm(bin_of(other, bin));
      if (power > kHighestCounted * kVoltageNoise) continue;
      shared += bin_of(row, bin) * std::conj(bin_of(other, bin));
      powers += power;
    }
    shared /= powers;
    if (std::abs(shared) < kLeastCorrelation) continue;
    rest.clear();
    for (int64_t bin = first; bin < end; ++bin)
      rest.push_back(bin_of(row, bin) - shared * bin_of(other, bin));
    const float level =
        noise_levels(rest, kLeastOwnShare * kVoltageNoise)[kCorrelationBins / kLevelBlockBins / 2];
    round_bins(rest, std::sqrt((kVoltageNoise - 1.0F / 6) / level), &row[2 * first]);
  }
}

}  // namespace chirpgrid::tones

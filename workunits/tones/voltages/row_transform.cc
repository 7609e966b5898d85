#include "workunits/tones/voltages/row_transform.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/dsp/fft.h"
#include "workunits/dsp/wide_vectors.h"
#include "workunits/split/layout.h"
#include "workunits/tones/plan/paths.h"

namespace chirpgrid::tones {
namespace {

using Bin = std::complex<double>;

// Of noise, in a band's unit.
constexpr double kUnitSamplePower = 2 * (kUnitNoiseSteps * kUnitNoiseSteps + 1.0 / 12);
// A long sum needs the noise level to 1%, which is closer than the split flattens it. So each bin
// is divided by the mean of the blocks around it, or of its own if that is clearly higher.
constexpr int64_t kLevelBlockBins = 128;
constexpr int64_t kLevelReachBlocks = 3;
constexpr double kRaisedBlock = 1.35;
constexpr double kHighestCounted = 6;      // Of the level. A tone must not raise its own noise.
constexpr double kCountedShare = 0.99752;  // Of the noise: 1 - exp(-kHighestCounted).
constexpr int64_t kCorrelationBins = 512;
constexpr double kLeastCorrelation = 0.2;  // Less does no harm, and chance does not reach it.
constexpr double kLeastOwnShare = 0.25;    // Of a row. Under this, what is left is mostly rounding.

CHIRPGRID_WIDE_VECTORS double mean_counted_power(std::span<const Bin> bins, double level) {
  std::array<double, kLevelBlockBins> powers{};
  for (size_t i = 0; i < bins.size(); ++i)
    powers[i] = std::min(std::norm(bins[i]), kHighestCounted * level);
  std::array<double, 8> sums{};
  for (size_t first = 0; first < powers.size(); first += sums.size()) {
    for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += powers[first + lane];
  }
  return std::reduce(sums.begin(), sums.end()) / kCountedShare / static_cast<double>(bins.size());
}

std::span<const Bin> block_of(std::span<const Bin> bins, int64_t block, int64_t blocks) {
  const int64_t first = std::ssize(bins) * block / blocks;
  return bins.subspan(first, std::ssize(bins) * (block + 1) / blocks - first);
}

// One for each block. `usual` is the level of plain noise.
std::vector<double> noise_levels(std::span<const Bin> bins, double usual) {
  const int64_t blocks = (std::ssize(bins) + kLevelBlockBins - 1) / kLevelBlockBins;
  std::vector<double> own(blocks);
  for (int64_t block = 0; block < blocks; ++block) {
    own[block] = mean_counted_power(block_of(bins, block, blocks), usual);
    for (double level = usual; own[block] > kRaisedBlock * level;) {
      level = own[block];
      own[block] = mean_counted_power(block_of(bins, block, blocks), level);
    }
  }
  std::vector<double> levels(blocks);
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t first = std::max<int64_t>(block - kLevelReachBlocks, 0);
    const int64_t end = std::min(block + kLevelReachBlocks + 1, blocks);
    // A notch says nothing of the noise beside it.
    double sum = 0;
    double count = 0;
    for (int64_t other = first; other < end; ++other) {
      if (kRaisedBlock * own[other] < usual) continue;
      sum += own[other];
      ++count;
    }
    const double around = count > 0 ? sum / count : usual;
    levels[block] = own[block] > kRaisedBlock * around ? own[block] : around;
  }
  return levels;
}

CHIRPGRID_WIDE_VECTORS void round_bins(std::span<const Bin> bins, Bin gain,
                                       char* __restrict bytes) {
  const auto rounded = [](double part) {
    return static_cast<char>(static_cast<int>(std::clamp(part, -127.0, 127.0) + 128.5) - 128);
  };
  for (size_t i = 0; i < bins.size(); ++i) {
    const Bin bin = bins[i] * gain;
    bytes[2 * i] = rounded(bin.real());
    bytes[2 * i + 1] = rounded(bin.imag());
  }
}

CHIRPGRID_WIDE_VECTORS void turn_samples(const int8_t* parts, double sign, const Bin* phasors,
                                         std::span<Bin> series) {
  for (size_t i = 0; i < series.size(); ++i)
    series[i] = Bin(sign * parts[2 * i], -sign * parts[2 * i + 1]) * phasors[i];
}

// In 64-bit fixed point, whose multiples are exact.
uint64_t fixed_turns(double turns) {
  return static_cast<uint64_t>(std::ldexp(turns - std::floor(turns), 63)) << 1;
}

Bin phasor_of(uint64_t turns) {
  return std::polar(1.0, 2 * std::numbers::pi * std::ldexp(static_cast<double>(turns), -64));
}

}  // namespace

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
    double powers = 1;
    for (int64_t bin = first; bin < end; ++bin) {
      const double power = std::norm(bin_of(other, bin));
      if (power > kHighestCounted * kVoltageNoise) continue;
      shared += bin_of(row, bin) * std::conj(bin_of(other, bin));
      powers += power;
    }
    shared /= powers;
    if (std::abs(shared) < kLeastCorrelation) continue;
    rest.clear();
    for (int64_t bin = first; bin < end; ++bin)
      rest.push_back(bin_of(row, bin) - shared * bin_of(other, bin));
    const double level =
        noise_levels(rest, kLeastOwnShare * kVoltageNoise)[kCorrelationBins / kLevelBlockBins / 2];
    round_bins(rest, std::sqrt((kVoltageNoise - 1.0 / 6) / level), &row[2 * first]);
  }
}

RowTransform::RowTransform(int64_t row_frames)
    : phasors_(row_frames), series_(row_frames), bins_(row_frames) {
  if (!std::has_single_bit(series_.size())) plan_.emplace(FftwKind::kNegative, series_.size());
}

BandSpectra RowTransform::transform(const BandRecipe& band, int64_t polarisations,
                                    const PieceReader& read) {
  const size_t spectrum_bytes = size_t{2} * band.bins();
  BandSpectra spectra{std::string(spectrum_bytes * band.spectra_size(), '\0'),
                      std::vector<bool>(band.spectra_size())};
  const auto bytes_of = [&](int64_t index) {
    return std::span(spectra.bytes).subspan(spectrum_bytes * index, spectrum_bytes);
  };
  make_phasors(band.turns_per_frame());
  for (int index = 0; index < band.spectra_size(); ++index) {
    const int64_t first_of_row = index - index % polarisations;
    if (index > first_of_row && !spectra.is_made[index - 1]) continue;
    if (!transform_row(band.spectra(index), read, bytes_of(index))) continue;
    for (int64_t other = first_of_row; other < index; ++other)
      decorrelate(bytes_of(other), bytes_of(index));
    spectra.is_made[index] = true;
  }
  return spectra;
}

void RowTransform::make_phasors(double turns_per_frame) {
  constexpr int64_t kRun = 256;
  const uint64_t turns = fixed_turns(turns_per_frame);
  std::array<Bin, kRun> run;
  for (int64_t i = 0; i < kRun; ++i) run[i] = phasor_of(turns * i);
  for (int64_t first = 0; first < row_frames(); first += kRun) {
    const Bin start = phasor_of(turns * first);
    for (int64_t i = 0; i < std::min(kRun, row_frames() - first); ++i)
      phasors_[first + i] = start * run[i];
  }
}

bool RowTransform::transform_row(const v1::ToneRecipe::Spectrum& spectrum, const PieceReader& read,
                                 std::span<char> bytes) {
  int64_t recorded_frames = 0;
  int64_t end = 0;
  for (const v1::ToneRecipe::Piece& piece : spectrum.pieces()) {
    const std::optional<std::string> samples = read(piece);
    if (!samples) return false;
    const int64_t first = piece.first_frame();
    std::fill(series_.begin() + end, series_.begin() + first, 0);
    // The phasors undo a unit's half turn a sample, but count from the start of the row.
    turn_samples(reinterpret_cast<const int8_t*>(samples->data()),
                 (piece.first_sample() - first) % 2 == 0 ? 1 : -1, &phasors_[first],
                 std::span(series_).subspan(first, piece.samples()));
    recorded_frames += piece.samples();
    end = first + piece.samples();
  }
  if (recorded_frames == 0) return true;
  std::fill(series_.begin() + end, series_.end(), 0);
  if (plan_) {
    plan_->run(reinterpret_cast<const double*>(series_.data()),
               reinterpret_cast<double*>(bins_.data()));
  } else {
    fourier_transform(series_, ExponentSign::kNegative, bins_);
  }
  const Bin phase = phasor_of(fixed_turns(spectrum.phase_turns()));
  const std::span<const Bin> own = std::span(bins_).first(bytes.size() / 2);
  const std::vector<double> levels =
      noise_levels(own, kUnitSamplePower * static_cast<double>(recorded_frames));
  for (int64_t index = 0; index < std::ssize(levels); ++index) {
    const std::span<const Bin> block = block_of(own, index, std::ssize(levels));
    round_bins(block, phase * (kVoltageSteps * std::sqrt(2 / levels[index])),
               &bytes[2 * (block.data() - own.data())]);
  }
  return true;
}

SampleRange bins_in_unit(const BandRecipe& band, int64_t unit_bins) {
  const int64_t first = std::clamp<int64_t>(band.first_bin(), 0, unit_bins);
  return {first, std::clamp(int64_t{band.first_bin()} + band.bins(), first, unit_bins) - first};
}

void copy_to_unit(const BandRecipe& band, const BandSpectra& spectra, int64_t unit_bins,
                  std::string& samples) {
  const SampleRange bins = bins_in_unit(band, unit_bins);
  for (int64_t i = 0; bins.count > 0 && i < band.spectra_size(); ++i) {
    std::copy_n(&spectra.bytes[2 * (i * band.bins() + bins.first - band.first_bin())],
                2 * bins.count, &samples[2 * (i * unit_bins + bins.first)]);
  }
}

}  // namespace chirpgrid::tones

#include "workunits/signals/events/rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>
#include <optional>

#include "workunits/dsp/fft.h"
#include "workunits/formats/unit_samples.h"
#include "workunits/signals/pictures/cutout.h"
#include "workunits/split/recorded_samples.h"

namespace chirpgrid::events {
namespace {

using Amplitudes = std::vector<std::complex<float>>;

constexpr double kLeastRowsAUnit = 3.5;  // As in the tone search.
constexpr size_t kLevelledBins = 1024;   // Their median is good to 4.5%.
constexpr double kLeastToneBins = 1;     // It is within 2% of the matched filter of a plain FFT.

// Cleaning leaves the noise up to 2 dB uneven across a unit.
void append_levelled(std::span<const std::complex<double>> bins, std::vector<float>& values) {
  const size_t stretches = std::max<size_t>(bins.size() / kLevelledBins, 1);
  for (size_t i = 0; i < stretches; ++i) {
    const size_t first = bins.size() * i / stretches;
    const auto stretch = bins.subspan(first, bins.size() * (i + 1) / stretches - first);
    std::vector<double> powers;
    for (const std::complex<double>& bin : stretch) powers.push_back(std::norm(bin));
    const double scale = std::sqrt(2 / noise_level(std::move(powers), 1));
    for (const std::complex<double>& bin : stretch) {
      values.push_back(static_cast<float>(scale * bin.real()));
      values.push_back(static_cast<float>(scale * bin.imag()));
    }
  }
}

std::vector<UnitRow> voltage_rows(const UnitSamples& source, double row_s) {
  const UnitFrame& frame = source.unit.frame;
  const v1::Band& band = source.unit.settings.band();
  std::vector<std::complex<double>> samples = source.recorded.empty()
                                                  ? decode_samples(source.unit.settings.samples())
                                                  : decode_recorded_samples(source.recorded);
  const double rate_hz = band.sample_rate_hz();
  const double recorded = std::min(frame.duration_s * rate_hz, 1.0 * std::ssize(samples));
  const double wanted = std::min(row_s * rate_hz, recorded / kLeastRowsAUnit);
  const size_t length = std::bit_floor(static_cast<size_t>(std::numbers::sqrt2 * wanted) | 8U);
  const auto count = static_cast<size_t>(std::lround(recorded / static_cast<double>(length)));
  samples.resize(static_cast<size_t>(recorded));
  samples.resize(count * length);

  const double bin_hz = rate_hz / static_cast<double>(length);
  const auto edge_at = [&](double hz) {
    return static_cast<size_t>(std::clamp(std::ceil((hz - band.base_frequency_hz()) / bin_hz), 0.0,
                                          static_cast<double>(length)));
  };
  const size_t first_bin = edge_at(frame.low_hz);
  std::vector<UnitRow> rows;
  std::vector<std::complex<double>> bins(length);
  for (size_t i = 0; i < count; ++i) {
    fourier_transform(std::span(samples).subspan(i * length, length), ExponentSign::kPositive,
                      bins);
    rows.push_back({.start_s = frame.start_s + static_cast<double>(i) / bin_hz,
                    .length_s = 1 / bin_hz,
                    .low_hz = band.base_frequency_hz() + static_cast<double>(first_bin) * bin_hz,
                    .bin_hz = bin_hz,
                    .polarisation = source.polarisation});
    append_levelled(std::span(bins).subspan(first_bin, edge_at(frame.high_hz) - first_bin),
                    rows.back().values);
  }
  return rows;
}

// Powers over the noise, less 1, at every half bin from `shift_bins` above the row's first.
std::vector<float> dechirped_excess(const UnitRow& row, const CellGrid& grid, double shift_bins) {
  const double sweep_bins = grid.drift_hz_per_s * row.length_s / row.bin_hz;
  const size_t length = std::bit_ceil(
      static_cast<size_t>(row.bins() + std::min<double>(std::abs(sweep_bins), row.bins()) + 2));
  Amplitudes bins(2 * length);
  for (size_t i = 0; 2 * i < row.values.size(); ++i)
    bins[i] = {row.values[2 * i], row.values[2 * i + 1]};
  Amplitudes times(2 * length);
  fourier_transform(std::span(bins).first(length), ExponentSign::kNegative,
                    std::span(times).first(length));
  for (size_t i = 0; i < length; ++i) {
    const double x = static_cast<double>(i) / static_cast<double>(length);
    const double turns = shift_bins * x + sweep_bins / 2 * (x - 0.5) * (x - 0.5);
    // A parabola with a mean square of 1.
    const double taper = grid.tapered ? std::sqrt(30.0) * x * (1 - x) : 1;
    times[i] *= std::polar(static_cast<float>(taper / static_cast<double>(length)),
                           static_cast<float>(2 * std::numbers::pi * (turns - std::floor(turns))));
  }
  fourier_transform(times, ExponentSign::kPositive, bins);
  std::vector<float> excess(row.values.size());
  for (size_t i = 0; i < excess.size(); ++i) excess[i] = std::norm(bins[i]) / 2 - 1;
  return excess;
}

// The values lie `step_hz` apart. Those in a masked band become NaN.
void mask_values(std::span<const RecordedBand> masked, double low_hz, double step_hz,
                 std::vector<float>& values) {
  const auto place_of = [&](double hz) {
    const double index = std::ceil((hz - low_hz) / step_hz);
    return values.begin() +
           static_cast<ptrdiff_t>(std::clamp(index, 0.0, 1.0 * std::ssize(values)));
  };
  for (const RecordedBand& band : masked)
    std::fill(place_of(band.low_hz), place_of(band.high_hz), NAN);
}

std::vector<Cell> voltage_cells(const UnitRow& row, const CellGrid& grid,
                                std::span<const RecordedBand> masked) {
  const double center = row.bin_at(grid.center_hz);
  const double shift = center - std::floor(center);
  std::vector<float> excess = dechirped_excess(row, grid, shift);
  mask_values(masked, row.low_hz + shift * row.bin_hz, row.bin_hz / 2, excess);
  const int64_t width = std::max<int64_t>(std::llround(grid.width_hz / row.bin_hz), 1);
  std::vector<Cell> cells;
  for (int i = -grid.reach; i <= grid.reach; ++i) {
    const int64_t middle = std::llround(2 * (std::floor(center) + i * grid.step_hz / row.bin_hz));
    Cell& cell = cells.emplace_back();
    for (int64_t at = middle - width + 1; at < middle + width; at += 2) {
      if (at < 0 || at >= std::ssize(excess) || std::isnan(excess[at])) continue;
      cell = {cell.excess + excess[at], cell.variance + 1, cell.bins + 1};
    }
  }
  return cells;
}

std::vector<Cell> power_cells(const UnitRow& row, const CellGrid& grid,
                              std::span<const RecordedBand> masked) {
  std::vector<float> sigmas = row.values;
  mask_values(masked, row.low_hz, row.bin_hz, sigmas);
  const auto correlation = static_cast<float>(row.bin_correlation);
  std::vector<Cell> cells;
  for (int i = -grid.reach; i <= grid.reach; ++i) {
    // Bin b reaches from b to b + 1 on this scale.
    const double low = row.bin_at(grid.center_hz + i * grid.step_hz - grid.width_hz / 2) + 0.5;
    const double high = std::min<double>(low + grid.width_hz / row.bin_hz, row.bins());
    Cell& cell = cells.emplace_back();
    float last_weight = 0;
    for (auto bin = static_cast<int64_t>(std::max(low, 0.0)); 1.0 * bin < high; ++bin) {
      if (std::isnan(sigmas[bin])) continue;
      const auto weight = static_cast<float>(std::min(high, bin + 1.0) - std::max(low, 1.0 * bin));
      cell.excess += weight * sigmas[bin];
      cell.variance += weight * (weight + 2 * correlation * std::exchange(last_weight, weight));
      cell.bins += weight;
    }
  }
  return cells;
}

// How many rows after `first` the other starts, if its times and its bins are in step with it.
std::optional<size_t> place_after(const UnitRow& first, const UnitRow& other) {
  const auto is_whole = [](double count) { return std::abs(count - std::round(count)) < 1e-3; };
  const double rows = (other.start_s - first.start_s) / first.length_s;
  if (other.bin_hz != first.bin_hz || !is_whole(rows) || !is_whole(first.bin_at(other.low_hz))) {
    return std::nullopt;
  }
  return std::lround(rows);
}

// The row is as long as `places` of its parts, and is silent where there is none.
UnitRow join(std::span<const UnitRow* const> parts, size_t places) {
  const UnitRow& first = *parts[0];
  UnitRow whole{.start_s = first.start_s,
                .length_s = first.length_s * static_cast<double>(places),
                .low_hz = first.low_hz,
                .bin_hz = first.bin_hz / static_cast<double>(places),
                .polarisation = first.polarisation};
  double high_hz = first.high_hz();
  for (const UnitRow* part : parts) {
    whole.low_hz = std::min(whole.low_hz, part->low_hz);
    high_hz = std::max(high_hz, part->high_hz());
  }
  const auto bin_of = [&](double hz) -> size_t {
    return std::lround((hz - whole.low_hz) / first.bin_hz);
  };
  const size_t length = std::bit_ceil(bin_of(high_hz) + 2);
  Amplitudes times(length * places);
  for (const UnitRow* part : parts) {
    Amplitudes bins(length);
    for (size_t i = 0; 2 * i < part->values.size(); ++i)
      bins.at(bin_of(part->low_hz) + i) = {part->values[2 * i], part->values[2 * i + 1]};
    fourier_transform(bins, ExponentSign::kNegative,
                      std::span(times).subspan(place_after(first, *part).value() * length, length));
  }
  Amplitudes bins(times.size());
  fourier_transform(times, ExponentSign::kPositive, bins);
  const float scale =
      1 / (static_cast<float>(length) * std::sqrt(static_cast<float>(parts.size())));
  for (const std::complex<float>& bin : std::span(bins).first(bin_of(high_hz) * places + 1))
    whole.values.insert(whole.values.end(), {scale * bin.real(), scale * bin.imag()});
  return whole;
}

}  // namespace

std::vector<UnitRow> rows_of(const UnitSamples& samples, double row_s) {
  return holds_spectra(samples.unit.settings)
             ? samples.reader->power_rows(samples.unit, samples.recorded)
             : voltage_rows(samples, row_s);
}

UnitRow cut_row(const UnitRow& row, RecordedBand band) {
  const auto edge_at = [&](double hz) {
    return static_cast<ptrdiff_t>(std::clamp<double>(std::ceil(row.bin_at(hz)), 0, row.bins()));
  };
  const ptrdiff_t first = edge_at(band.low_hz);
  return {row.start_s,
          row.length_s,
          row.low_hz + static_cast<double>(first) * row.bin_hz,
          row.bin_hz,
          row.polarisation,
          row.degrees_of_freedom,
          row.bin_correlation,
          {row.values.begin() + first * row.values_a_bin(),
           row.values.begin() + edge_at(band.high_hz) * row.values_a_bin()}};
}

void round_to_steps(UnitRow& row) {
  for (float& value : row.values)
    value = kRowStep * std::clamp(std::round(value / kRowStep), -127.0F, 127.0F);
}

std::vector<UnitRow> joined_rows(std::span<const UnitRow> rows) {
  // A unit has about so many rows, and those of the next are seldom in step with them.
  constexpr double kMostJoined = 4;
  const size_t places = std::bit_floor(static_cast<size_t>(
      std::min(std::numbers::sqrt2 * kLongestRowS / rows[0].length_s, kMostJoined)));
  if (!rows[0].of_voltages() || places < 2) return {};
  std::vector<std::vector<const UnitRow*>> groups;
  std::map<int, size_t> last_groups;  // By polarisation.
  for (const UnitRow& row : rows) {
    const auto last = last_groups.find(row.polarisation);
    if (last == last_groups.end() ||
        place_after(*groups[last->second][0], row).value_or(places) >= places) {
      last_groups[row.polarisation] = groups.size();
      groups.emplace_back();
    }
    groups[last_groups[row.polarisation]].push_back(&row);
  }
  std::vector<UnitRow> joined;
  for (const auto& parts : groups) joined.push_back(join(parts, places));
  return joined;
}

double tone_width_hz(const UnitRow& row, double drift_hz_per_s) {
  if (row.of_voltages()) return row.bin_hz;
  return std::hypot(kLeastToneBins * row.bin_hz, drift_hz_per_s * row.length_s);
}

std::vector<Cell> cells_of(const UnitRow& row, const CellGrid& grid,
                           std::span<const RecordedBand> masked) {
  return (row.of_voltages() ? voltage_cells : power_cells)(row, grid, masked);
}

}  // namespace chirpgrid::events

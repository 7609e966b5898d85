#include "workunits/tones/filterbank/layout.h"

#include <algorithm>
#include <cmath>

#include "workunits/tones/filterbank/noise/noise.h"
#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr int64_t kWantedUnitBytes = 4 << 20;
// Cleaning needs some rows to tell what is steady from what is not.
constexpr int64_t kLeastAveragedRows = 16;
constexpr double kMostAveragedSmear = 0.5;
constexpr int64_t kOwnChannelsAMargin = 4;
constexpr int64_t kSpareMarginChannels = 16;
constexpr double kSharedChannels = 2.5;
constexpr int64_t kMostContextChannels = 4096;

int64_t divide_up(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

// The cells of width 1 that the interval touches, of `count` that start at 0. Rounding errors in
// the interval's ends add none.
SampleRange cells_touched(double low, double high, int64_t count) {
  constexpr double kSlack = 1e-3;
  const auto within = [&](double edge) {
    return static_cast<int64_t>(std::clamp(edge, 0.0, static_cast<double>(count)));
  };
  const int64_t first = within(std::floor(low + kSlack));
  return {first, std::max<int64_t>(within(std::ceil(high - kSlack)) - first, 0)};
}

SampleRange even_part(int64_t count, int64_t part, int64_t parts) {
  const auto edge = [&](int64_t at) { return count / parts * at + count % parts * at / parts; };
  return {edge(part), edge(part + 1) - edge(part)};
}

// A number that leaves none over is worth up to twice the rows.
int64_t spectra_to_average(int64_t spectra, double smear_a_spectrum) {
  const int64_t for_rows = spectra / kLeastAveragedRows;
  const auto most = static_cast<int64_t>(std::max(
      std::min(static_cast<double>(for_rows), kMostAveragedSmear / smear_a_spectrum), 1.0));
  for (int64_t count = most; 2 * count > most; --count) {
    if (spectra % count == 0 && (count == most || spectra / count <= kMostPowerRows)) return count;
  }
  return most;
}

}  // namespace

SpectraLayout::SpectraLayout(const SpectraShape& shape, const Stream& stream, FrequencyRange range,
                             const Settings& settings, const Rounding& rounding)
    : shape_(shape),
      settings_(settings),
      rounding_(rounding),
      end_s_(stream.start_s + stream.duration_s()),
      spectra_(cells_touched(stream.start_s / shape.spectrum_s, end_s_ / shape.spectrum_s,
                             shape.spectra)),
      channels_(cells_touched((range.low_hz - hz_of(-0.5)) / shape.channel_hz,
                              (range.high_hz - hz_of(-0.5)) / shape.channel_hz, shape.channels)) {
  if (spectra_.count == 0 || channels_.count == 0) return;
  spectra_a_row_ = spectra_to_average(spectra_.count, most_smear());
  rows_ = spectra_.count / spectra_a_row_;

  // Long sums at fast drifts need wide margins, and so may not fit in a unit.
  const auto fits = [&](int64_t rows) {
    const int64_t bins = std::min(own_channels_for(rows) + 2 * margin_for(rows), shape.channels);
    return bins <= kMostPowerBins && rows * bins <= kMostSampleBytes;
  };
  int64_t rows = std::min<int64_t>(rows_, kMostPowerRows);
  while (rows > 1 && !fits(rows)) --rows;
  slots_ = divide_up(rows_, rows);
  rows = divide_up(rows_, slots_);
  margin_ = margin_for(rows);
  const bool is_all_margin = shape.channels <= own_channels_for(rows) + margin_;
  bands_ = is_all_margin ? 1 : divide_up(channels_.count, own_channels_for(rows));
}

int64_t SpectraLayout::margin_for(int64_t rows) const {
  const double sweep = std::min((static_cast<double>(rows) / 2 + 1) * most_smear(),
                                static_cast<double>(kMostPowerBins) / 8);
  return divide_up(static_cast<int64_t>(sweep) + kSpareMarginChannels, kCellBins) * kCellBins;
}

int64_t SpectraLayout::own_channels_for(int64_t rows) const {
  const int64_t wanted = std::min<int64_t>(kWantedUnitBytes / rows, kMostPowerBins / 4);
  return std::min(std::max(wanted, kOwnChannelsAMargin * margin_for(rows)), channels_.count);
}

SampleRange SpectraLayout::widened(SampleRange channels, int64_t by) const {
  const int64_t first = std::max<int64_t>(channels.first - by, 0);
  return {first, std::min(channels.end() + by, shape_.channels) - first};
}

double SpectraLayout::nominal_degrees_of_freedom() const {
  return std::clamp(4 * shape_.channel_hz * row_s() * rounding_.efficiency, 2.0,
                    kMostDegreesOfFreedom);
}

v1::ToneSearch::Powers SpectraLayout::nominal_noise() const {
  v1::ToneSearch::Powers noise;
  noise.set_degrees_of_freedom(nominal_degrees_of_freedom());
  noise.set_highest_sigmas(rounding_.highest_sigmas * std::sqrt(spectra_a_row_));
  return noise;
}

UnitCut SpectraLayout::cut(int64_t unit) const {
  const int64_t slot = unit / bands_;
  const SampleRange rows = even_part(rows_, slot, slots_);
  UnitCut cut;
  cut.rows = static_cast<int>(rows.count);
  cut.spectra_a_row = spectra_a_row_;
  cut.spectra = {spectra_.first + rows.first * spectra_a_row_, rows.count * spectra_a_row_};
  if (slot == slots_ - 1) cut.spectra.count = spectra_.end() - cut.spectra.first;
  cut.own = even_part(channels_.count, unit % bands_, bands_);
  cut.own.first += channels_.first;
  cut.held = widened(cut.own, margin_);
  cut.window = widened(cut.held, std::min(kWantedUnitBytes / rows.count / 4 / kCellBins * kCellBins,
                                          kMostContextChannels));

  // Neighbours share a few channels, so that a tone on the border counts in one at least.
  const bool is_first = cut.own.first == channels_.first;
  const bool is_last = cut.own.end() == channels_.end();
  cut.place = {
      .band = static_cast<int>(unit % bands_),
      .slot = slot,
      .start_s = static_cast<double>(cut.spectra.first) * shape_.spectrum_s,
      .duration_s = static_cast<double>(cut.spectra.count) * shape_.spectrum_s,
      .usable = {
          hz_of(static_cast<double>(cut.own.first) - 0.5 - (is_first ? 0 : kSharedChannels)),
          hz_of(static_cast<double>(cut.own.end()) - 0.5 + (is_last ? 0 : kSharedChannels))}};
  if (slot == slots_ - 1)
    cut.place.duration_s = std::max(cut.place.duration_s, end_s_ - cut.place.start_s);
  return cut;
}

UnitCut SpectraLayout::only_rows(UnitCut cut, int first_row, int end_row) const {
  const int64_t before = first_row * spectra_a_row_;
  const int64_t end = end_row < cut.rows ? end_row * spectra_a_row_ : cut.spectra.count;
  cut.rows = end_row - first_row;
  cut.spectra = {cut.spectra.first + before, end - before};
  cut.place.start_s = static_cast<double>(cut.spectra.first) * shape_.spectrum_s;
  cut.place.duration_s = static_cast<double>(cut.spectra.count) * shape_.spectrum_s;
  return cut;
}

v1::Unit SpectraLayout::blank_unit(const UnitCut& cut, const v1::ToneSearch::Powers& noise) const {
  v1::ToneSearch search;
  search.set_rows(cut.rows);
  search.set_bins(static_cast<uint32_t>(cut.held.count));
  search.set_bin_hz(shape_.channel_hz);
  search.set_row_length_s(row_s());
  *search.mutable_powers() = noise;
  return make_blank_unit(search, hz_of(static_cast<double>(cut.held.first)), settings_,
                         static_cast<double>(channels_.count * slots_));
}

}  // namespace chirpgrid::tones::filterbank

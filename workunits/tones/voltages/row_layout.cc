#include "workunits/tones/voltages/row_layout.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "workunits/dsp/filters/band_filter.h"
#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {
namespace {

constexpr double kDefaultRowS = 14;
// Longer rows of a short recording would cost far more than its narrowband search.
constexpr double kLeastRows = 3.5;
constexpr double kLeastRowShare = 0.125;  // That is recorded. With less, a row adds only noise.
// A tone at the edge of a unit's own bins counts in both units, whichever way noise moves it.
constexpr int64_t kSharedBins = 4;
// A unit with far fewer values would take longer to lease and report than to search.
constexpr int64_t kGroupValues = 1 << 19;

// From 8 to 15 times a power of two, which transforms quickly.
int64_t quick_length_within(double frames) {
  const auto whole = static_cast<uint64_t>(frames);
  return static_cast<int64_t>(whole - whole % std::max<uint64_t>(std::bit_floor(whole) / 8, 1));
}

int64_t choose_row_frames(const StreamLayout& bands, const Settings& settings) {
  const double longest =
      std::min(settings.longest_fft_s.value_or(kDefaultRowS) * bands.band_rate_hz(),
               static_cast<double>(bands.frames) / kLeastRows);
  return quick_length_within(std::max<double>(longest, bands.shape.longest_fft));
}

}  // namespace

RowLayout::RowLayout(const StreamLayout& layout, std::vector<size_t> streams,
                     const Settings& settings)
    : bands(layout),
      polarisations(std::move(streams)),
      row_frames(choose_row_frames(layout, settings)) {
  rows = static_cast<int64_t>(static_cast<double>(bands.frames) / static_cast<double>(row_frames) +
                              1 - kLeastRowShare);
  // No band has more own bins than a row has frames, and a unit should have room for as many again.
  const int64_t most_spectra_bins = kMostSampleBytes / 2 / std::ssize(polarisations);
  rows_a_sum =
      std::min({rows, std::max<int64_t>(std::llround(settings.longest_sum_s * bin_hz()), 2),
                int64_t{kMostVoltageRows}, most_spectra_bins / (3 * row_frames / 2)});
  if (rows_a_sum == 0) return;
  sums = (rows + rows_a_sum - 1) / rows_a_sum;

  const double sweep_bins =
      settings.max_drift_hz_per_s * static_cast<double>(rows_a_sum) / std::pow(bin_hz(), 2);
  const int64_t spacing_bins = row_frames * bands.decimation / bands.channels;
  const int64_t room =
      std::min<int64_t>(most_spectra_bins / rows_a_sum, kMostVoltageBins) - row_frames;
  margin_bins =
      std::min({static_cast<int64_t>(sweep_bins / 2) + 4 * kSharedBins, spacing_bins, room / 2});
  bands_a_group = static_cast<int>(
      std::max<int64_t>(kGroupValues / (rows_a_sum * std::ssize(polarisations) * spacing_bins), 1));
}

int64_t RowLayout::first_own_bin(int band) const {
  const double half_spacing_hz = bands.stream.sample_rate_hz / bands.channels / 2;
  const double edge_hz = band == 0 ? bands.selected.low_hz
                         : band == bands.bands
                             ? bands.selected.high_hz
                             : std::clamp(bands.band_center_hz(band) - half_spacing_hz,
                                          bands.selected.low_hz, bands.selected.high_hz);
  return std::llround((edge_hz - bands.stream.center_frequency_hz) / bin_hz());
}

SampleRange RowLayout::own_bins(int band) const {
  const int64_t first = first_own_bin(band);
  return {first, std::min(first_own_bin(band + 1) - first, row_frames)};
}

SampleRange RowLayout::group_bins(int group) const {
  const int64_t first = first_own_bin(first_band(group));
  return {first, own_bins(first_band(group + 1) - 1).end() - first};
}

SampleRange RowLayout::unit_bins(int group) const {
  const SampleRange own = group_bins(group);
  return {own.first - margin_bins, own.count + 2 * margin_bins};
}

SampleRange RowLayout::frames_of_sum(int64_t sum) const {
  const int64_t first = sum == 0 ? 0 : (rows - rows_a_sum) * sum / (sums - 1) * row_frames;
  return {first, std::min(rows_a_sum * row_frames, bands.frames - first)};
}

int64_t RowLayout::end_of_slot(int64_t slot) const {
  if (slot + 1 == bands.slots) return bands.frames;
  return (bands.first_frame(slot) + bands.unit_samples + bands.first_frame(slot + 1)) / 2;
}

int64_t RowLayout::slot_for(int64_t frame) const {
  // Slots are evenly spaced, so this is within a step or two.
  int64_t slot = frame * (bands.slots - 1) / bands.frames;
  while (slot > 0 && end_of_slot(slot - 1) > frame) --slot;
  while (end_of_slot(slot) <= frame) ++slot;
  return slot;
}

SampleRange RowLayout::slots_of_sum(int64_t sum) const {
  const SampleRange frames = frames_of_sum(sum);
  const int64_t first = slot_for(frames.first);
  return {first, slot_for(frames.end() - 1) + 1 - first};
}

// It moves the band's first own bin to bin 0, and undoes the half turn a sample that a unit has.
double RowLayout::turns_per_frame(int band) const {
  const double center_bin =
      (bands.band_center_hz(band) - bands.stream.center_frequency_hz) / bin_hz();
  return 0.5 +
         (center_bin - static_cast<double>(own_bins(band).first)) / static_cast<double>(row_frames);
}

// The filter bank mixed each band down from the stream's first sample on. With that phase put back,
// a tone stays coherent as it crosses from one band's bins to the next.
double RowLayout::phase_turns(int band, int64_t first_frame) const {
  const int64_t frame = first_frame + (bands.passes_through() ? 0 : kFilterFrames / 2);
  const int64_t mixed =
      frame % bands.channels * bands.decimation % bands.channels * (bands.first_channel + band);
  return static_cast<double>(mixed % bands.channels) / bands.channels;
}

UnitPlace RowLayout::place(int group, int64_t sum) const {
  SampleRange frames = frames_of_sum(sum);
  // The few frames that make no row are the narrowband search's alone.
  if (sum + 1 == sums) frames.count = bands.frames - frames.first;
  const SampleRange own = group_bins(group);
  return {.band = first_band(group),
          .slot = sum,
          .start_s =
              bands.place(0, 0).start_s + static_cast<double>(frames.first) / bands.band_rate_hz(),
          .duration_s = static_cast<double>(frames.count) / bands.band_rate_hz(),
          .usable = {std::max(bin_frequency_hz(own.first - kSharedBins), bands.selected.low_hz),
                     std::min(bin_frequency_hz(own.end() + kSharedBins), bands.selected.high_hz)}};
}

float RowLayout::recorded_share(int64_t frames) const {
  const double share = static_cast<double>(frames) / static_cast<double>(row_frames);
  return share < kLeastRowShare ? 0 : static_cast<float>(share);
}

std::vector<float> RowLayout::usual_shares() const {
  std::vector<float> shares((rows_a_sum - 1) * polarisations.size(), 1);
  shares.insert(shares.end(), polarisations.size(),
                recorded_share(frames_of_sum(sums - 1).count - (rows_a_sum - 1) * row_frames));
  return shares;
}

v1::ToneSearch RowLayout::search(int group, std::span<const float> recorded_shares) const {
  v1::ToneSearch search;
  search.set_rows(rows_a_sum);
  search.set_bins(unit_bins(group).count);
  search.set_bin_hz(bin_hz());
  search.set_row_length_s(1 / bin_hz());
  search.mutable_voltages()->set_polarisations(polarisations.size());
  search.mutable_voltages()->mutable_recorded_shares()->Add(recorded_shares.begin(),
                                                            recorded_shares.end());
  return search;
}

}  // namespace chirpgrid::tones

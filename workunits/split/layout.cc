#include "workunits/split/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "workunits/dsp/filters/band_filter.h"
#include "workunits/input_error.h"
#include "workunits/split/scratch_file.h"

namespace chirpgrid {
namespace {

constexpr double kMaxStreamRateHz = 1e9;
constexpr uint32_t kLeastUnitSamples = 1U << 12;
constexpr uint32_t kMostUnitSamples = 1U << 20;
constexpr double kDefaultLongestFftS = 14;
constexpr uint32_t kDefaultLongestFft = 1U << 17;
constexpr double kLeastBandRateHz = 9375;  // At which that FFT just fits that time.
constexpr double kLeastFittedRateHz = 7000;
constexpr double kMostFittedRateHz = 14000;
constexpr double kLeastRecordedShare = 15.0 / 16;  // Of a padded unit, unless it is the smallest.
constexpr int64_t kLeastFrames = 128;
// Of a band's rate. It allows 240 Hz/s at the default longest FFT.
constexpr double kMaxOverlap = 0.36;
constexpr int64_t kUnitHeaderBytes = 400;

uint32_t power_of_two_within(double value, uint32_t least, uint32_t most) {
  return std::bit_floor(static_cast<uint32_t>(std::clamp<double>(value, least, most)));
}

UnitShape choose_shape(const LayoutSettings& settings, const StreamLayout& layout) {
  const double rate_hz = layout.band_rate_hz();
  const auto frames = static_cast<double>(layout.frames);
  uint32_t longest = power_of_two_within(
      std::min(settings.longest_fft_s.value_or(kDefaultLongestFftS) * rate_hz, frames), 64,
      settings.longest_fft_s ? kMostUnitSamples / 4 : kDefaultLongestFft);
  const uint32_t samples = power_of_two_within(
      std::min(8.0 * longest, frames / kLeastRecordedShare), kLeastUnitSamples, kMostUnitSamples);
  // An FFT of half a unit takes four times the work of a quarter, which only short units afford.
  const bool cheap = settings.longest_fft_s || samples / rate_hz <= 10;
  longest = std::min(longest, samples / (cheap ? 2 : 4));
  return {rate_hz, samples, longest, (layout.passes_through() ? 1 : kMaxOverlap) * rate_hz};
}

void set_decimation(int decimation, StreamLayout& layout) {
  layout.decimation = decimation;
  layout.frames = (layout.stream.samples + decimation - 1) / decimation;
  // Only frames whose filter lies wholly in the stream: the others would click at a carrier.
  if (decimation > 1) layout.frames = std::max<int64_t>(layout.frames - kFilterFrames, 0);
}

// A stream of up to about two minutes gets the rate at which it just fills one unit. Otherwise it
// would need two or three that mostly overlap.
void fit_one_unit(const LayoutSettings& settings, StreamLayout& layout) {
  if (layout.passes_through()) return;
  for (int64_t samples = kLeastUnitSamples; samples <= kMostUnitSamples; samples *= 2) {
    const int64_t decimation = (layout.stream.samples - 1) / (samples + kFilterFrames) + 1;
    const double rate_hz = layout.stream.sample_rate_hz / static_cast<double>(decimation);
    if (decimation < 2 || rate_hz < kLeastFittedRateHz || rate_hz > kMostFittedRateHz) continue;
    StreamLayout fitted = layout;
    set_decimation(static_cast<int>(decimation), fitted);
    if (choose_shape(settings, fitted).samples == samples) layout = fitted;
  }
}

bool is_quick_fft_length(int length) {
  if (length > 64 && length % 4 != 0) return false;  // Odd factors cost the most.
  for (const int prime : {2, 3, 5, 7, 11, 13}) {
    while (length % prime == 0) length /= prime;
  }
  return length == 1;
}

// Neighbours overlap by the sweep of the fastest drift in the longest FFT.
void choose_bands(const LayoutSettings& settings, const UnitShape& shape, StreamLayout& layout) {
  layout.bands = 1;
  if (layout.passes_through()) return;
  const double rate_hz = layout.stream.sample_rate_hz;
  const double sweep_hz =
      std::min(settings.max_drift_hz_per_s * shape.longest_fft / shape.rate_hz, shape.max_sweep_hz);
  layout.channels =
      static_cast<int>(std::ceil(rate_hz / (2 * kUsableHalfWidth * shape.rate_hz - sweep_hz)));
  while (!is_quick_fft_length(layout.channels)) ++layout.channels;

  // The fewest channels that reach both ends. One on the Nyquist frequency serves at either end.
  const double reach_hz = kUsableHalfWidth * shape.rate_hz;
  const auto channel_at = [&](double frequency_hz) {
    return (frequency_hz - layout.stream.center_frequency_hz) * layout.channels / rate_hz;
  };
  const auto first = static_cast<int>(std::floor(channel_at(layout.selected.low_hz + reach_hz)));
  const auto last = static_cast<int>(std::ceil(channel_at(layout.selected.high_hz - reach_hz)));
  layout.first_channel = first;
  layout.bands = std::max(last - first, 0) + 1;
  if (last < first) {
    layout.first_channel = static_cast<int>(
        std::lround(channel_at((layout.selected.low_hz + layout.selected.high_hz) / 2)));
  }
}

StreamLayout measure_stream(const Stream& stream, FrequencyRange range) {
  if (!(stream.sample_rate_hz >= 1 && stream.sample_rate_hz <= kMaxStreamRateHz)) {
    throw InputError(fmt::format("the sample rate is {:g} Hz, but must be from 1 to {:g}",
                                 stream.sample_rate_hz, kMaxStreamRateHz));
  }
  if (!(std::abs(stream.center_frequency_hz) <= 1e12)) {
    throw InputError(fmt::format("the centre frequency is {:g} Hz, but must be within 1e12 of 0",
                                 stream.center_frequency_hz));
  }
  StreamLayout layout;
  layout.stream = stream;
  layout.selected = {std::max(range.low_hz, stream.low_hz()),
                     std::min(range.high_hz, stream.high_hz())};
  set_decimation(std::max(static_cast<int>(stream.sample_rate_hz / kLeastBandRateHz), 1), layout);
  return layout;
}

}  // namespace

double StreamLayout::band_center_hz(int band) const {
  return stream.center_frequency_hz + (first_channel + band) * stream.sample_rate_hz / channels;
}

int64_t StreamLayout::first_frame(int64_t slot) const {
  if (slot == 0) return 0;
  const int64_t last = frames - unit_samples;
  return last / (slots - 1) * slot + last % (slots - 1) * slot / (slots - 1);
}

UnitPlace StreamLayout::place(int band, int64_t slot) const {
  const double reach_hz = (passes_through() ? 0.5 : kUsableHalfWidth) * band_rate_hz();
  const int64_t delay = passes_through() ? 0 : kFilterFrames / 2;
  return {
      .band = band,
      .slot = slot,
      .start_s = stream.start_s + static_cast<double>(first_frame(slot) + delay) / band_rate_hz(),
      .duration_s = static_cast<double>(std::min<int64_t>(frames, unit_samples)) / band_rate_hz(),
      .usable = {std::max(band_center_hz(band) - reach_hz, selected.low_hz),
                 std::min(band_center_hz(band) + reach_hz, selected.high_hz)}};
}

v1::Unit StreamLayout::blank_unit(int band) const {
  return make_blank_unit(shape, band_center_hz(band), unit);
}

RecordingLayout lay_out_units(std::span<const Stream> streams, const LayoutSettings& settings,
                              FrequencyRange range) {
  if (!(range.low_hz < range.high_hz)) {
    throw InputError("the range of frequencies must end above its start");
  }
  RecordingLayout recording;
  for (const Stream& stream : streams) {
    StreamLayout& layout = recording.streams.emplace_back(measure_stream(stream, range));
    if (layout.frames < kLeastFrames || layout.selected.low_hz >= layout.selected.high_hz) continue;
    fit_one_unit(settings, layout);
    const UnitShape& shape = layout.shape = choose_shape(settings, layout);
    choose_bands(settings, shape, layout);
    layout.unit_samples = shape.samples;
    const int64_t stride = shape.samples - shape.longest_fft;
    layout.slots = 1 + (std::max<int64_t>(layout.frames - shape.samples, 0) + stride - 1) / stride;
    layout.cleaning.longest_fft = shape.longest_fft;
    layout.cleaning.max_drift_hz_per_s = settings.max_drift_hz_per_s;

    recording.units += layout.units();
    recording.size_bytes += layout.units() * (2 * int64_t{shape.samples} + kUnitHeaderBytes);
    recording.scratch_bytes = std::max(recording.scratch_bytes, Tiling(layout).scratch_bytes());
  }
  return recording;
}

v1::Unit make_blank_unit(const UnitShape& shape, double center_hz, v1::Unit settings) {
  settings.set_format_version(1);
  settings.mutable_samples()->set_encoding(v1::Samples::COMPLEX_INT8);
  settings.mutable_samples()->set_count(shape.samples);
  v1::Band& band = *settings.mutable_band();
  band.set_sample_rate_hz(shape.rate_hz);
  band.set_center_frequency_hz(center_hz);
  band.set_base_frequency_hz(center_hz - shape.rate_hz / 2);
  band.set_edge_divisor(kMostUnitSamples);  // No bin lies below the base.
  return settings;
}

}  // namespace chirpgrid

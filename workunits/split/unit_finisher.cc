#include "workunits/split/unit_finisher.h"

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/filters/band_filter.h"
#include "workunits/split/recorded_samples.h"
#include "workunits/split/whitened_unit.h"
#include "workunits/split/whitening.h"

namespace chirpgrid {
namespace {

constexpr int kBlockLength = split::BlockFilter::kLength;
// Of the stream's power. An alias 130 dB down stays under such noise in the longest FFT.
constexpr double kAliasCover = 5e-8;

double alias_cover(const StreamLayout& layout, double stream_power) {
  return layout.passes_through() ? 0 : kAliasCover * stream_power;
}

// Units get different noise, or a false alarm in it would turn up in them all.
uint64_t seed_of(const Stream& stream, const UnitPlace& place, double mean_power) {
  std::seed_seq sequence{static_cast<uint32_t>(stream.channel),
                         static_cast<uint32_t>(stream.polarisation),
                         static_cast<uint32_t>(stream.segment),
                         static_cast<uint32_t>(place.band),
                         static_cast<uint32_t>(place.slot),
                         std::bit_cast<uint32_t>(static_cast<float>(mean_power))};
  std::array<uint32_t, 2> halves{};
  sequence.generate(halves.begin(), halves.end());
  return std::bit_cast<uint64_t>(halves);
}

clean::CleaningSettings cleaning_settings(const StreamLayout& layout, int band) {
  clean::CleaningSettings settings = layout.cleaning;
  settings.center_hz = layout.band_center_hz(band);
  return settings;
}

// Whitening puts made-up noise where the receiver's filter has left next to nothing.
void note_stop_bands(const Whitening& whitening, double size, clean::BlindMap& blind) {
  const double width = 1.0 / static_cast<double>(whitening.fills.size());
  for (size_t point = 0; point < whitening.fills.size(); ++point) {
    const size_t first = point;
    while (point < whitening.fills.size() && whitening.fills[point] > std::sqrt(0.5F)) ++point;
    if (point > first) blind.add_exactly({0, size, first * width - 0.5, (point - 1) * width - 0.5});
  }
}

void note_masks(const clean::Band& band, clean::BlindMap& blind) {
  if (band.gaps.empty() && band.masked_shares.empty()) return;
  for (int64_t first = 0; first < band.size(); first += kBlockLength) {
    const SampleRange range{first, std::min<int64_t>(kBlockLength, band.size() - first)};
    blind.add({1.0 * first, 1.0 * range.end(), -0.5, 0.5}, 1 - band.recorded_share(range));
  }
}

void report_blinded(const clean::BlindMap& blind, double center_hz, double rate_hz,
                    v1::Cleaning& cleaning) {
  for (const clean::Box& box : blind.blinded()) {
    v1::BlindRange& range = *cleaning.add_blinded();
    range.set_low_hz(center_hz + box.low * rate_hz);
    range.set_high_hz(center_hz + box.high * rate_hz);
    range.set_first_s(box.first / rate_hz);
    range.set_last_s(box.end / rate_hz);
  }
  cleaning.set_blinded_share(blind.blinded_share());
}

}  // namespace

UnitFinisher::BandShape::BandShape(const StreamLayout& layout, std::vector<float> filter_gains)
    : gains(layout.passes_through() ? std::vector<float>(kBlockLength, 1)
                                    : std::move(filter_gains)),
      surveyor(std::min<int64_t>(layout.frames, layout.unit_samples),
               layout.passes_through() ? std::span<const float>() : gains) {}

UnitFinisher::UnitFinisher(const StreamLayout& layout)
    : layout_(layout),
      as_filtered_(layout, band_filter_gains(kBlockLength)),
      lifted_(layout, lift_.band_gains(kBlockLength)) {}

bool UnitFinisher::clean_unit(UnitWorkspace& work, clean::Band& band, double stream_power,
                              clean::BlindMap& blind, FinishedUnit& finished) const {
  const double gain = work.band.unpack(band.samples);
  band.least_noise = alias_cover(layout_, stream_power) * gain * gain;
  note_masks(band, blind);
  if (!clean::needs_cleaning(band, work.screen)) return false;
  if (band.is_filtered()) {
    lift_.apply(band.samples);
    band.filter_gains = lifted_.gains;
    band.zero_gaps();
  }
  const uint64_t seed = seed_of(layout_.stream, work.place, stream_power);
  if (!clean::clean_band(band, cleaning_settings(layout_, work.place.band), seed, work.screen,
                         blind, finished.cleaning)) {
    return false;
  }
  std::vector<float> floor = work.screen.noise().floor;
  std::vector<clean::Sample> recorded;
  work.band.unpack(recorded);
  finished.recorded =
      encode_recorded_samples(recorded, layout_.unit_samples, clean::median_of(floor));
  work.band.pack(band.samples, gain);
  return true;
}

FinishedUnit UnitFinisher::finish(UnitWorkspace& work, double stream_power) const {
  FinishedUnit finished;
  if (work.band.silent()) return finished;
  const double center_hz = layout_.band_center_hz(work.place.band);
  const double rate_hz = layout_.band_rate_hz();
  clean::Band band;
  band.samples = std::move(work.unpacked);
  band.rate_hz = rate_hz;
  if (!layout_.passes_through()) {
    band.filter_gains = as_filtered_.gains;
    band.filter_edge = kUsableHalfWidth;
  }
  band.usable_low = (work.place.usable.low_hz - center_hz) / rate_hz;
  band.usable_high = (work.place.usable.high_hz - center_hz) / rate_hz;
  band.gaps = finished.gaps = work.band.gaps();
  band.masked_shares = work.band.masked_shares();
  clean::BlindMap blind(band);
  const BandShape& shape =
      clean_unit(work, band, stream_power, blind, finished) ? lifted_ : as_filtered_;

  const NoiseSurvey survey = shape.surveyor.survey(work.band);
  const Whitening whitening =
      plan_whitening(survey, shape.gains,
                     {.usable = {band.usable_low, band.usable_high},
                      .least_noise_power = alias_cover(layout_, stream_power) * work.band.gain() *
                                           work.band.gain()});
  note_stop_bands(whitening, static_cast<double>(band.size()), blind);
  report_blinded(blind, center_hz, rate_hz, finished.cleaning);
  const uint64_t seed = seed_of(layout_.stream, work.place, survey.mean_power);
  finished.data =
      WhitenedUnit(filter_, work.band, whitening, layout_.unit_samples, seed).quantise();
  work.unpacked = std::move(band.samples);
  return finished;
}

}  // namespace chirpgrid

#include "workunits/signals/searched_unit.h"

#include <algorithm>

#include "workunits/signals/merging/strong_hits.h"

namespace chirpgrid {
namespace {

bool counts_in(const UnitFrame& frame, const Hit& hit) {
  return hit.type == v1::Detection::AUTOCORRELATION ||
         (hit.frequency_hz >= frame.low_hz && hit.frequency_hz <= frame.high_hz &&
          hit.span().first_s < frame.start_s + frame.duration_s);
}

}  // namespace

std::vector<Hits> ResultReader::merge_candidates(const SearchedUnit& unit) const {
  std::vector<Hits> signals;
  for (const v1::Detection& detection : candidates(unit.records)) {
    signals.push_back({hit_of(detection, static_cast<uint32_t>(signals.size()), unit)});
  }
  return signals;
}

SignalPictures ResultReader::draw(const SignalToDraw& /*source*/) const {
  SignalPictures none;
  none.plots.set_why_missing("The analysis that found this signal draws no pictures.");
  return none;
}

std::vector<v1::Detection> detections_of(const ResultReader& reader, const SearchedUnit& unit) {
  std::vector<v1::Detection> all = reader.candidates(unit.records);
  all.insert(all.end(), unit.cleaning.detections().begin(), unit.cleaning.detections().end());
  return all;
}

Hit hit_of(const v1::Detection& detection, uint32_t index, const SearchedUnit& unit) {
  Hit hit{.unit = unit.frame.unit,
          .index = index,
          .type = detection.type(),
          .time_s = unit.frame.start_s + detection.time_s(),
          .frequency_hz = detection.detection_frequency_hz(),
          .drift_hz_per_s = detection.chirp_rate_hz_per_s(),
          .fft_length = std::max(detection.fft_length(), 1U),
          .period_s = detection.period_s() + detection.delay_s(),  // No type has both.
          .power = detection.peak_power(),
          .strength = detection.peak_power()};
  hit.span_s = hit.spectrum_s = hit.fft_length / unit.settings.band().sample_rate_hz();
  hit.cn0_hz = hit.strength * hit.bin_hz();
  hit.frequency_error_hz = hit.bin_hz() / 2;
  hit.drift_error_hz_per_s = hit.bin_hz() / hit.spectrum_s;
  return hit;
}

std::vector<Hits> pieces_of(const ResultReader& reader, const SearchedUnit& unit) {
  const auto candidates = static_cast<uint32_t>(reader.candidates(unit.records).size());
  // Hits outside the frame take part, since their spectral leakage reaches into it.
  std::vector<Hits> signals = candidates > 0 ? reader.merge_candidates(unit) : std::vector<Hits>{};
  add_strong_signals(strong_hits(unit, candidates), signals);
  const auto is_own = [](const Hit& hit) { return hit.role != Role::kSideEffect; };
  for (Hits& signal : signals) {
    for (Hit& hit : signal) {
      if (!counts_in(unit.frame, hit)) hit.role = Role::kSideEffect;
    }
    std::stable_partition(signal.begin(), signal.end(), is_own);
  }
  std::erase_if(signals, [&](const Hits& signal) { return std::ranges::none_of(signal, is_own); });
  return signals;
}

}  // namespace chirpgrid

#include "workunits/signals/merging/strong_hits.h"

#include "workunits/signals/merging/kinship.h"

namespace chirpgrid::server {
namespace {

bool takes_in(Hits& strong, const Hits& other) {
  if (!strong_signal_cost(strong, other)) return false;
  for (Hit hit : other) {
    if (!hit.is_strong() && !tells_more(hit, strong.front())) hit.role = Role::kSideEffect;
    strong.push_back(hit);
  }
  return true;
}

}  // namespace

std::vector<Hits> strong_hits(const v1::Cleaning& cleaning, const UnitFrame& frame,
                              uint32_t first_index, double rate_hz) {
  std::vector<Hits> signals;
  for (const v1::StrongSignal& signal : cleaning.signals()) {
    Hits& hits = signals.emplace_back();
    for (const v1::StrongSignal::Point& point : signal.points()) {
      const v1::Detection& seen = cleaning.detections().at(static_cast<int>(point.detection()));
      hits.push_back({.unit = frame.unit,
                      .index = first_index + point.detection(),
                      .type = static_cast<SignalType>(seen.type()),
                      .time_s = frame.start_s + seen.time_s(),
                      .frequency_hz = seen.detection_frequency_hz(),
                      .drift_hz_per_s = seen.chirp_rate_hz_per_s(),
                      .drift_error_hz_per_s = point.drift_error_hz_per_s(),
                      .fft_length = seen.fft_length(),
                      .spectrum_s = seen.fft_length() / rate_hz,
                      .span_s = point.span_s(),
                      .period_s = seen.period_s(),
                      .power = seen.peak_power(),
                      .strength = seen.peak_power(),
                      .summed = seen.period_s() > 0 ? point.span_s() / seen.period_s() : 1,
                      .noise_chance = 0,
                      .cn0_hz = point.cn0_hz(),
                      .frequency_error_hz = point.frequency_error_hz(),
                      .half_width_hz = signal.half_width_hz(),
                      .broadband = signal.broadband()});
    }
    std::ranges::sort(hits, more_evident);
  }
  return signals;
}

void add_strong_signals(std::vector<Hits> strong, std::vector<Hits>& signals) {
  std::ranges::sort(strong, more_evident, [](const Hits& hits) { return hits.front(); });
  for (size_t i = 0; i < strong.size(); ++i) {
    // A piece that it takes in may reach one that it did not.
    for (size_t other = i + 1; other < strong.size(); ++other) {
      if (!takes_in(strong[i], strong[other])) continue;
      strong.erase(strong.begin() + static_cast<ptrdiff_t>(std::exchange(other, i)));
    }
    std::erase_if(signals, [&](const Hits& weak) { return takes_in(strong[i], weak); });
  }
  signals.insert(signals.begin(), strong.begin(), strong.end());
}

}  // namespace chirpgrid::server

#include "workunits/signals/merging/strong_hits.h"

#include "workunits/signals/merging/strong_matching.h"

namespace chirpgrid {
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

std::vector<Hits> strong_hits(const SearchedUnit& unit, uint32_t first_index) {
  std::vector<Hits> signals;
  for (const v1::StrongSignal& signal : unit.cleaning.signals()) {
    Hits& hits = signals.emplace_back();
    for (const v1::StrongSignal::Point& point : signal.points()) {
      const v1::Detection& seen =
          unit.cleaning.detections().at(static_cast<int>(point.detection()));
      Hit& hit = hits.emplace_back(hit_of(seen, first_index + point.detection(), unit));
      hit.span_s = point.span_s();
      hit.summed = hit.period_s > 0 ? hit.span_s / hit.period_s : 1;
      hit.noise_chance = 0;
      hit.cn0_hz = point.cn0_hz();
      hit.frequency_error_hz = point.frequency_error_hz();
      hit.drift_error_hz_per_s = point.drift_error_hz_per_s();
      hit.half_width_hz = signal.half_width_hz();
      hit.broadband = signal.broadband();
      hit.dc = signal.dc();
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

}  // namespace chirpgrid

#include "pages/drift_panels.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <limits>
#include <map>
#include <string>
#include <tuple>

namespace chirpgrid::pages {
namespace {

// About as many dots as fit across a phone's chart.
constexpr size_t kDotColumns = 32;
// Joining may push dots together by this much, so one or two signals get no panel of their own.
constexpr double kMostCrowding = 2.5;
constexpr size_t kMostDriftPanels = 12;

using Dots = std::vector<const v1::SiteSignal*>;

DriftRange range_around(const Dots& signals, double (v1::SiteSignal::*figure)() const) {
  const auto [low, high] = std::ranges::minmax(signals, {}, figure);
  const double margin = std::max(0.06 * ((high->*figure)() - (low->*figure)()), 0.05);
  return {(low->*figure)() - margin, (high->*figure)() + margin};
}

DriftPanel panel_of(Dots signals) {
  const DriftRange hz = range_around(signals, &v1::SiteSignal::frequency_hz);
  const DriftRange hz_per_s = range_around(signals, &v1::SiteSignal::drift_hz_per_s);
  return {std::move(signals), hz, hz_per_s};
}

DriftPanel joined_panel(const DriftPanel& a, const DriftPanel& b) {
  Dots both = a.signals;
  both.insert(both.end(), b.signals.begin(), b.signals.end());
  return panel_of(std::move(both));
}

double columns_taken(const Dots& signals, DriftRange hz) {
  std::bitset<kDotColumns> taken;
  for (const v1::SiteSignal* signal : signals) {
    const double share = (signal->frequency_hz() - hz.low) / (hz.high - hz.low);
    taken.set(share > 0 && share < 1 ? static_cast<size_t>(share * kDotColumns) : 0);
  }
  return static_cast<double>(taken.count());
}

// How many times fewer columns either panel's dots would take on their joint axis.
double crowding(const DriftPanel& a, const DriftPanel& b) {
  if (a.signals[0]->frequency_is_offset() != b.signals[0]->frequency_is_offset())
    return std::numeric_limits<double>::infinity();
  const DriftRange both{std::min(a.hz.low, b.hz.low), std::max(a.hz.high, b.hz.high)};
  return std::max(columns_taken(a.signals, a.hz) / columns_taken(a.signals, both),
                  columns_taken(b.signals, b.hz) / columns_taken(b.signals, both));
}

std::vector<DriftPanel> panels_of_recordings(const v1::SignalList& list) {
  std::map<std::tuple<bool, uint64_t, std::string>, Dots> by_origin;
  for (const v1::SiteSignal& signal : list.signals()) {
    by_origin[{signal.frequency_is_offset(), signal.recording_id(),
               signal.has_recording_id() ? "" : signal.unit()}]
        .push_back(&signal);
  }
  std::vector<DriftPanel> panels;
  panels.reserve(by_origin.size());
  for (auto& [origin, signals] : by_origin) panels.push_back(panel_of(std::move(signals)));
  std::ranges::sort(panels, {}, [](const DriftPanel& panel) {
    return std::pair(panel.signals[0]->frequency_is_offset(), panel.hz.low + panel.hz.high);
  });
  return panels;
}

}  // namespace

std::vector<DriftPanel> drift_panels(const v1::SignalList& list) {
  std::vector<DriftPanel> panels = panels_of_recordings(list);
  // The nearest join first, so that a cadence's scans are together before a far one is tried.
  using Cost = std::tuple<bool, double, double>;
  while (panels.size() > 1) {
    std::vector<Cost> costs;
    for (size_t i = 0; i + 1 < panels.size(); ++i) {
      const double times = crowding(panels[i], panels[i + 1]);
      const bool is_too_crowded = times > kMostCrowding;
      costs.emplace_back(is_too_crowded, is_too_crowded ? times : 0,
                         std::abs(panels[i + 1].hz.high - panels[i].hz.low));
    }
    const auto least = std::ranges::min_element(costs);
    if (std::get<bool>(*least) && panels.size() <= kMostDriftPanels) break;
    const auto first = panels.begin() + (least - costs.begin());
    *first = joined_panel(*first, first[1]);
    panels.erase(first + 1);
  }
  return panels;
}

}  // namespace chirpgrid::pages

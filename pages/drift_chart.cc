#include "pages/drift_chart.h"

#include <algorithm>
#include <cmath>

#include "pages/charts.h"
#include "pages/signal_text.h"
#include "workunits/detection_types.h"

namespace chirpgrid::pages {
namespace {

// With a margin, so that no dot sits on the edge.
Axis axis_around(const v1::SignalList& list, double (v1::SiteSignal::*figure)() const, double unit,
                 std::string title) {
  double low = (list.signals(0).*figure)();
  double high = low;
  for (const v1::SiteSignal& signal : list.signals()) {
    low = std::min(low, (signal.*figure)());
    high = std::max(high, (signal.*figure)());
  }
  const double margin = std::max(0.06 * (high - low), 0.05);
  return number_axis((low - margin) / unit, (high + margin) / unit, std::move(title));
}

}  // namespace

Html drift_chart(const v1::SignalList& list, std::string_view shown, const Links& links) {
  const bool in_mhz = std::ranges::any_of(list.signals(), [](const v1::SiteSignal& signal) {
    return std::abs(signal.frequency_hz()) >= 1e6;
  });
  const double unit_hz = in_mhz ? 1e6 : 1e3;
  Chart chart(axis_around(list, &v1::SiteSignal::frequency_hz, unit_hz,
                          in_mhz ? "Frequency (MHz)" : "Frequency (kHz)"),
              axis_around(list, &v1::SiteSignal::drift_hz_per_s, 1, "Drift (Hz/s)"));
  // The strongest come last, and so lie on top.
  for (int i = list.signals_size() - 1; i >= 0; --i) {
    const v1::SiteSignal& signal = list.signals(i);
    chart.add_dot(
        signal.frequency_hz() / unit_hz, signal.drift_hz_per_s(),
        std::min(3 + 1.6 * std::log10(1 + signal.power()), 11.0),
        signal.type() + (signal.flags().empty() ? "" : " flagged"),
        fmt::format("{} at {} Hz, {} Hz/s, power {}", signal.type(), signal_frequency_text(signal),
                    signed_text(signal.drift_hz_per_s(), 3), amount_text(signal.power())),
        links.signal(signal.id()));
  }
  Html legend;
  for (const v1::Detection::Type type : detection_types()) {
    legend += Html(R"(<li class="{0}">{0}</li>)", detection_type_name(type));
  }
  return card(
      "Frequency and drift",
      chart.draw("The signals of the table, by frequency and drift", "scatter") +
          Html(R"(<ul class="legend">{}<li class="flagged">likely interference</li></ul>)", legend),
      note(shown));
}

}  // namespace chirpgrid::pages

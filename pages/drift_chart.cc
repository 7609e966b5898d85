#include "pages/drift_chart.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "pages/charts.h"
#include "pages/drift_panels.h"
#include "pages/name_list.h"
#include "pages/signal_text.h"
#include "workunits/detection_types.h"

namespace chirpgrid::pages {
namespace {

std::string origins_text(const DriftPanel& panel) {
  std::set<std::string> names;
  for (const v1::SiteSignal* signal : panel.signals)
    names.insert(signal->has_recording_id() ? signal->recording() : signal->unit());
  return first_names(names);
}

Html draw_panel(DriftPanel panel, const Links& links) {
  const bool in_mhz = std::max(-panel.hz.low, panel.hz.high) >= 1e6;
  const double unit_hz = in_mhz ? 1e6 : 1e3;
  const std::string title = fmt::format(
      "{} ({})",
      panel.signals[0]->frequency_is_offset() ? "Offset from an unknown centre" : "Frequency",
      in_mhz ? "MHz" : "kHz");
  Chart chart(number_axis(panel.hz.low / unit_hz, panel.hz.high / unit_hz, title),
              number_axis(panel.hz_per_s.low, panel.hz_per_s.high, "Drift (Hz/s)"));
  // The strongest come last, and so lie on top.
  std::ranges::stable_sort(panel.signals, {}, &v1::SiteSignal::power);
  for (const v1::SiteSignal* signal : panel.signals) {
    chart.add_dot(
        signal->frequency_hz() / unit_hz, signal->drift_hz_per_s(),
        std::min(3 + 1.6 * std::log10(1 + signal->power()), 11.0),
        signal->type() + (signal->flags().empty() ? "" : " flagged") +
            (signal->label() == "candidate" ? " candidate" : ""),
        fmt::format("{} at {} Hz, {} Hz/s, power {}", signal->type(),
                    signal_frequency_text(*signal), signed_text(signal->drift_hz_per_s(), 3),
                    amount_text(signal->power())),
        links.signal(signal->id()));
  }
  return chart.draw("The signals of the table, by frequency and drift", "scatter");
}

}  // namespace

Html drift_chart(const v1::SignalList& list, std::string_view shown, const Links& links) {
  const std::vector<DriftPanel> panels = drift_panels(list);
  Html charts;
  for (const DriftPanel& panel : panels) {
    const Html caption("<figcaption>{} <small>{}</small></figcaption>",
                       as_text(origins_text(panel)),
                       count_text(static_cast<double>(panel.signals.size()), "signal"));
    charts += Html("<figure>{}{}</figure>", panels.size() > 1 ? caption : Html(),
                   draw_panel(panel, links));
  }
  Html legend;
  for (const v1::Detection::Type type : detection_types()) {
    legend += Html(R"(<li class="{0}">{0}</li>)", detection_type_name(type));
  }
  if (std::ranges::count(list.signals(), "candidate", &v1::SiteSignal::label) > 0)
    legend += Html(R"(<li class="candidate">candidate</li>)");
  return card(
      "Frequency and drift",
      Html(R"(<div class="drift-panels">{}</div>)", charts) +
          Html(R"(<ul class="legend">{}<li class="flagged">likely interference</li></ul>)", legend),
      note(shown));
}

}  // namespace chirpgrid::pages

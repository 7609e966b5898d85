#include "pages/event_page.h"

#include <algorithm>
#include <cmath>

#include "common/utc.h"
#include "pages/frequency_scale.h"
#include "pages/signal_cards.h"
#include "pages/signal_text.h"

namespace chirpgrid::pages {
namespace {

using Waterfall = v1::SignalPlots::Waterfall;

constexpr double kTrackGuideShare = 0.035;

std::string share_of_scans(uint32_t some, uint32_t all) {
  return fmt::format("{} of {}", some, all);
}

Html event_tiles(const v1::SiteEvent& event) {
  const v1::SiteSignal& signal = event.signal();
  return tiles(
      {{signal.frequency_is_offset() ? "Offset from centre" : "Frequency",
        signal_frequency_text(signal) + " Hz", signal.frame() + ", where it is first found"},
       {"Drift", signed_text(signal.drift_hz_per_s(), 3) + " Hz/s",
        fmt::format("± {:.2g} Hz/s", signal.drift_error_hz_per_s())},
       {"Seen in", share_of_scans(event.seen_scans(), event.on_target_scans()), "on-target scans"},
       {"Absent from", share_of_scans(event.clear_scans(), event.off_target_scans()),
        "off-target scans"}});
}

Html sighting_badge(const v1::SiteEvent::Scan& scan) {
  const bool is_seen = scan.sighting() == "listed" || scan.sighting() == "faint";
  const bool is_expected = scan.off_target() ? scan.sighting() == "absent" : is_seen;
  return badge(scan.sighting() == "listed" ? "found" : scan.sighting(),
               is_expected ? "good" : "warn");
}

// A line on the track would hide the signal, so there is one on each side.
void add_track_guides(const Waterfall& waterfall, Chart& chart) {
  for (const double offset : {-kTrackGuideShare, kTrackGuideShare}) {
    std::vector<double> hertz;
    std::vector<double> seconds;
    for (int i = 0; i < waterfall.track().x_size(); ++i) {
      hertz.push_back(
          std::lerp(waterfall.left_hz(), waterfall.right_hz(), waterfall.track().x(i) + offset));
      seconds.push_back(std::lerp(waterfall.top_s(), waterfall.bottom_s(), waterfall.track().y(i)));
    }
    chart.add_line(hertz, seconds, "guide");
  }
}

Html scan_panel(const v1::EventReport& report, int index, bool has_labels, const Links& links) {
  const v1::EventReport::Panel& panel = report.panels(index);
  const v1::SiteEvent& event = report.event();
  const v1::SiteEvent::Scan& scan = event.scans(static_cast<int>(panel.scan()));
  const Html name(
      R"(<p class="scan-name"><strong>{}</strong> {} {}</p>)", scan.off_target() ? "OFF" : "ON",
      as_text(scan.source().empty() ? scan.recording() : scan.source()), sighting_badge(scan));
  if (!panel.has_waterfall())
    return name + Html(R"(<p class="no-scan">{}</p>)", panel.why_missing());
  const Waterfall& waterfall = panel.waterfall();
  Axis frequency =
      band_axis(waterfall.left_hz(), waterfall.right_hz(), event.signal().frequency_is_offset());
  if (!has_labels) frequency = {frequency.from, frequency.to, {}, {}};
  Axis time = number_axis(waterfall.bottom_s(), waterfall.top_s(), "");
  // A panel is too low for them all.
  if (time.ticks.size() > 3)
    time.ticks = {time.ticks[0], time.ticks[(time.ticks.size() - 1) / 2],
                  time.ticks[(time.ticks.size() - 1) / 2 * 2]};
  Chart chart(std::move(frequency), std::move(time));
  chart.add_backdrop(links.event_waterfall(event.id(), index));
  add_track_guides(waterfall, chart);
  return name + chart.draw("One scan's power by frequency and time, with the event's track",
                           has_labels ? "scan last" : "scan");
}

Html stack_card(const v1::EventReport& report, std::string_view why_no_panels, const Links& links) {
  constexpr std::string_view kTitle = "On and off target";
  int last = -1;
  for (int i = 0; i < report.panels_size(); ++i) last = report.panels(i).has_waterfall() ? i : last;
  if (last < 0) {
    return card(kTitle, empty_state("No picture", as_text(report.panels().empty()
                                                              ? why_no_panels
                                                              : report.panels(0).why_missing())));
  }
  Html panels;
  for (int i = 0; i < report.panels_size(); ++i) panels += scan_panel(report, i, i == last, links);
  const Waterfall& scale = report.panels(last).waterfall();
  std::string text = fmt::format(
      "Time runs down, in seconds from each scan's start. In all of them, darkest is {:.2g} dB "
      "over "
      "the noise, and brightest {:.3g} dB. The track runs between the dashes.",
      scale.darkest_db(), scale.brightest_db());
  if (report.panels_size() < report.event().scans_size())
    text += fmt::format(" It shows {} of the scans.", report.panels_size());
  return card(kTitle, Html(R"(<div class="scans">{}</div>)", panels) + note(text),
              Html(R"(<label class="check"><input type="checkbox" class="guides" checked> )"
                   "Track</label>"));
}

Html scan_card(const v1::SiteEvent& event, const Links& links) {
  Table table("Scans", {{"Scan", "name"},
                        {"Source", "name minor"},
                        {"Start (UTC)", "minor"},
                        {"Track at its middle (Hz)", "num minor"},
                        {"Sum (σ)", "num"},
                        {"Shows", "name"}});
  for (const v1::SiteEvent::Scan& scan : event.scans()) {
    Html shows = sighting_badge(scan);
    for (int i = 0; i < std::min(scan.signal_ids_size(), 3); ++i) {
      const uint64_t id = scan.signal_ids(i);
      shows += Html("{} ", link_to(links.signal(id), fmt::format("signal\u00a0{}", id)));
    }
    table.add_row(Html("{} <small>{} target</small>",
                       link_to(links.recording(scan.recording_id()), scan.recording()),
                       scan.off_target() ? "off" : "on"),
                  as_text(scan.source()),
                  scan.has_start_unix_s() ? utc_text(scan.start_unix_s(), "%F %T") : "",
                  grouped(scan.frequency_hz(), 2),
                  scan.has_sigmas() ? grouped(scan.sigmas(), 1) : "", shows);
  }
  std::string text =
      "Where the search found nothing, the samples are summed along the track. A signal under its "
      "threshold then still counts, as faint.";
  if (event.has_off_target_odds()) {
    text += fmt::format(
        " Together, the off-target scans give odds of {:.2g} to 1 for interference on the track or "
        "near it.",
        event.off_target_odds());
  }
  return card("Scans", table.draw() + note(text), json_link(links.event_json(event.id())));
}

}  // namespace

std::string event_title(const v1::SiteEvent& event) {
  return "Event at " + frequency_text(event.signal().frequency_hz());
}

Html event_lead(const v1::SiteEvent& event, const Links& links) {
  const std::string& source = event.signal().source();
  return Html("{}Cadence {}", source.empty() ? Html() : Html("{} · ", as_text(source)),
              link_to(links.cadence(event.cadence()), event.cadence()));
}

Html event_content(const v1::EventReport& report, std::string_view why_no_panels,
                   const Links& links) {
  const v1::SiteEvent& event = report.event();
  return event_tiles(event) +
         side_by_side(stack_card(report, why_no_panels, links), signal_facts(event.signal(), links),
                      "uneven loose") +
         scan_card(event, links);
}

Html event_table(const v1::EventList& list, const Links& links) {
  Table table("Events", {{"Event", "minor"},
                         {"Frequency (Hz)", "name"},
                         {"Drift (Hz/s)", "num"},
                         {"Power", "num minor"},
                         {"Seen in", "num"},
                         {"Absent from", "num minor"},
                         {"Cadence", "name minor"}});
  for (const v1::SiteEvent& event : list.events()) {
    const v1::SiteSignal& signal = event.signal();
    table.add_row(fmt::format("{}", event.id()),
                  Html(R"(<span class="whole">{}</span> {})",
                       link_to(links.event(event.id()), signal_frequency_text(signal)),
                       verdict_marks(signal)),
                  signed_text(signal.drift_hz_per_s(), 3), amount_text(event.power()),
                  share_of_scans(event.seen_scans(), event.on_target_scans()),
                  share_of_scans(event.clear_scans(), event.off_target_scans()),
                  link_to(links.cadence(event.cadence()), event.cadence()));
  }
  return table.draw();
}

}  // namespace chirpgrid::pages

#include "pages/recording_page.h"

#include <algorithm>

#include "common/utc.h"
#include "pages/frequency_scale.h"
#include "pages/overview_cards.h"
#include "pages/signal_cards.h"
#include "pages/signal_text.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid::pages {
namespace {

constexpr int kRowsInView = 20;  // The rest of a table is folded away.

std::string length_text(double seconds) { return amount_text(seconds) + " s"; }

std::string start_text(const v1::SiteRecording& recording) {
  return recording.has_start_unix_s() ? utc_text(recording.start_unix_s(), "%-d %b %Y, %T") : "";
}

std::string recorded_band_text(const v1::SiteRecording& recording) {
  return band_text(recording.low_hz(), recording.high_hz()) +
         (recording.frequency_is_offset() ? " from its centre" : "");
}

Html scan_badge(const v1::SiteRecording& recording) {
  if (recording.off_target()) return badge("off target");
  return recording.has_cadence() ? badge("on target", "good") : Html();
}

// The depth and the share are of one search, or they could promise what none of them did.
Html recording_tiles(const v1::RecordingReport& report) {
  const v1::SiteRecording& recording = report.recording();
  std::vector<Tile> figures{
      {"Band", width_text(recording.high_hz() - recording.low_hz()), recorded_band_text(recording)},
      {"Signals", grouped(recording.signals()), "in " + length_text(recording.duration_s())}};
  if (report.searches().empty() || !report.searches().rbegin()->has_state()) return tiles(figures);
  const v1::SiteSearch& search = *report.searches().rbegin();
  figures.push_back({"Weakest tone",
                     search.has_weakest_cn0_db_hz()
                         ? grouped(search.weakest_cn0_db_hz(), 1) + " dB-Hz"
                         : "unknown",
                     fmt::format("drifts to ±{:.4g} Hz/s", search.max_drift_hz_per_s())});
  figures.push_back({report.searches_size() > 1 ? "Latest search" : "Searched",
                     share_text(search.searched_share()), "of the time and band asked for"});
  return tiles(figures);
}

Html recording_facts(const v1::SiteRecording& recording, const Links& links) {
  const Html position = recording.has_right_ascension_hours() && recording.has_declination_degrees()
                            ? Html("RA {:.4f} h, Dec {}°", recording.right_ascension_hours(),
                                   signed_text(recording.declination_degrees(), 3))
                            : Html();
  const Html data =
      recording.has_sample_rate_hz()
          ? Html("Voltages, at {:.10g} samples a second", recording.sample_rate_hz())
          : Html("Spectra of {}, in channels of {}", length_text(recording.spectrum_s()),
                 width_text(recording.channel_hz()));
  const auto linked = [](const std::string& url, const std::string& name) {
    return name.empty() ? Html() : link_to(url, name);
  };
  return card(
      "Recording",
      fact_list({{"Holds", data},
                 {"Band", as_text(recorded_band_text(recording))},
                 {"Start (UTC)", Html("{}", start_text(recording))},
                 {"Length", as_text(length_text(recording.duration_s()))},
                 {"Source", linked("", recording.source())},
                 {"Position", position},
                 {"Observatory", linked("", recording.observatory())},
                 {"Cadence", linked(links.cadence(recording.cadence()), recording.cadence())},
                 {"Project", linked(links.project(recording.project()), recording.project())}}),
      json_link(links.recording_json(recording.id())));
}

Html range_lines(const google::protobuf::RepeatedPtrField<v1::SiteSearch::Range>& ranges,
                 int most) {
  Html lines;
  for (int i = 0; i < std::min(ranges.size(), most); ++i) {
    lines += Html("<p>{}, {} to {} s</p>", band_text(ranges[i].low_hz(), ranges[i].high_hz()),
                  grouped(ranges[i].first_s(), 1), grouped(ranges[i].last_s(), 1));
  }
  return lines;
}

Html search_card(const v1::SiteSearch& search, bool is_alone) {
  Html settings;
  for (const v1::SiteSearch::Setting& setting : search.settings())
    settings += Html("<code>{} {}</code> ", setting.name(), setting.value());
  Html blinded = range_lines(search.blinded(), 3);
  if (search.blinded_ranges() > 3) {
    blinded += Html("<p>and {} smaller{}</p>", grouped(search.blinded_ranges() - 3.0),
                    search.blinded_ranges() > static_cast<uint64_t>(search.blinded_size())
                        ? fmt::format("; the {} largest are marked", search.blinded_size())
                        : "");
  }
  const Html searched("{}, in {} of {}", share_text(search.searched_share()),
                      grouped(search.searched_units()), count_text(search.units(), "unit"));
  const Html state = badge(search.state(), search.state() == "done" ? "good" : "warn");
  return card(is_alone ? "Search" : fmt::format("Search {}", search.id()),
              fact_list({{"Settings", Html(R"(<span class="settings">{}</span>)", settings)},
                         {"Depth", Html("{}", search.depth())},
                         {"Asked for", range_lines(search.ranges(), 10)},
                         {"Searched", search.has_state() ? searched : Html()},
                         {"Blinded", blinded}}),
              search.has_state() ? state : Html());
}

Html caveat_card(const v1::RecordingReport& report) {
  Html lines;
  for (const std::string& caveat : report.caveats()) lines += Html("<p>{}.</p>", as_text(caveat));
  return lines.empty() ? lines : card("What its signals may lack", lines);
}

Html signal_rows(const v1::RecordingReport& report, int first, int end, const Links& links) {
  Table table(
      "Signals",
      {{"Signal", "minor"},
       {report.recording().frequency_is_offset() ? "Offset (Hz)" : "Frequency (Hz)", "name"},
       {"Drift (Hz/s)", "num"},
       {"Power", "num"},
       {"C/N0 (dB-Hz)", "num minor"},
       {"Time (s)", "num minor"},
       {"Noise chance", "num minor"},
       {"Type", "name minor"}});
  for (int i = first; i < end; ++i) {
    const v1::SiteSignal& signal = report.signals(i);
    const Html marks = verdict_marks(signal);
    table.add_row(fmt::format("{}", signal.id()),
                  Html(R"(<span class="whole">{}</span><small class="narrow">{} {} {}</small>)",
                       link_to(links.signal(signal.id()), signal_frequency_text(signal)),
                       signal.type(), signal.id(), marks),
                  signed_text(signal.drift_hz_per_s(), 3), amount_text(signal.power()),
                  signal.has_cn0_db_hz() ? grouped(signal.cn0_db_hz(), 1) : "",
                  grouped(signal.time_s(), 1), chance_text(signal.noise_chance()),
                  Html(R"(<span class="key {0}">{0}</span> {1})", signal.type(), marks));
  }
  return table.draw();
}

Html signal_table_card(const v1::RecordingReport& report, size_t plotted, const Links& links) {
  const int rows = report.signals_size();
  if (rows == 0) {
    const bool is_searched = std::ranges::any_of(report.searches(), [](const auto& search) {
      return search.searched_units() > 0 || !search.has_state();
    });
    return card("Signals",
                is_searched || report.recording().id() == 0
                    ? empty_state("No signals", Html("Nothing stood out from the noise."))
                    : empty_state("No signals yet", Html("None of it is searched.")));
  }
  const int in_view = rows < 3 * kRowsInView / 2 ? rows : kRowsInView;
  Html content = signal_rows(report, 0, in_view, links);
  if (in_view < rows) {
    content += Html("<details><summary>{} more</summary>{}</details>", grouped(rows - in_view),
                    signal_rows(report, in_view, rows, links));
  }
  std::string text = "Frequencies are as recorded, at the time given.";
  const uint64_t all = report.recording().signals();
  if (all > static_cast<uint64_t>(rows)) {
    text += fmt::format(" The table leaves out the weaker {} of {} signals, which an export lists.",
                        grouped(all - rows), grouped(all));
  }
  if (plotted < all) {
    text += fmt::format(
        " {} plotted below: any candidates, the strongest, and then those with no flag.",
        plotted == 1 ? "One is" : fmt::format("{} are", plotted));
  }
  const std::string more = links.signals_of(report.recording().id());
  return card("Signals", content + note(text),
              more.empty() ? Html() : link_to(more, "Sort and filter"));
}

}  // namespace

Html recording_lead(const v1::SiteRecording& recording) {
  Html lead;
  for (const std::string& text : {recording.source(), start_text(recording)}) {
    if (!text.empty()) lead += Html("{}{}", lead.empty() ? "" : " · ", as_text(text));
  }
  const Html role = scan_badge(recording);
  return role.empty() ? lead : Html("{} {}", lead, role);
}

Html signal_sections(const v1::RecordingReport& report, std::span<const PlottedSignal> top,
                     const Links& links) {
  Html content = signal_table_card(report, top.size(), links);
  for (const auto& [signal, plots] : top) {
    content +=
        section_heading(fmt::format("signal-{}", signal.id()),
                        fmt::format("Signal {}", signal.id()), signal_title(signal), Html()) +
        signal_tiles(signal) +
        side_by_side(waterfall_card(signal, plots, links), signal_facts(signal, links), "uneven") +
        curve_cards(plots);
  }
  return content;
}

Html recording_content(const v1::RecordingReport& report, std::span<const PlottedSignal> top,
                       std::string_view why_no_panels, const Links& links) {
  std::set<uint64_t> numbered;
  for (const PlottedSignal& plotted : top) numbered.insert(plotted.signal.id());
  const Html pictures =
      report.panels().empty()
          ? card("The whole recording", empty_state("No picture", as_text(why_no_panels)))
          : overview_cards(report, numbered, links);
  Html searches;
  for (const v1::SiteSearch& search : report.searches())
    searches += search_card(search, report.searches_size() == 1);
  return recording_tiles(report) + pictures +
         side_by_side(recording_facts(report.recording(), links),
                      Html(R"(<div class="cards">{}</div>)", searches)) +
         caveat_card(report) + signal_sections(report, top, links);
}

Html recording_table(const v1::RecordingList& list, uint64_t counted_to, const Links& links) {
  Table table("Recordings", {{"Recording", "name"},
                             {"Source", "name"},
                             {"Start (UTC)", "minor"},
                             {"Band", "minor"},
                             {"Length", "num minor"},
                             {"Signals", "num"}});
  for (const v1::SiteRecording& recording : list.recordings()) {
    table.add_row(link_to(links.recording(recording.id()), recording.name()),
                  Html("{} {}", as_text(recording.source()), scan_badge(recording)),
                  start_text(recording), recorded_band_text(recording),
                  length_text(recording.duration_s()),
                  grouped(recording.signals()) + (recording.signals() == counted_to ? "+" : ""));
  }
  return table.draw();
}

}  // namespace chirpgrid::pages

#include "pages/report_file.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>
#include <utility>

#include "common/text.h"
#include "common/version.h"
#include "pages/event_page.h"
#include "pages/figures.h"
#include "pages/name_list.h"
#include "pages/parts.h"
#include "pages/recording_message.h"
#include "pages/recording_page.h"
#include "pages/report_links.h"
#include "pages/signal_choice.h"
#include "pages/signal_message.h"
#include "workunits/input_error.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid::pages {
namespace {

// A recording's pictures take about 250 kB, a signal's 100 kB, an event's 200 kB, and a row 700 B.
constexpr size_t kMostRecordingsShown = 24;
constexpr size_t kMostSignalsPlotted = 24;
constexpr size_t kMostEventsShown = 12;
constexpr size_t kMostSignalRows = 2400;
constexpr size_t kMostRowsInAList = 2000;  // Of recordings, or of events.

constexpr RecordingId kNoRecording{0};  // For units that were files.

std::string style_sheets() {
  struct Sheet {
    std::string_view hash;
    std::string_view content;
  };
  const std::vector<std::pair<std::string_view, Sheet>> sheets{
#include "style_sheets.inc"
  };
  std::string all;
  for (const auto& [name, sheet] : sheets) all += sheet.content;
  return all;
}

std::string whole_report(std::string_view title, const Html& content) {
  const Html head(R"(<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{} · Chirpgrid</title>
<link rel="icon" href="data:,">)",
                  title);
  const Html body(R"(<main>
{}
</main>
<footer><div><span>Chirpgrid {}. Times are UTC.</span></div></footer>)",
                  content, version());
  return fmt::format(
      "<!doctype html>\n<html lang=\"en\">\n<head>\n{}\n<style>\n{}</style>\n</head>\n"
      "<body>\n{}\n</body>\n</html>\n",
      head.str(), style_sheets(), body.str());
}

class ReportWriter {
 public:
  explicit ReportWriter(const ReportJob& job) : job_(job) {
    for_each_signal(job.catalogue, job.query, [&](const SignalRow& row) {
      choices_[row.recording_id.value_or(kNoRecording)].add(row);
    });
    for (v1::SiteRecording recording : job.recordings) {
      recording.set_signals(choices_[id_of(recording)].count());
      *recordings_.add_recordings() = std::move(recording);
    }
    auto& list = *recordings_.mutable_recordings();
    std::stable_sort(list.pointer_begin(), list.pointer_end(),
                     [](const auto* one, const auto* other) {
                       return one->start_unix_s() < other->start_unix_s();
                     });
    choose_recordings();
    draw_pictures();
  }

  [[nodiscard]] std::string html() const {
    const bool is_of_one = recordings_.recordings_size() == 1 && !has_file_units();
    Html content;
    if (!is_of_one) content = summary() + event_sections() + caveats_of_all();
    for (const v1::SiteRecording& recording : recordings_.recordings()) {
      if (!links_.recordings.contains(id_of(recording))) continue;
      const std::string anchor = fmt::format("recording-{}", recording.id());
      content += is_of_one
                     ? Html(R"(<div id="{}">{}</div>)", anchor,
                            page_heading("Report", recording.name(), recording_lead(recording)))
                     : section_heading(anchor, fmt::format("Recording {}", recording.id()),
                                       recording.name(), recording_lead(recording));
      const std::string& why = why_no_panels_.at(id_of(recording));
      content += recording_content(report_of(recording), top_of(id_of(recording)), why, links_);
    }
    if (is_of_one) content += event_sections();
    if (has_file_units()) content += file_unit_section();
    return whole_report(is_of_one ? recordings_.recordings(0).name() : "Report", content);
  }

 private:
  static RecordingId id_of(const v1::SiteRecording& recording) {
    return static_cast<RecordingId>(recording.id());
  }
  [[nodiscard]] bool has_file_units() const { return !job_.unit_files.empty(); }
  [[nodiscard]] size_t sections() const { return std::max<size_t>(links_.recordings.size(), 1); }
  [[nodiscard]] size_t plotted_each() const {
    return std::clamp<size_t>(kMostSignalsPlotted / sections(), 1, SignalChoice::kMostTop);
  }
  [[nodiscard]] std::span<const Event> events_shown() const {
    return std::span(job_.events).first(std::min(job_.events.size(), kMostEventsShown));
  }

  // Of too many, those in which events are found, and then those with the best signals.
  void choose_recordings() {
    std::set<RecordingId> of_events;
    for (const Event& event : events_shown()) of_events.insert(event.row.recording_id.value());
    std::vector<std::tuple<bool, int, double, RecordingId>> ranked;
    for (const v1::SiteRecording& recording : job_.recordings) {
      const RecordingId id = id_of(recording);
      std::pair<int, double> best{3, 0};
      for (const SignalRow& row : choices_.at(id).top(2))
        best = std::min(best, {suspicion_of(row), -row.signal.power});
      ranked.emplace_back(!of_events.contains(id), best.first, best.second, id);
    }
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), kMostRecordingsShown));
    for (const auto& entry : ranked) links_.recordings[std::get<RecordingId>(entry)];
  }

  void draw_pictures() {
    for (auto& [id, overview] : links_.recordings) {
      why_no_panels_[id] = "It holds nothing to draw.";
      try {
        overview = job_.overview(id);
      } catch (const InputError& error) {
        why_no_panels_[id] = error.what();
      }
    }
    std::vector<SignalRow> rows;
    for (const auto& [id, choice] : choices_) {
      if (id != kNoRecording && !links_.recordings.contains(id)) continue;
      std::ranges::move(choice.top(plotted_each()), std::back_inserter(rows));
    }
    links_.signals = job_.draw_signals(rows);
    if (job_.events.empty()) return;
    std::vector<std::vector<EventPanel>> panels = job_.draw_events(events_shown());
    for (size_t i = 0; i < panels.size(); ++i)
      links_.events[job_.events[i].id()] = std::move(panels[i]);
  }

  [[nodiscard]] std::vector<PlottedSignal> top_of(RecordingId id) const {
    std::vector<PlottedSignal> top;
    for (const SignalRow& row : choices_.at(id).top(plotted_each())) {
      top.push_back({{}, links_.signals.at(row.id).plots});
      copy_signal(row, top.back().signal);
    }
    return top;
  }

  [[nodiscard]] v1::RecordingReport report_of(const v1::SiteRecording& recording) const {
    v1::RecordingReport report;
    *report.mutable_recording() = recording;
    const size_t rows = std::min(kMostSignalRows / sections(), SignalChoice::kMostListed);
    for (const SignalRow& row : choices_.at(id_of(recording)).listed(rows, plotted_each()))
      copy_signal(row, *report.add_signals());
    if (id_of(recording) == kNoRecording) return report;
    for (const auto& picture : links_.recordings.at(id_of(recording)).pictures())
      *report.add_panels() = picture.panel();
    for (const SearchCoverage& search : job_.work.searches) {
      if (search.search.recording == id_of(recording))
        *report.add_searches() = search_message(search, recording);
    }
    if (job_.recordings.size() > 1 || has_file_units()) return report;
    for (const std::string& caveat : caveats(job_.work)) report.add_caveats(caveat);
    return report;
  }

  [[nodiscard]] Html summary() const {
    int64_t signals = 0;
    for (const auto& [id, choice] : choices_) signals += choice.count();
    const size_t recordings = job_.recordings.size();
    Html content =
        page_heading("Report",
                     recordings > 0 ? count_text(recordings, "recording")
                                    : count_text(job_.work.units.total(), "unit"),
                     Html("{}{}", count_text(signals, "signal"),
                          has_cadence() ? " and " + count_text(job_.events.size(), "event") : ""));
    if (recordings > 0) content += recording_list();
    return content;
  }

  [[nodiscard]] Html caveats_of_all() const {
    Html lines;
    for (const std::string& caveat : caveats(job_.work))
      lines += Html("<p>{}.</p>", as_text(caveat));
    return lines.empty() ? lines : card("What the signals may lack", lines);
  }

  [[nodiscard]] Html recording_list() const {
    v1::RecordingList list;
    for (const v1::SiteRecording& recording : recordings_.recordings()) {
      if (std::cmp_less(list.recordings_size(), kMostRowsInAList) ||
          links_.recordings.contains(id_of(recording))) {
        *list.add_recordings() = recording;
      }
    }
    const int all = recordings_.recordings_size();
    const Html table = recording_table(list, UINT64_MAX, links_);
    if (std::cmp_equal(all, links_.recordings.size())) return card("Recordings", table);
    std::string text = fmt::format(
        "This report leaves out the pictures and signals of {} recordings, and shows the {} with "
        "events or with the best signals. An export lists every signal.",
        grouped(all - sections()), sections());
    if (list.recordings_size() < all)
      text += fmt::format(" The list leaves out {}.", grouped(all - list.recordings_size()));
    return card("Recordings",
                note(text) + Html("<details><summary>The list</summary>{}</details>", table));
  }

  [[nodiscard]] bool has_cadence() const {
    return std::ranges::any_of(job_.recordings, &v1::SiteRecording::has_cadence);
  }

  [[nodiscard]] Html event_sections() const {
    if (!has_cadence()) return {};
    if (job_.events.empty()) {
      return card("Events",
                  empty_state("No events", Html("No signal is seen in the on-target scans "
                                                "and absent from the others.")));
    }
    v1::EventList list;
    for (size_t i = 0; i < std::min(job_.events.size(), kMostRowsInAList); ++i)
      *list.add_events() = event_message(job_.events[i]);
    Html table = event_table(list, links_);
    if (job_.events.size() > kMostEventsShown) {
      table += note(fmt::format("Of {} events, this report lists {} and draws the {} strongest.",
                                grouped(job_.events.size()), grouped(list.events_size()),
                                kMostEventsShown));
    }
    Html content = card("Events", table);
    for (const Event& event : events_shown()) {
      const v1::EventReport report = event_report(event, links_.events.at(event.id()));
      const v1::SiteEvent& shown = report.event();
      content +=
          section_heading(fmt::format("event-{}", shown.id()), fmt::format("Event {}", shown.id()),
                          event_title(shown), event_lead(shown, links_)) +
          event_content(report, "Its scans could not be read.", links_);
    }
    return content;
  }

  [[nodiscard]] Html file_unit_section() const {
    const Html heading =
        section_heading("units", "", "Unit files", as_text(first_names(job_.unit_files)));
    if (!choices_.contains(kNoRecording)) return heading + signal_sections({}, {}, links_);
    v1::SiteRecording none;
    none.set_signals(choices_.at(kNoRecording).count());
    return heading + signal_sections(report_of(none), top_of(kNoRecording), links_);
  }

  const ReportJob& job_;
  std::map<RecordingId, SignalChoice> choices_;
  v1::RecordingList recordings_;
  std::map<RecordingId, std::string> why_no_panels_;
  ReportLinks links_;
};

}  // namespace

void check_report_name(const std::string& file) {
  const std::string ending = fold_case(std::filesystem::path(file).extension().string());
  if (ending != ".html" && ending != ".htm")
    throw std::invalid_argument(file + " must end in .html");
}

std::string report_html(const ReportJob& job) { return ReportWriter(job).html(); }

}  // namespace chirpgrid::pages

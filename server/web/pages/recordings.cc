#include "pages/recording_page.h"
#include "pages/signal_message.h"
#include "server/web/messages.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/site_parts.h"
#include "server/web/recording_answers.h"
#include "server/web/signal_answers.h"

namespace chirpgrid::server::web {
namespace {

constexpr uint32_t kRecordingPageRows = 50;

Html no_recordings(const Visit& visit, const v1::RecordingFilter& filter) {
  if (chosen_projects(visit, filter.project()).empty()) {
    return empty_state("These recordings are private",
                       Html("The operator has not published them."));
  }
  return empty_state("No recordings", Html("They appear when the operator adds them."));
}

}  // namespace

Html recordings_page(const Visit& visit) {
  auto filter =
      from_parameters<v1::RecordingFilter>(visit.request.parameters, UnknownParameters::kIgnore);
  if (filter.limit() == 0) filter.set_limit(kRecordingPageRows);
  const v1::RecordingList list = answer_recordings(visit, filter);
  const Html table = list.recordings().empty()
                         ? no_recordings(visit, filter)
                         : recording_table(list, kMaxSignalsCounted, site_links()) +
                               pager(visit.request, filter.offset(), filter.limit(),
                                     static_cast<int64_t>(list.total_rows()));
  return whole_page(
      "Recordings", "/recordings",
      page_heading("", "Recordings", Html("What is being searched, the newest first.")) +
          operator_note(visit.audience) + Html(R"(<section class="card">{}</section>)", table));
}

Html recording_page(const Visit& visit) {
  const auto [report, rows] = recording_and_top(visit);
  std::vector<PlottedSignal> top;
  for (const SignalRow& row : rows) {
    top.push_back({{}, plots_or_excuse(visit, row)});
    copy_signal(row, top.back().signal);
  }
  const v1::SiteRecording& recording = report.recording();
  return whole_page(recording.name(), "/recordings",
                    page_heading(fmt::format("Recording {}", recording.id()), recording.name(),
                                 recording_lead(recording)) +
                        recording_content(report, top, kNoOverview, site_links()));
}

}  // namespace chirpgrid::server::web

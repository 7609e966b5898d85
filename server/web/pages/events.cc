#include "pages/event_page.h"
#include "server/web/event_answers.h"
#include "server/web/messages.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/site_parts.h"
#include "server/web/signal_answers.h"

namespace chirpgrid::server::web {
namespace {

constexpr uint32_t kEventPageRows = 50;

Html event_form(const Parameters& chosen) {
  const Choices scans{{"", "Every on-target scan"}, {"2", "At least two"}, {"1", "At least one"}};
  return Html(R"(<form class="filters">{}{}{}<button>Filter</button></form>)",
              input_field("Project", "project", "any", chosen),
              input_field("Cadence", "cadence", "any", chosen),
              select_field("Seen in", "min_scans", scans, chosen));
}

Html no_events(const Visit& visit, const v1::EventFilter& filter) {
  if (chosen_projects(visit, filter.project()).empty()) {
    return empty_state("These events are private", Html("The operator has not published them."));
  }
  return empty_state("No events", Html("An event needs a cadence of scans on and off a target. {}",
                                       link_to("/recordings", "See the recordings")));
}

}  // namespace

Html events_page(const Visit& visit) {
  auto filter =
      from_parameters<v1::EventFilter>(visit.request.parameters, UnknownParameters::kIgnore);
  if (filter.limit() == 0) filter.set_limit(kEventPageRows);
  const v1::EventList list = answer_events(visit, filter);
  Html table = list.events().empty()
                   ? no_events(visit, filter)
                   : event_table(list, site_links()) +
                         pager(visit.request, filter.offset(), filter.limit(), list.total_rows());
  if (list.total_rows() == kMaxEventsCounted)
    table += note("The list stops at 1,000. A filter reaches the rest.");
  const Html lead(
      "Signals that follow one track through the scans of a target, and are absent "
      "when the telescope points away.");
  return whole_page(
      "Events", "/events",
      page_heading("", "Events", lead) + operator_note(visit.audience) +
          Html(R"(<section class="card">{}</section><section class="card">{}</section>)",
               event_form(visit.request.parameters), table));
}

Html event_page(const Visit& visit) {
  const v1::EventReport report = event_or_excuse(visit);
  const v1::SiteEvent& event = report.event();
  return whole_page(event_title(event), "/events",
                    page_heading(fmt::format("Event {}", event.id()), event_title(event),
                                 event_lead(event, site_links())) +
                        event_content(report, kTooManyPictures, site_links()));
}

}  // namespace chirpgrid::server::web

#include "server/web/event_answers.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "pages/recording_message.h"
#include "server/base/refusal.h"
#include "server/signals/events.h"
#include "server/store/reader.h"
#include "server/web/signal_answers.h"

namespace chirpgrid::server::web {
namespace {

constexpr uint32_t kDefaultEventRows = 100;

EventCache::Events measured_events(const Visit& visit, const std::string& key,
                                   const std::function<std::vector<Event>()>& measure) {
  EventCache& cache = visit.site.events;
  const std::string dated_key = fmt::format("{} {}", store::data_version(visit.db), key);
  if (const auto* known = cache.until_a_write.find(dated_key)) return *known;
  // The operator sees a change at once.
  const auto* recent =
      visit.audience == store::Audience::kOperator ? nullptr : cache.recent.find(key);
  if (recent != nullptr) return *recent;
  visit.site.pictures.count_drawing(visit.request.visitor);
  auto events = std::make_shared<const std::vector<Event>>(measure());
  size_t size_bytes = 0;
  for (const Event& event : *events)
    size_bytes += sizeof(Event) + event.scans.size() * sizeof(EventScan);
  cache.until_a_write.add(dated_key, events, size_bytes);
  cache.recent.add(key, events, size_bytes);
  return events;
}

Event visible_event(const Visit& visit) {
  const auto missing = [&] {
    return Refusal(Refusal::Kind::kNotFound, fmt::format("there is no public event {}", visit.id));
  };
  const std::optional<SignalDetail> signal = find_signal(visit.db, SignalId{visit.id});
  if (!signal || signal->row.cadence.empty() ||
      std::ranges::count(chosen_projects(visit, ""), signal->row.project_id) == 0) {
    throw missing();
  }
  const EventCache::Events events = measured_events(visit, fmt::format("event {}", visit.id), [&] {
    std::optional<Event> event = find_event(visit.db, visit.site.folder, signal->row.id);
    return event ? std::vector{*std::move(event)} : std::vector<Event>();
  });
  if (events->empty()) throw missing();
  return events->front();
}

std::shared_ptr<const std::vector<EventPanel>> panels_of(const Visit& visit, const Event& event) {
  std::string key = fmt::format("{}", number(event.id()));
  for (const EventScan& scan : event.scans) {
    key += fmt::format(" {} {} {} {}", number(scan.recording_id), sighting_name(scan.sighting),
                       scan.track.frequency_hz, scan.track.drift_hz_per_s);
  }
  if (const auto* known = visit.site.events.panels.find(key)) return *known;
  visit.site.pictures.count_drawing(visit.request.visitor);
  auto panels = std::make_shared<const std::vector<EventPanel>>(
      draw_event(visit.db, visit.site.folder, event));
  size_t size_bytes = 0;
  for (const EventPanel& panel : *panels)
    size_bytes += panel.png.size() + panel.plots.SpaceUsedLong();
  visit.site.events.panels.add(key, panels, size_bytes);
  return panels;
}

}  // namespace

v1::EventList answer_events(const Visit& visit, const v1::EventFilter& filter) {
  if (filter.limit() > kMaxEventsCounted || filter.offset() >= kMaxEventsCounted) {
    throw Refusal(Refusal::Kind::kInvalid,
                  "limit must be at most 1000, and offset under 1000; a filter reaches the rest");
  }
  EventQuery query;
  query.projects = chosen_projects(visit, filter.project());
  if (!filter.cadence().empty()) query.cadence = filter.cadence();
  if (filter.min_scans() > 0) query.min_scans = std::min<uint32_t>(filter.min_scans(), INT32_MAX);
  query.limit = kMaxEventsCounted;
  std::string key = "list";
  for (const ProjectId project : *query.projects) key += fmt::format(" {}", number(project));
  key += fmt::format(", {} {}", filter.min_scans(), filter.cadence());
  const EventCache::Events events =
      measured_events(visit, key, [&] { return list_events(visit.db, visit.site.folder, query); });

  const size_t end = filter.offset() + (filter.limit() == 0 ? kDefaultEventRows : filter.limit());
  v1::EventList list;
  for (size_t i = filter.offset(); i < std::min(end, events->size()); ++i)
    *list.add_events() = pages::event_message((*events)[i]);
  list.set_total_rows(events->size());
  return list;
}

v1::EventReport answer_event(const Visit& visit) {
  const Event event = visible_event(visit);
  return pages::event_report(event, *panels_of(visit, event));
}

v1::EventReport event_or_excuse(const Visit& visit) {
  const Event event = visible_event(visit);
  try {
    return pages::event_report(event, *panels_of(visit, event));
  } catch (const Refusal&) {
    return pages::event_report(event, {});
  }
}

std::string event_png(const Visit& visit, const v1::PictureChoice& choice) {
  const auto panels = panels_of(visit, visible_event(visit));
  if (choice.panel() >= panels->size()) {
    throw Refusal(Refusal::Kind::kNotFound,
                  fmt::format("event {} has no panel {}", visit.id, choice.panel()));
  }
  const EventPanel& panel = (*panels)[choice.panel()];
  if (panel.png.empty()) throw Refusal(Refusal::Kind::kNotFound, panel.plots.why_missing());
  return panel.png;
}

}  // namespace chirpgrid::server::web

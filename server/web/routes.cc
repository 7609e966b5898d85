#include "server/web/routes.h"

#include <charconv>
#include <vector>

#include "server/store/site/site_projects.h"
#include "server/web/answers.h"
#include "server/web/event_answers.h"
#include "server/web/messages.h"
#include "server/web/pages/pages.h"
#include "server/web/recording_answers.h"
#include "server/web/signal_answers.h"

namespace chirpgrid::server::web {
namespace {

Route page_route(std::string_view path, Html (*page)(const Visit&), Queue queue = Queue::kPages) {
  return {path, queue, kHtmlType,
          [page](const Visit& visit, Response& response) { response.body = page(visit).str(); }};
}

template <class Query>
Route query_page_route(std::string_view path, Html (*page)(const Visit&),
                       Queue queue = Queue::kPages) {
  Route route = page_route(path, page, queue);
  route.parameters = Query::descriptor();
  return route;
}

template <class Answer>
Route api_route(std::string_view path, std::string_view name, std::string_view summary,
                Answer (*answer)(const Visit&), Queue queue = Queue::kPages) {
  const auto fill = [answer](const Visit& visit, Response& response) {
    response.body = json_text(answer(visit));
  };
  return {path, queue, kJsonType, fill, name, summary, nullptr, Answer::descriptor()};
}

template <class Answer, class Query>
Route api_route(std::string_view path, std::string_view name, std::string_view summary,
                Answer (*answer)(const Visit&, const Query&), Queue queue = Queue::kPages) {
  const auto fill = [answer](const Visit& visit, Response& response) {
    const auto query = from_parameters<Query>(visit.request.parameters, UnknownParameters::kRefuse);
    response.body = json_text(answer(visit, query));
  };
  return {path, queue, kJsonType, fill, name, summary, Query::descriptor(), Answer::descriptor()};
}

Route panel_route(std::string_view path, std::string_view name,
                  std::string (*png)(const Visit&, const v1::PictureChoice&), Queue queue) {
  const auto fill = [png](const Visit& visit, Response& response) {
    response.body = png(visit, from_parameters<v1::PictureChoice>(visit.request.parameters,
                                                                  UnknownParameters::kRefuse));
  };
  return {path,
          queue,
          "image/png",
          fill,
          name,
          "One panel's power by frequency and time, with no margins",
          v1::PictureChoice::descriptor()};
}

Route stats_route(std::string_view path, std::string_view name, std::string_view summary) {
  const auto fill = [file = path.substr(path.rfind('/') + 1)](const Visit& visit,
                                                              Response& response) {
    visit.site.stats_files.offer(visit.db, file, visit.now, response);
  };
  const std::string_view type = path.ends_with(".gz") ? "application/gzip" : "application/xml";
  return {path, Queue::kStatsFiles, type, fill, name, summary};
}

void fill_waterfall(const Visit& visit, Response& response) {
  response.body = waterfall_png(visit);
}

void fill_openapi(const Visit& /*visit*/, Response& response) { response.body = openapi_text(); }

void fill_metrics(const Visit& visit, Response& response) { response.body = metrics_text(visit); }

void fill_health(const Visit& visit, Response& response) {
  // It throws if the database cannot be read.
  store::visible_projects(visit.db, store::Audience::kPublic);
  response.body = "ok\n";
}

}  // namespace

std::span<const Route> all_routes() {
  static const std::vector<Route> kRoutes{
      page_route("/", home_page),
      query_page_route<v1::GetLeaderboardRequest>("/leaderboard", leaderboard_page),
      page_route("/users/{id}", user_page),
      page_route("/teams/{id}", team_page),
      page_route("/hosts/{id}", host_page),
      query_page_route<v1::SignalFilter>("/signals", signals_page),
      page_route("/signals/{id}", signal_page, Queue::kPictures),
      query_page_route<v1::RecordingFilter>("/recordings", recordings_page),
      page_route("/recordings/{id}", recording_page, Queue::kPictures),
      query_page_route<v1::EventFilter>("/events", events_page, Queue::kPictures),
      page_route("/events/{id}", event_page, Queue::kPictures),
      page_route("/status", status_page),

      api_route("/api/v1/overview", "getOverview", "Projects, active devices and how to join",
                answer_overview),
      api_route("/api/v1/status", "getStatus", "Queues, checking backlog, error rates and disk",
                answer_status),
      api_route("/api/v1/leaderboard", "getLeaderboard", "A page of a leaderboard",
                answer_leaderboard),
      api_route("/api/v1/history", "getHistory", "Credit and units over time", answer_history),
      api_route("/api/v1/users/{id}", "getUser", "A user", answer_user),
      api_route("/api/v1/teams/{id}", "getTeam", "A team", answer_team),
      api_route("/api/v1/hosts/{id}", "getHost", "A host", answer_host),
      api_route("/api/v1/signals", "listSignals", "A page of signals", answer_signals),
      api_route("/api/v1/signals/{id}", "getSignal", "A signal, and who found it", answer_signal),
      api_route("/api/v1/signals/{id}/plots", "getSignalPlots", "The numbers behind its pictures",
                answer_plots, Queue::kPictures),
      {"/api/v1/signals/{id}/waterfall.png", Queue::kPictures, "image/png", fill_waterfall,
       "getWaterfall", "Its power by frequency and time, with no margins"},
      api_route("/api/v1/recordings", "listRecordings", "A page of recordings", answer_recordings),
      api_route("/api/v1/recordings/{id}", "getRecording",
                "A recording, with its spectrum, searches and strongest signals", answer_recording),
      panel_route("/api/v1/recordings/{id}/waterfall.png", "getRecordingWaterfall", recording_png,
                  Queue::kPages),
      api_route("/api/v1/events", "listEvents", "A page of events", answer_events,
                Queue::kPictures),
      api_route("/api/v1/events/{id}", "getEvent",
                "An event, and the axes of its stacked waterfall", answer_event, Queue::kPictures),
      panel_route("/api/v1/events/{id}/waterfall.png", "getEventWaterfall", event_png,
                  Queue::kPictures),
      {"/api/v1/openapi.json", Queue::kPages, kJsonType, fill_openapi, "getDescription",
       "This description"},

      {"/metrics", Queue::kMonitoring, "text/plain; version=0.0.4; charset=utf-8", fill_metrics,
       "getMetrics", "Metrics for Prometheus"},
      {"/healthz", Queue::kMonitoring, "text/plain", fill_health, "getHealth",
       "\"ok\" if the database can be read"},

      stats_route("/stats/tables.xml", "getBoincTables", "BOINC statistics: counts and time"),
      stats_route("/stats/user.gz", "getBoincUsers", "BOINC statistics: users who consent"),
      stats_route("/stats/team.gz", "getBoincTeams", "BOINC statistics: teams"),
      stats_route("/stats/host.gz", "getBoincHosts", "BOINC statistics: those users' hosts"),
      stats_route("/stats/user_deleted.gz", "getBoincDeletedUsers", "Users to forget"),
      stats_route("/stats/host_deleted.gz", "getBoincDeletedHosts", "Hosts to forget"),
  };
  return kRoutes;
}

RouteMatch match_route(std::string_view path) {
  constexpr std::string_view kId = "{id}";
  for (const Route& route : all_routes()) {
    const size_t place = route.path.find(kId);
    if (place == std::string_view::npos) {
      if (path == route.path) return {&route, 0};
      continue;
    }
    if (!path.starts_with(route.path.substr(0, place))) continue;
    int64_t id = 0;
    const char* end = path.data() + path.size();
    const char* rest = std::from_chars(path.data() + place, end, id).ptr;
    if (id > 0 && std::string_view(rest, end) == route.path.substr(place + kId.size())) {
      return {&route, id};
    }
  }
  return {};
}

}  // namespace chirpgrid::server::web

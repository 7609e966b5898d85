
#include "common/durations.h"
#include "pages/figures.h"
#include "server/store/site/site_export.h"
#include "server/store/site/site_projects.h"
#include "server/store/work/projects.h"
#include "server/web/answers.h"
#include "server/web/assets.h"
#include "server/web/pages/joining.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/site_parts.h"
#include "server/web/signal_answers.h"

namespace chirpgrid::server::web {
namespace {

constexpr uint32_t kThroughputHours = 48;
constexpr uint32_t kLeadersShown = 5;

Html hero(const SiteOptions& site) {
  return Html(R"(<section class="hero"><img src="{}" alt="">
<h1>Search the radio sky with your GPU</h1>
<p class="lead">Volunteers' computers comb radio recordings for faint signals that drift, pulse or
repeat. Every result is checked, and earns credit.</p>
{}
</section>
)",
              asset_url("sky.svg"), how_to_join(site));
}

Html headline_tiles(const v1::Overview& overview, double credit) {
  double done = 0;
  double total = 0;
  double devices = 0;
  for (const v1::SiteProject& project : overview.projects()) {
    done += project.units().done();
    total += project.units().total();
  }
  for (const v1::ActiveDevices& kind : overview.active_kinds()) devices += kind.devices();
  return tiles({{"Units searched", grouped(done), "of " + grouped(total)},
                {"Volunteers", grouped(overview.volunteers()), "with credit"},
                {"Active devices", grouped(devices), "in the last hour"},
                {"Credit", amount_text(credit), "in all"}});
}

Html what_is_searched(const v1::SiteProject& project) {
  if (!project.has_max_drift_hz_per_s()) {
    return project.private_signals() ? Html("Its signals are private.") : Html();
  }
  Html sources;
  for (const std::string& source : project.sources()) {
    sources += Html("{}{}", sources.empty() ? " from " : ", ", as_text(source));
  }
  if (project.has_center_frequency_hz()) {
    sources += Html(" near {}", frequency_text(project.center_frequency_hz()));
  }
  return Html(R"(Radio data{}, at drifts up to ±{}&nbsp;Hz/s. <a href="{}">Its signals</a>{})",
              sources, fmt::format("{:.5g}", project.max_drift_hz_per_s()),
              url_with("/signals", {{"project", project.name()}}),
              project.private_signals() ? " are private, and shown only to you." : "");
}

// The projects share what one page may read.
std::string finished_text(const Visit& visit, const v1::SiteProject& project, int projects) {
  SignalQuery query;
  query.projects = {store::project_named(visit.db, project.name()).id};
  const WorkTally work = tally_work(visit.db, query, kMostUnitsReadForAPage / projects);
  if (work.leaves_something_out()) return "Done, with gaps";
  return work.unread_units > 0 ? "All its units are done" : "All searched, until more data comes";
}

std::string outlook(const Visit& visit, const v1::SiteProject& project, int projects) {
  const v1::UnitCounts& units = project.units();
  if (project.has_time_left_s()) {
    return fmt::format("About {} left, at {} units an hour", duration_text(project.time_left_s()),
                       amount_text(project.units_per_hour()));
  }
  if (units.total() == 0) return "Waiting for the operator to add data";
  if (units.done() == units.total()) return finished_text(visit, project, projects);
  if (units.done() + units.parked() == units.total()) return "The rest wait for the operator";
  if (project.paused()) return "Paused by the operator";
  return units.leased() + units.checking() > 0 ? "Under way" : "Waiting for volunteers";
}

Html project_progress(const v1::SiteProject& project, const std::string& outlook) {
  const v1::UnitCounts& units = project.units();
  const std::string progress =
      units.total() == 0
          ? "No units yet"
          : fmt::format("{} of {} ({})", grouped(units.done()), count_text(units.total(), "unit"),
                        percent_text(1.0 * units.done() / units.total()));
  return Html(R"(<article class="project"><h3>{} {}</h3><p>{}</p><p class="note">{}</p>{})"
              R"(<p class="ends"><span>{}</span><span>{}</span></p></article>)",
              project.name(), project.paused() ? badge("Paused", "warn") : Html(),
              project.description(), what_is_searched(project), progress_meter(units), progress,
              outlook);
}

Html device_census(const v1::Overview& overview) {
  if (overview.active_kinds().empty()) {
    return card("Active devices",
                empty_state("None in the last hour", Html("Join, and yours is here.")));
  }
  Html kinds;
  for (const v1::ActiveDevices& kind : overview.active_kinds()) {
    kinds += Html(R"(<span class="count">{} {}</span>)", grouped(kind.devices()),
                  kind_badge(kind.kind()));
  }
  Table table("Active devices by model", {{"Model", "name"}, {"Kind"}, {"Devices", "num"}});
  for (const v1::ActiveDevices& model : overview.active_models()) {
    table.add_row(as_text(model.model()), kind_badge(model.kind()), grouped(model.devices()));
  }
  const Html models = overview.active_models().empty()
                          ? empty_state("At work on their first units",
                                        Html("A model is named once a result passes its check."))
                          : table.draw();
  return card("Active devices", models, kinds);
}

Html leaders(const Visit& visit) {
  v1::GetLeaderboardRequest request;
  request.set_limit(kLeadersShown);
  const v1::GetLeaderboardResponse board = answer_leaderboard(visit, request);
  if (board.rows().empty()) {
    return card("Top volunteers", empty_state("Nobody has credit yet",
                                              Html("One checked result takes first place.")));
  }
  Table table("Top volunteers", {{"Rank", "rank"}, {"User", "name"}, {"Credit", "num"}});
  for (const v1::LeaderboardRow& row : board.rows()) {
    table.add_row(rank_mark(row.rank()), profile_link("user", row.id(), row.name()),
                  amount_text(row.credit()));
  }
  return card("Top volunteers", table.draw(), link_to("/leaderboard", "All leaderboards"));
}

Html throughput(const Visit& visit) {
  v1::GetHistoryRequest request;
  request.set_step(v1::GetHistoryRequest::HOUR);
  request.set_steps(kThroughputHours);
  return card("Throughput", history_chart(answer_history(visit, request), Plotted::kUnits));
}

}  // namespace

Html home_page(const Visit& visit) {
  const v1::Overview overview = answer_overview(visit);
  Html projects;
  for (const v1::SiteProject& project : overview.projects()) {
    projects += project_progress(project, outlook(visit, project, overview.projects_size()));
  }
  projects += note(
      "A unit is a narrow band of a recording. It is searched at many rates of drift for brief "
      "tones, for pulses, and for signals that rise and fall as the telescope passes over them.");
  return whole_page(
      "Search the radio sky", "/",
      hero(visit.site.options) + headline_tiles(overview, in_credits(store::all_credit(visit.db))) +
          side_by_side(card("What we search", projects), throughput(visit)) +
          side_by_side(leaders(visit), device_census(overview)) + client_card(visit.site.options));
}

}  // namespace chirpgrid::server::web

// The pages of a user, a team and a host.

#include "common/durations.h"
#include "common/text.h"
#include "pages/figures.h"
#include "server/store/site/site_profiles.h"
#include "server/web/answers.h"
#include "server/web/pages/joining.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/site_parts.h"

namespace chirpgrid::server::web {
namespace {

using BoardKind = v1::GetLeaderboardRequest::Board;
using ShownResults = google::protobuf::RepeatedPtrField<v1::SiteResult>;

constexpr uint32_t kHistoryDays = 30;
constexpr uint32_t kNeighbourRows = 5;

Html standing_tiles(const v1::Profile& profile) {
  const v1::LeaderboardRow& row = profile.standing();
  return tiles({{"Rank", grouped(row.rank()), "of " + grouped(profile.ranked())},
                {"Credit", amount_text(row.credit()), "in all"},
                {"Daily average", amount_text(row.recent_credit()), "credit a day, lately"},
                {"Units", grouped(row.units()), "checked and paid"}});
}

Html credit_history(const Visit& visit, BoardKind board) {
  v1::GetHistoryRequest request;
  request.set_board(board);
  request.set_id(visit.id);
  request.set_steps(kHistoryDays);
  return card("Credit over time", history_chart(answer_history(visit, request), Plotted::kCredit));
}

Html neighbours(const Visit& visit, BoardKind board, const std::string& kind) {
  v1::GetLeaderboardRequest request;
  request.set_board(board);
  request.set_around_id(visit.id);
  request.set_limit(kNeighbourRows);
  const v1::GetLeaderboardResponse around = answer_leaderboard(visit, request);
  Table table("Neighbours", {{"Rank", "rank"}, {"Name", "name"}, {"Credit", "num"}});
  for (const v1::LeaderboardRow& row : around.rows()) {
    table.add_cells({rank_mark(row.rank()), profile_link(kind, row.id(), row.name()),
                     as_text(amount_text(row.credit()))},
                    row.id() == request.around_id());
  }
  const std::string url =
      url_with("/leaderboard", {{"board", kind}, {"around_id", std::to_string(visit.id)}});
  return card("Neighbours", table.draw(), link_to(url + "#chosen", "On the board"));
}

Html project_shares(const v1::Profile& profile) {
  Table table("Credit by project", {{"Project", "name"}, {"Credit", "num"}, {"Units", "num"}});
  for (const v1::ProjectCredit& share : profile.projects()) {
    table.add_row(share.project(), amount_text(share.credit()), grouped(share.units()));
  }
  return card("Projects", table.draw());
}

Html outcome_cell(const v1::SiteResult& result) {
  Html cell = badge("Being checked");
  if (result.state() == v1::SiteResult::ACCEPTED) cell = badge("Accepted", "good");
  if (result.state() == v1::SiteResult::REJECTED) cell = badge("Rejected", "bad");
  if (result.state() == v1::SiteResult::WITHDRAWN) cell = badge("Withdrawn", "warn");
  if (!result.reason().empty()) cell += Html("<small>{}</small>", as_text(result.reason()));
  return cell;
}

Html device_cell(const v1::SiteResult& result) {
  if (!result.model().empty()) return profile_link("host", result.host_id(), result.model());
  if (result.host_id() == 0) return as_text("(private)");
  return profile_link("host", result.host_id(), fmt::format("#{}", result.host_id()));
}

Html result_table(const std::string& label, const ShownResults& results, Time now) {
  Table table(label, {{"Reported"},
                      {"Unit", "name minor"},
                      {"Device", "name minor"},
                      {"Outcome", "name"},
                      {"Time", "num minor"},
                      {"Credit", "num"}});
  for (const v1::SiteResult& result : results) {
    table.add_row(
        time_ago(result.reported_unix_s(), now),
        Html("{}<small>{}</small>", as_text(result.unit().empty() ? "(private)" : result.unit()),
             result.project()),
        device_cell(result), outcome_cell(result), duration_text(result.elapsed_s()),
        amount_text(result.credit()));
  }
  return table.draw();
}

Html result_cards(const v1::Profile& profile, Time now) {
  if (profile.results().empty()) {
    return card("Recent results",
                empty_state("None", Html("Those who earned its credit have left.")));
  }
  ShownResults earlier;
  Html advice;
  for (const v1::SiteResult& refusal : profile.refusals()) {
    if (refusal.id() < profile.results().rbegin()->id()) *earlier.Add() = refusal;
    if (refusal.state() != v1::SiteResult::REJECTED) continue;
    advice = Html(R"(<p class="note">A wrong result can come from an overclocked or overheating )"
                  "card. <code>gpuclient doctor</code> tests each one.</p>");
  }
  const Html recent = result_table("Recent results", profile.results(), now);
  if (earlier.empty()) return card("Recent results", recent + advice);
  return card("Recent results", recent) +
         card("Refused earlier", result_table("Refused earlier", earlier, now) + advice);
}

Html member_card(const v1::Profile& profile, const std::string& kind) {
  const bool are_hosts = kind == "host";
  const std::string title = are_hosts ? "Hosts" : "Members";
  if (profile.members().empty()) {
    return card(title, empty_state("None has credit", Html("They appear with their first.")));
  }
  Table table(title, {{are_hosts ? "Host" : "User", "name"},
                      {are_hosts ? "Credit" : "Own credit", "num"},
                      {"Units", "num"}});
  for (const v1::Member& member : profile.members()) {
    std::string name = member.name();
    if (are_hosts) name = fmt::format("#{}{}{}", member.id(), name.empty() ? "" : " · ", name);
    table.add_row(profile_link(kind, member.id(), name), amount_text(member.credit()),
                  grouped(member.units()));
  }
  const bool is_cut = profile.members_size() == store::kMembersShown;
  return card(title, table.draw(),
              is_cut ? note(fmt::format("The first {}", store::kMembersShown)) : Html());
}

std::string memory_text(uint64_t bytes) { return bytes == 0 ? "–" : bytes_text(bytes); }

Html machine_card(const v1::Rig& rig, Time now) {
  return card("Machine", fact_list({{"System", Html("{}", rig.operating_system())},
                                    {"Processor", Html("{}", rig.cpu_model())},
                                    {"Cores", Html("{}", rig.cpu_cores())},
                                    {"Memory", as_text(memory_text(rig.memory_bytes()))},
                                    {"Last seen", time_ago(rig.seen_unix_s(), now)}}));
}

Html device_card(const v1::Rig& rig, Time now) {
  Table table("Devices", {{"Model", "name"},
                          {"Kind", "minor"},
                          {"Driver", "name"},
                          {"Memory", "num"},
                          {"Good results", "num minor"},
                          {"Last seen", "num minor"}});
  for (const v1::Rig::Device& device : rig.devices()) {
    table.add_row(as_text(device.model()), kind_badge(device.kind()), as_text(device.driver()),
                  memory_text(device.memory_bytes()), grouped(device.accepted_results()),
                  time_ago(device.seen_unix_s(), now));
  }
  return card("Devices", table.draw());
}

Html hardware_and_projects(const v1::Profile& profile, Time now) {
  if (profile.has_rig()) {
    return side_by_side(machine_card(profile.rig(), now), project_shares(profile)) +
           device_card(profile.rig(), now);
  }
  const Html how(
      "Its owner can show it, with <code>gpuclient account --set-share-stats true</code>.");
  return side_by_side(card("Machine", empty_state("Its hardware is private", how)),
                      project_shares(profile));
}

// A team has no page before its first credit.
Html team_clause(const Visit& visit, const v1::LeaderboardRow& row) {
  if (row.team_id() == 0) return {};
  const auto team = standing_of(visit, v1::GetLeaderboardRequest::TEAM, row.team_id());
  return Html(" · Team {}",
              profile_link("team", team.rows().empty() ? 0 : row.team_id(), row.team_name()));
}

Html profile_page(const Visit& visit, const v1::Profile& profile, BoardKind board,
                  const std::string& kind, const Html& lead, const Html& details) {
  const std::string& name = profile.standing().name();
  return whole_page(name, "/leaderboard",
                    page_heading(kind, name, lead) + standing_tiles(profile) +
                        side_by_side(credit_history(visit, board), neighbours(visit, board, kind)) +
                        details + result_cards(profile, visit.now));
}

}  // namespace

Html user_page(const Visit& visit) {
  const v1::Profile profile = answer_user(visit);
  const Html lead = Html("Joined on {}{}", date_text(profile.created_unix_s()),
                         team_clause(visit, profile.standing()));
  return profile_page(visit, profile, v1::GetLeaderboardRequest::USER, "user", lead,
                      side_by_side(member_card(profile, "host"), project_shares(profile), "loose"));
}

Html team_page(const Visit& visit) {
  const v1::Profile profile = answer_team(visit);
  const Html lead = Html("Founded on {} · {}", date_text(profile.created_unix_s()),
                         link_to("#joining", "Join this team"));
  const Html joining(R"(<div id="joining">{}</div>)",
                     team_joining_card(visit.site.options, profile.standing().name()));
  return profile_page(
      visit, profile, v1::GetLeaderboardRequest::TEAM, "team", lead,
      joining + side_by_side(member_card(profile, "user"), project_shares(profile), "loose"));
}

Html host_page(const Visit& visit) {
  const v1::Profile profile = answer_host(visit);
  const v1::LeaderboardRow& row = profile.standing();
  const Html lead =
      Html("Joined on {} · {}{}", date_text(profile.created_unix_s()),
           profile_link("user", row.owner_id(), "Its owner"), team_clause(visit, row));
  return profile_page(visit, profile, v1::GetLeaderboardRequest::HOST, "host", lead,
                      hardware_and_projects(profile, visit.now));
}

}  // namespace chirpgrid::server::web

#include "server/web/answers.h"

#include <fmt/core.h>

#include "common/version.h"
#include "server/base/refusal.h"
#include "server/store/site/site_profiles.h"
#include "server/store/site/site_projects.h"

namespace chirpgrid::server::web {
namespace {

v1::Profile answer_profile(const Visit& visit, v1::GetLeaderboardRequest::Board board,
                           store::Board stored, std::string_view noun) {
  const v1::GetLeaderboardResponse standing = standing_of(visit, board, visit.id);
  if (standing.rows().empty()) {
    throw Refusal(
        Refusal::Kind::kNotFound,
        fmt::format("no {} {} is listed; a page appears with the first credit", noun, visit.id));
  }
  v1::Profile profile = store::load_profile(visit.db, stored, visit.id, visit.audience);
  *profile.mutable_standing() = standing.rows(0);
  profile.set_ranked(standing.total_rows());
  return profile;
}

uintmax_t size_or_0(const std::filesystem::path& file) {
  std::error_code missing;
  const uintmax_t size = std::filesystem::file_size(file, missing);
  return missing ? 0 : size;
}

}  // namespace

v1::Overview answer_overview(const Visit& visit) {
  v1::Overview overview;
  for (v1::SiteProject& project : store::site_projects(visit.db, visit.now, visit.audience)) {
    *overview.add_projects() = std::move(project);
  }
  v1::GetLeaderboardRequest first;
  first.set_limit(1);
  overview.set_volunteers(answer_leaderboard(visit, first).total_rows());
  store::add_active_devices(visit.db, visit.now, overview);
  overview.set_join_address(visit.site.options.join_address);
  overview.set_invitation_needed(overview.join_address().empty());
  return overview;
}

v1::SiteStatus answer_status(const Visit& visit) {
  v1::SiteStatus status;
  status.set_server_version(version());
  status.set_started_unix_s(unix_s(visit.site.started_at));
  for (v1::SiteProject& project : store::site_projects(visit.db, visit.now, visit.audience)) {
    *status.add_projects() = std::move(project);
  }
  store::add_backlog(visit.db, visit.now, status);
  status.set_backlog_to_slow(visit.site.options.policy.backlog_to_slow);
  status.set_backlog_to_stop(visit.site.options.policy.backlog_to_stop);
  store::add_device_errors(visit.db, status);

  const store::DataFolder& folder = visit.site.folder;
  const std::filesystem::space_info disk = std::filesystem::space(folder.root());
  status.set_disk_bytes(disk.capacity);
  status.set_disk_free_bytes(disk.available);
  status.set_database_bytes(size_or_0(folder.database()) + size_or_0(folder.database() += "-wal"));
  return status;
}

v1::GetLeaderboardResponse answer_leaderboard(const Visit& visit,
                                              const v1::GetLeaderboardRequest& request) {
  return visit.site.leaderboards.read(request, visit.now);
}

v1::GetHistoryResponse answer_history(const Visit& visit, const v1::GetHistoryRequest& request) {
  return visit.site.leaderboards.history(request, visit.now);
}

v1::Profile answer_user(const Visit& visit) {
  return answer_profile(visit, v1::GetLeaderboardRequest::USER, store::Board::kAccount, "user");
}

v1::Profile answer_team(const Visit& visit) {
  return answer_profile(visit, v1::GetLeaderboardRequest::TEAM, store::Board::kTeam, "team");
}

v1::Profile answer_host(const Visit& visit) {
  return answer_profile(visit, v1::GetLeaderboardRequest::HOST, store::Board::kHost, "host");
}

v1::GetLeaderboardResponse standing_of(const Visit& visit, v1::GetLeaderboardRequest::Board board,
                                       int64_t id) {
  v1::GetLeaderboardRequest request;
  request.set_board(board);
  request.set_around_id(id);
  request.set_limit(1);
  return answer_leaderboard(visit, request);
}

}  // namespace chirpgrid::server::web

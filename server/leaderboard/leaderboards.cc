#include "server/leaderboard/leaderboards.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "common/sleep.h"
#include "common/version.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/base/throttled_log.h"
#include "server/credit/credit.h"
#include "server/store/accounts/accounts.h"
#include "server/store/accounts/devices.h"
#include "server/store/credit/history.h"
#include "server/store/work/projects.h"
#include "server/store/work/results.h"

namespace chirpgrid::server {
namespace {

// A query takes in what has happened since the last of these rounds.
constexpr std::chrono::milliseconds kFollowingInterval{100};
// A window cannot move back, and over a long step forward, loading afresh is quicker.
constexpr Seconds kMostTimeBack = std::chrono::minutes(10);
constexpr Seconds kMostTimeForward = std::chrono::days(7);

std::vector<RankingKey> all_ranking_keys(sqlite::Database& db) {
  std::set<ProjectId> scopes{store::kAllProjects};
  if (store::credited_projects(db).size() > 1) {
    for (const Project& project : store::all_projects(db)) scopes.insert(project.id);
  }
  std::vector<RankingKey> keys;
  for (const ProjectId scope : scopes) {
    for (const store::Board board : store::kRankedBoards) {
      for (const Period period : kPeriods) keys.push_back({board, scope, period});
    }
  }
  return keys;
}

using BoardRequest = v1::GetLeaderboardRequest;

constexpr uint32_t kDefaultBoardRows = 100;
constexpr uint32_t kMaxBoardRows = 1000;

store::Board stored_board(BoardRequest::Board board) {
  using enum store::Board;
  constexpr std::array kByRequest{kAccount, kAccount, kTeam, kHost, kModel};
  static_assert(kByRequest.size() == BoardRequest::Board_ARRAYSIZE);
  if (BoardRequest::Board_IsValid(board)) return kByRequest.at(board);
  throw Refusal(Refusal::Kind::kInvalid, "this server has no such leaderboard");
}

// All projects for an empty name, and for the name of the only one.
ProjectId project_scope(sqlite::Database& db, const std::string& name) {
  if (name.empty()) return store::kAllProjects;
  const ProjectId project = store::project_named(db, name).id;
  return store::credited_projects(db).size() > 1 ? project : store::kAllProjects;
}

Period period_of(BoardRequest::Order order) {
  using enum Period;
  constexpr std::array kByOrder{kTotal, kTotal, kRecent, kDay, kWeek, kMonth};
  static_assert(kByOrder.size() == BoardRequest::Order_ARRAYSIZE);
  if (BoardRequest::Order_IsValid(order)) return kByOrder.at(order);
  throw Refusal(Refusal::Kind::kInvalid, "this server has no such order");
}

// Near either end of the board, the page is still full.
std::optional<size_t> offset_around(const Ranking& ranking, uint64_t id, size_t limit) {
  if (id > std::numeric_limits<SubjectId>::max()) return std::nullopt;
  const std::optional<size_t> place = ranking.place_of(id);
  if (!place) return std::nullopt;
  return std::min(*place - std::min(*place, limit / 2),
                  ranking.size() - std::min(ranking.size(), limit));
}

void describe_subject(sqlite::Database& db, const RankingKey& key, Time now,
                      v1::LeaderboardRow& row) {
  const auto subject = static_cast<int64_t>(row.id());
  const store::Listing listing = store::listing_of(db, key.board, subject);
  row.set_name(listing.name);
  row.set_owner_id(number(listing.owner));
  row.set_team_id(number(listing.team));
  row.set_team_name(listing.team_name);
  const CreditSum credit = credit_of(db, key.board, subject, now, key.project);
  row.set_credit(credit.total);
  row.set_recent_credit(credit.recent);
  row.set_units(credit.units);
}

void add_model_figures(sqlite::Database& db, ProjectId project, v1::GetLeaderboardResponse& page) {
  auto by_model = store::read_model_figures(db, project);
  for (v1::LeaderboardRow& row : *page.mutable_rows()) {
    const store::ModelFigures& figures = by_model[static_cast<ModelId>(row.id())];
    const store::ModelMake make = store::load_model_make(db, static_cast<ModelId>(row.id()));
    row.set_vendor(make.vendor);
    row.set_back_end(std::string(store::back_end_name(make.kind)));
    const double hours = static_cast<double>(figures.milliseconds) / 3.6e6;
    if (hours > 0) {
      row.set_units_per_hour(static_cast<double>(row.units()) / hours);
      row.set_credit_per_hour(row.credit() / hours);
    }
    if (figures.metered_units > 0) {
      row.set_joules_per_unit(1e-3 * static_cast<double>(figures.millijoules) /
                              static_cast<double>(figures.metered_units));
    }
  }
}

constexpr uint32_t kDefaultSteps = 30;

store::HistoryQuery history_query(sqlite::Database& db, const v1::GetHistoryRequest& request,
                                  Time now) {
  if (request.steps() > store::kHoursOfHistory) {
    throw Refusal(Refusal::Kind::kInvalid,
                  fmt::format("a history has at most {} steps", store::kHoursOfHistory));
  }
  if (!v1::GetHistoryRequest::Step_IsValid(request.step())) {
    throw Refusal(Refusal::Kind::kInvalid, "a history goes by the hour or by the day");
  }
  store::HistoryQuery query;
  query.board = request.id() == 0 ? store::Board::kProject : stored_board(request.board());
  query.subject = static_cast<int64_t>(request.id());
  query.project = project_scope(db, request.project());
  query.step = std::chrono::hours(request.step() == v1::GetHistoryRequest::HOUR ? 1 : 24);
  query.steps = request.steps() == 0 ? kDefaultSteps : request.steps();
  query.first_step = static_cast<int64_t>(now.time_since_epoch() / query.step) - query.steps + 1;
  return query;
}

Microcredits credit_so_far(sqlite::Database& db, store::Board board, int64_t subject,
                           ProjectId project) {
  std::vector<int64_t> subjects{subject};
  if (board == store::Board::kProject) {
    for (const ProjectId each : store::credited_projects(db)) subjects.push_back(number(each));
  }
  Microcredits credit = 0;
  for (const int64_t id : subjects) {
    for (const store::Total& total : store::totals_of(db, board, id, project)) {
      credit += total.credit;
    }
  }
  return credit;
}

v1::GetLeaderboardResponse read_board_page(sqlite::Database& db, Standings& standings,
                                           const BoardRequest& request, Time now) {
  if (request.limit() > kMaxBoardRows) {
    throw Refusal(Refusal::Kind::kInvalid, "a leaderboard gives at most 1000 rows at a time");
  }
  require_name(request.search(), "text to search for");
  const size_t limit = request.limit() == 0 ? kDefaultBoardRows : request.limit();
  const RankingKey key{stored_board(request.board()), project_scope(db, request.project()),
                       period_of(request.order())};
  const Ranking& ranking = standings.ranking(key);

  size_t offset = request.offset();
  RankedPage found;
  if (request.around_id() != 0 || request.around_caller()) {
    const std::optional<size_t> around = offset_around(ranking, request.around_id(), limit);
    offset = around.value_or(0);
    found = ranking.page(offset, around ? limit : 0);
  } else if (request.search().empty()) {
    found = ranking.page(offset, limit);
  } else {
    found = ranking.page(offset, limit, standings.roster().named_like(key.board, request.search()));
  }

  v1::GetLeaderboardResponse page;
  page.set_offset(offset);
  page.set_total_rows(found.total);
  for (const RankedPage::Entry& entry : found.entries) {
    v1::LeaderboardRow& row = *page.add_rows();
    row.set_rank(entry.place + 1);
    row.set_id(entry.id);
    if (is_window(key.period)) row.set_period_credit(in_credits(ranking.score(entry.id)));
  }
  // In order of id, each table is read from front to back.
  std::vector<v1::LeaderboardRow*> rows(page.mutable_rows()->pointer_begin(),
                                        page.mutable_rows()->pointer_end());
  std::ranges::sort(rows, {}, &v1::LeaderboardRow::id);
  for (v1::LeaderboardRow* row : rows) describe_subject(db, key, now, *row);
  if (key.board == store::Board::kModel) add_model_figures(db, key.project, page);
  return page;
}

v1::GetHistoryResponse read_credit_history(sqlite::Database& db,
                                           const v1::GetHistoryRequest& request, Time now) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  const store::HistoryQuery query = history_query(db, request, now);
  if (query.subject != 0 &&
      (store::listing_of(db, query.board, query.subject).hidden ||
       credit_so_far(db, query.board, query.subject, store::kAllProjects) <= 0)) {
    throw Refusal(Refusal::Kind::kNotFound, fmt::format("{} is not on this board", request.id()));
  }
  v1::GetHistoryResponse history;
  history.set_step_s(Seconds(query.step).count());
  Microcredits earlier = credit_so_far(db, query.board, query.subject, query.project);
  int64_t step = query.first_step;
  for (const store::StepSum& sum : store::read_history(db, query)) {
    v1::GetHistoryResponse::Point& point = *history.add_points();
    point.set_start_unix_s(Seconds(step++ * query.step).count());
    point.set_credit(in_credits(sum.credit));
    point.set_units(sum.units);
    earlier -= sum.credit;
  }
  history.set_earlier_credit(in_credits(earlier));
  return history;
}

}  // namespace

Leaderboards::Leaderboards(const store::DataFolder& folder) : db_(folder.open()) {
  // A page's rows lie far apart and each commit empties the cache, so a small one is quickest: it
  // stays in the processor's.
  store::keep_cache_small(db_);
}

// Runs `use` with standings that match the database, which holds still meanwhile.
template <class Use>
auto Leaderboards::with_standings(Time now, Use use) {
  const std::scoped_lock lock(mutex_);
  const sqlite::Transaction snapshot(db_, sqlite::Transaction::Mode::kRead);
  try {
    const Seconds step = standings_ ? now - standings_->as_of() : Seconds::max();
    if (step < -kMostTimeBack || step > kMostTimeForward) standings_.emplace(db_, now);
    standings_->catch_up(now);
    return use(*standings_);
  } catch (const Refusal&) {
    throw;
  } catch (const std::exception&) {
    standings_.reset();
    throw;
  }
}

void Leaderboards::keep_ready() {
  follower_ = std::jthread([this](const std::stop_token& stop) {
    do {
      try {
        with_standings(std::chrono::system_clock::now(), [&](Standings& current) {
          current.load(all_ranking_keys(db_));
          for (const store::Board board : store::kRankedBoards) current.roster().load_names(board);
        });
      } catch (const std::exception& error) {
        log_recurring_error(error.what());
      }
    } while (sleep_unless_stopped(stop, kFollowingInterval));
  });
}

v1::GetLeaderboardResponse Leaderboards::read(const v1::GetLeaderboardRequest& request, Time now) {
  return with_standings(
      now, [&](Standings& current) { return read_board_page(db_, current, request, now); });
}

v1::GetHistoryResponse Leaderboards::history(const v1::GetHistoryRequest& request, Time now) {
  const std::scoped_lock lock(mutex_);
  return read_credit_history(db_, request, now);
}

v1::GetStatusResponse read_status(sqlite::Database& db, Time now) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  v1::GetStatusResponse status;
  status.set_server_version(version());
  for (const Project& project : store::all_projects(db)) {
    v1::ProjectStatus& entry = *status.add_projects();
    entry.set_name(project.name);
    entry.set_priority(project.priority);
    entry.set_paused(project.paused);
    *entry.mutable_units() = store::count_project_units(db, project.id);
    entry.set_credit(credit_of(db, store::Board::kProject, number(project.id), now).total);
  }
  status.set_accounts(store::count_accounts(db));
  status.set_hosts(store::count_hosts_seen_since(db, Time{}));
  status.set_active_hosts(store::count_hosts_seen_since(db, now - std::chrono::hours(1)));
  status.set_unchecked_results(store::count_checks(db));
  return status;
}

void centre_on_host(sqlite::Database& db, const Host& host, BoardRequest& request) {
  switch (stored_board(request.board())) {
    case store::Board::kTeam:
      return request.set_around_id(number(host.account.team));
    case store::Board::kHost:
      return request.set_around_id(number(host.id));
    case store::Board::kModel:
      return request.set_around_id(number(store::most_used_model(db, host.id)));
    default:
      return request.set_around_id(number(host.account.id));
  }
}

}  // namespace chirpgrid::server

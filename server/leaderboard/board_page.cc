#include "server/leaderboard/board_page.h"

#include <algorithm>
#include <limits>

#include <fmt/core.h>
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/credit/credit.h"
#include "server/store/credit/history.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

using BoardRequest = v1::GetLeaderboardRequest;

constexpr uint32_t kDefaultBoardRows = 100;
constexpr uint32_t kMaxBoardRows = 1000;

Period period_of(BoardRequest::Order order) {
  switch (order) {
    case BoardRequest::ORDER_UNSPECIFIED:
    case BoardRequest::TOTAL:
      return Period::kTotal;
    case BoardRequest::RECENT:
      return Period::kRecent;
    case BoardRequest::DAY:
      return Period::kDay;
    case BoardRequest::WEEK:
      return Period::kWeek;
    case BoardRequest::MONTH:
      return Period::kMonth;
    default:
      throw Refusal(Refusal::Kind::kInvalid, "this server has no such order");
  }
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

}  // namespace

store::Board stored_board(BoardRequest::Board board) {
  switch (board) {
    case BoardRequest::BOARD_UNSPECIFIED:
    case BoardRequest::USER:
      return store::Board::kAccount;
    case BoardRequest::TEAM:
      return store::Board::kTeam;
    case BoardRequest::HOST:
      return store::Board::kHost;
    case BoardRequest::DEVICE:
      return store::Board::kModel;
    default:
      throw Refusal(Refusal::Kind::kInvalid, "this server has no such leaderboard");
  }
}

ProjectId project_scope(sqlite::Database& db, const std::string& name) {
  if (name.empty()) return store::kAllProjects;
  const ProjectId project = store::project_named(db, name).id;
  return store::credited_projects(db).size() > 1 ? project : store::kAllProjects;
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

}  // namespace chirpgrid::server

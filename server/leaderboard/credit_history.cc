#include "server/leaderboard/credit_history.h"

#include <fmt/core.h>

#include "server/base/refusal.h"
#include "server/credit/credit_rules.h"
#include "server/leaderboard/board_page.h"
#include "server/store/credit/history.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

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

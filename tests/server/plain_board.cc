#include "tests/server/plain_board.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

using BoardRequest = v1::GetLeaderboardRequest;

// Each listed id with its microcredits, in order.
using PlainBoard = std::vector<std::pair<int64_t, int64_t>>;

PlainBoard plain_board(sqlite::Database& db, const BoardRequest& request, Time now) {
  const std::map<BoardRequest::Board, std::string> subjects{
      {BoardRequest::USER, "iif(a.banned OR key_hash IS NULL, NULL, a.id)"},
      {BoardRequest::TEAM, "l.team_id"},
      {BoardRequest::HOST, "iif(h.banned OR a.banned OR key_hash IS NULL, NULL, h.id)"},
      {BoardRequest::DEVICE, "model_id"}};
  const std::map<BoardRequest::Order, double> days{
      {BoardRequest::DAY, 1}, {BoardRequest::WEEK, 7}, {BoardRequest::MONTH, 30}};
  const double since = days.contains(request.order())
                           ? now.time_since_epoch().count() - 86400 * days.at(request.order())
                           : 0;
  sqlite::Rows rows = db.query(
      fmt::format("SELECT {} AS subject, sum(l.credit) FROM ledger l "
                  "JOIN results r ON r.id = result_id JOIN accounts a ON a.id = l.account_id "
                  "JOIN hosts h ON h.id = host_id JOIN projects p ON p.id = project_id "
                  "WHERE r.credit > 0 AND subject IS NOT NULL AND entered_at > ? "
                  "AND ? IN ('', p.name) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 1000",
                  subjects.at(request.board())),
      since, request.project());
  PlainBoard board;
  while (rows.next()) board.emplace_back(rows.integer(0), rows.integer(1));
  return board;
}

bool agrees(sqlite::Database& db, const BoardRequest& request,
            const v1::GetLeaderboardResponse& page, Time now) {
  PlainBoard expected = plain_board(db, request, now);
  PlainBoard given;
  for (const v1::LeaderboardRow& row : page.rows()) {
    const double credit = request.order() >= BoardRequest::DAY ? row.period_credit() : row.credit();
    given.emplace_back(row.id(), std::llround(1e6 * credit));
  }
  if (request.order() != BoardRequest::RECENT) return given == expected;
  const auto is_clearly_less = [](const auto& row, const auto& next) {
    return row.recent_credit() < next.recent_credit() * (1 - 1e-9);
  };
  const auto& rows = page.rows();
  return std::adjacent_find(rows.begin(), rows.end(), is_clearly_less) == rows.end() &&
         (given.size() == request.limit() ||
          std::is_permutation(given.begin(), given.end(), expected.begin(), expected.end()));
}

}  // namespace

std::string leaderboard_fault(sqlite::Database& db, Leaderboards& boards, Time now) {
  std::vector<Project> projects = store::all_projects(db);
  projects.emplace_back();
  BoardRequest request;
  request.set_limit(1000);
  for (const Project& project : projects) {
    request.set_project(project.name);
    for (int board = BoardRequest::USER; board <= BoardRequest::Board_MAX; ++board) {
      request.set_board(static_cast<BoardRequest::Board>(board));
      for (int order = BoardRequest::TOTAL; order <= BoardRequest::Order_MAX; ++order) {
        request.set_order(static_cast<BoardRequest::Order>(order));
        if (agrees(db, request, boards.read(request, now), now)) continue;
        return "this leaderboard differs from the ledger: " + request.ShortDebugString();
      }
    }
  }
  return "";
}

}  // namespace chirpgrid::server

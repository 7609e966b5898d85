#include "server/store/credit/history.h"

#include <fmt/core.h>

#include "server/store/credit/standings.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

constexpr int64_t kEntriesAtOnce = 5000;

// The ledger's entries in (?1, ?2], with the payees in the order of the boards. A reversal counts
// at the time of its grant.
constexpr std::string_view kDatedEntries = R"sql(
  SELECT project_id, account_id, team_id, host_id, model_id, credit, CAST(iif(credit > 0,
    entered_at, (SELECT entered_at FROM ledger WHERE result_id = l.result_id AND credit > 0))
    AS INTEGER) AS granted_at
  FROM ledger l WHERE id > ?1 AND id <= ?2)sql";

// What those entries add to model_figures. The time is the device's own, which leaves out rests and
// downloads, but no more than the age of the lease, whose id counts microseconds. A claim of over
// 2 kW is not believed.
constexpr std::string_view kModelSums = R"sql(
  SELECT model_id, project_id, sum(sign * CAST(1000 * seconds AS INTEGER)) AS milliseconds,
    sum(sign * (joules > 0 AND joules <= 2000 * seconds)) AS metered_units,
    sum(sign * (joules <= 2000 * seconds) * CAST(1000 * joules AS INTEGER)) AS millijoules
  FROM (
    SELECT model_id, project_id, sign(l.credit) AS sign, claimed_energy_joules AS joules,
      iif(claimed_compute_s > 0, min(claimed_compute_s, max(reported_at - lease_id / 1e6, 0)),
          elapsed_s) AS seconds
    FROM ledger l CROSS JOIN results r ON r.id = result_id WHERE l.id > ?1 AND l.id <= ?2)
  GROUP BY model_id, project_id)sql";

constexpr std::string_view kSubjectOnBoard =
    "CASE board WHEN 0 THEN 0 WHEN 1 THEN account_id WHEN 2 THEN team_id WHEN 3 THEN host_id "
    "ELSE model_id END";

// The key of credit_history.
using HistoryKey = std::array<int64_t, 5>;

// What they add to credit_history. This takes a third of the time that SQL does.
std::map<HistoryKey, StepSum> sum_entries(sqlite::Database& db, int64_t after_id, int64_t last_id) {
  std::map<HistoryKey, StepSum> sums;
  for (sqlite::Rows rows = db.query(kDatedEntries, after_id, last_id); rows.next();) {
    const Microcredits credit = rows.integer(5);
    for (int board = 0; board <= static_cast<int>(Board::kModel); ++board) {
      if (rows.is_null(board)) continue;
      const int64_t subject = board == 0 ? 0 : rows.integer(board);
      for (const int64_t step_s : {3600, 86400}) {
        StepSum& sum = sums[{step_s, rows.integer(6) / step_s, board, subject, rows.integer(0)}];
        sum.credit += credit;
        sum.units += credit > 0 ? 1 : -1;
      }
    }
  }
  return sums;
}

// The same in SQL, for checking it.
std::string history_sums() {
  return fmt::format(
      "WITH steps (step_s) AS (VALUES (3600), (86400)), "
      "boards (board) AS (VALUES (0), (1), (2), (3), (4)) "
      "SELECT step_s, granted_at / step_s AS step, board, {} AS subject_id, project_id, "
      "sum(credit) AS credit, sum(sign(credit)) AS units "
      "FROM ({}) CROSS JOIN boards CROSS JOIN steps WHERE subject_id IS NOT NULL "
      "GROUP BY 1, 2, 3, 4, 5",
      kSubjectOnBoard, kDatedEntries);
}

int64_t history_mark(sqlite::Database& db) {
  return only_row<int64_t>(db.query("SELECT ledger_id FROM history_mark"));
}

// By the ledger's clock, so that a wrong date drops nothing while nobody works.
int64_t first_kept_hour(sqlite::Database& db, int64_t mark) {
  return db
      .integer("SELECT max(CAST(entered_at AS INTEGER)) / 3600 - ?2 FROM ledger WHERE id = ?1",
               mark, kHoursOfHistory)
      .value_or(0);
}

}  // namespace

void extend_history(sqlite::Database& db) {
  const int64_t mark = history_mark(db);
  const int64_t end = std::min(mark + kEntriesAtOnce, last_ledger_id(db));
  if (end == mark) return;
  for (const auto& [key, sum] : sum_entries(db, mark, end)) {
    const auto& [step_s, step, board, subject, project] = key;
    db.run(
        "INSERT INTO credit_history VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
        "ON CONFLICT DO UPDATE SET credit = credit + ?6, units = units + ?7",
        step_s, step, board, subject, project, sum.credit, sum.units);
  }
  db.run(fmt::format("INSERT INTO model_figures {} ON CONFLICT DO UPDATE "
                     "SET milliseconds = milliseconds + excluded.milliseconds, "
                     "metered_units = metered_units + excluded.metered_units, "
                     "millijoules = millijoules + excluded.millijoules",
                     kModelSums),
         mark, end);
  db.run("UPDATE history_mark SET ledger_id = ?", end);
  db.run(
      "DELETE FROM credit_history WHERE (step_s, step, board, subject_id, project_id) IN "
      "(SELECT step_s, step, board, subject_id, project_id FROM credit_history "
      "WHERE step_s = 3600 AND step < ? LIMIT ?)",
      first_kept_hour(db, end), kEntriesAtOnce);
}

std::vector<StepSum> read_history(sqlite::Database& db, const HistoryQuery& query) {
  sqlite::Rows rows = db.query(
      fmt::format(
          "WITH RECURSIVE steps (step) AS (VALUES (?7) UNION ALL "
          "SELECT step + 1 FROM steps WHERE step < ?8) "
          "SELECT step, credit, units FROM steps CROSS JOIN credit_history USING (step) "
          "WHERE step_s = ?6 AND board = ?3 AND subject_id = ?4 AND ?5 IN (0, project_id) "
          "UNION ALL SELECT granted_at / ?6, credit, sign(credit) FROM ({}), (SELECT ?3 AS board) "
          "WHERE {} = ?4 AND ?5 IN (0, project_id) AND granted_at / ?6 BETWEEN ?7 AND ?8",
          kDatedEntries, kSubjectOnBoard),
      history_mark(db), last_ledger_id(db), query.board, query.subject, query.project,
      query.step.count(), query.first_step, query.first_step + query.steps - 1);
  std::vector<StepSum> sums(query.steps);
  while (rows.next()) {
    StepSum& sum = sums.at(rows.integer(0) - query.first_step);
    sum.credit += rows.integer(1);
    sum.units += rows.integer(2);
  }
  return sums;
}

std::map<ModelId, ModelFigures> read_model_figures(sqlite::Database& db, ProjectId project) {
  sqlite::Rows rows = db.query(
      fmt::format("SELECT model_id, sum(milliseconds), sum(metered_units), sum(millijoules) "
                  "FROM (SELECT * FROM model_figures UNION ALL {}) WHERE ?3 IN (0, project_id) "
                  "GROUP BY model_id",
                  kModelSums),
      history_mark(db), last_ledger_id(db), project);
  std::map<ModelId, ModelFigures> figures;
  while (rows.next()) {
    figures[ModelId{rows.integer(0)}] = {rows.integer(1), rows.integer(2), rows.integer(3)};
  }
  return figures;
}

int64_t count_history_faults(sqlite::Database& db) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  const int64_t mark = history_mark(db);
  // The clock may once have been ahead.
  const int64_t first_hour =
      db.integer("SELECT max(step) - ? FROM credit_history WHERE step_s = 3600", kHoursOfHistory)
          .value_or(0);
  const std::string by_time = fmt::format(
      "SELECT count(*) FROM (SELECT 1 FROM (SELECT * FROM ({}) UNION ALL "
      "SELECT step_s, step, board, subject_id, project_id, -credit, -units FROM credit_history) "
      "WHERE step_s != 3600 OR step >= ?3 GROUP BY step_s, step, board, subject_id, project_id "
      "HAVING sum(credit) != 0 OR sum(units) != 0)",
      history_sums());
  const std::string by_model = fmt::format(
      "SELECT count(*) FROM (SELECT 1 FROM ({} UNION ALL SELECT model_id, project_id, "
      "-milliseconds, -metered_units, -millijoules FROM model_figures) "
      "GROUP BY model_id, project_id "
      "HAVING sum(milliseconds) != 0 OR sum(metered_units) != 0 OR sum(millijoules) != 0)",
      kModelSums);
  return only_row<int64_t>(db.query(by_time, 0, mark, first_hour)) +
         only_row<int64_t>(db.query(by_model, 0, mark));
}

}  // namespace chirpgrid::server::store

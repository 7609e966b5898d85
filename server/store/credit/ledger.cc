#include "server/store/credit/ledger.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

void read_total(const sqlite::Rows& rows, Total& total) {
  read_columns(rows, total.credit, total.units, total.recent_credit, total.recent_at);
}

}  // namespace

LedgerEntry payees_of(sqlite::Database& db, const ResultRow& result) {
  LedgerEntry entry;
  entry.result = result.id;
  entry.project =
      only_row<ProjectId>(db.query("SELECT project_id FROM units WHERE id = ?", result.unit));
  entry.account = result.origin.account;
  entry.team =
      only_row<TeamId>(db.query("SELECT team_id FROM accounts WHERE id = ?", entry.account));
  entry.host = result.origin.host;
  entry.model = result.origin.model;
  return entry;
}

void append_to_ledger(sqlite::Database& db, const LedgerEntry& entry) {
  db.run("INSERT INTO ledger VALUES (NULL, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?)", entry.result,
         entry.project, entry.account, entry.team, entry.host, entry.model, entry.credit,
         unix_s(entry.entered_at));
}

LedgerEntry grant_for(sqlite::Database& db, ResultId result) {
  return only_row<LedgerEntry>(
      db.query("SELECT result_id, project_id, account_id, team_id, host_id, model_id, credit, "
               "entered_at FROM ledger WHERE result_id = ? AND credit > 0",
               result),
      [](const sqlite::Rows& rows, LedgerEntry& entry) {
        read_columns(rows, entry.result, entry.project, entry.account, entry.team, entry.host,
                     entry.model, entry.credit, entry.entered_at);
      });
}

Total load_total(sqlite::Database& db, const TotalKey& key) {
  return first_row<Total>(db.query("SELECT credit, units, recent_credit, recent_at FROM totals "
                                   "WHERE board = ? AND subject_id = ? AND project_id = ?",
                                   key.board, key.subject, key.project),
                          read_total)
      .value_or(Total{});
}

void save_total(sqlite::Database& db, const TotalKey& key, const Total& total) {
  db.run(
      "INSERT INTO totals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
      "ON CONFLICT DO UPDATE SET credit = ?4, units = ?5, recent_credit = ?6, recent_at = ?7",
      key.board, key.subject, key.project, total.credit, total.units, total.recent_credit,
      unix_s(total.recent_at));
}

std::vector<Total> totals_of(sqlite::Database& db, Board board, int64_t subject,
                             ProjectId project) {
  return all_rows<Total>(db.query("SELECT credit, units, recent_credit, recent_at FROM totals "
                                  "WHERE board = ? AND subject_id = ? AND ? IN (0, project_id)",
                                  board, subject, project),
                         read_total);
}

}  // namespace chirpgrid::server::store

#include "server/store/credit/ledger.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {

LedgerEntry new_grant(sqlite::Database& db, const ResultRow& result, Time now) {
  const DeviceIdentity& origin = result.origin;
  return only_row<LedgerEntry>(
      db.query("SELECT ?1, project_id, a.id, team_id, ?4, ?5, ?6, ?7 FROM units u, accounts a "
               "WHERE u.id = ?2 AND a.id = ?3",
               result.id, result.unit, origin.account, origin.host, origin.model, result.credit,
               unix_s(now)));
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
               result));
}

void save_total(sqlite::Database& db, Board board, int64_t subject, ProjectId project,
                const Total& total) {
  db.run(
      "INSERT INTO totals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
      "ON CONFLICT DO UPDATE SET credit = ?4, units = ?5, recent_credit = ?6, recent_at = ?7",
      board, subject, project, total.credit, total.units, total.recent_credit,
      unix_s(total.recent_at));
}

std::vector<Total> totals_of(sqlite::Database& db, Board board, int64_t subject,
                             ProjectId project) {
  return all_rows<Total>(
      db.query("SELECT credit, units, recent_credit, recent_at FROM totals "
               "WHERE board = ? AND subject_id = ? AND ? IN (0, project_id)",
               board, subject, project));
}

}  // namespace chirpgrid::server::store

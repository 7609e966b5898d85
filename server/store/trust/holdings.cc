#include "server/store/trust/holdings.h"

#include "server/store/credit/ledger.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {

AccountRecord account_record(sqlite::Database& db, AccountId account) {
  return only_row<AccountRecord>(
      db.query("SELECT (SELECT sum(units) FROM totals WHERE board = ?1 AND subject_id = ?2), "
               "(SELECT units FROM holdings WHERE account_id = ?2)",
               Board::kAccount, account),
      [](const sqlite::Rows& rows, AccountRecord& record) {
        read_columns(rows, record.paid_results, record.holds);
      });
}

int64_t count_unearned_units(sqlite::Database& db, ProjectId project) {
  return db.integer("SELECT units FROM unearned_counts WHERE project_id = ?", project).value_or(0);
}

std::vector<UnearnedUnit> unearned_units(sqlite::Database& db, const Queue& queue,
                                         AccountId account, int limit) {
  return all_rows<UnearnedUnit>(
      db.query("SELECT id, unearned_since, result_id NOT NULL FROM units u "
               "WHERE unearned AND project_id = ? AND analysis = ? AND NOT EXISTS ("
               "  SELECT 1 FROM leases CROSS JOIN hosts h ON h.id = host_id "
               "  WHERE unit_id = u.id AND state = 0 AND account_id = ?) "
               "ORDER BY unearned_since LIMIT ?",
               queue.project, queue.analysis, account, limit),
      [](const sqlite::Rows& rows, UnearnedUnit& unit) {
        read_columns(rows, unit.unit, unit.since, unit.is_replica);
      });
}

}  // namespace chirpgrid::server::store

#include "server/store/site/site_export.h"

#include <fmt/core.h>

#include "server/base/records.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

constexpr int64_t kIdsPerBatch = 5000;

// The subject is `s`, and its account is `a`.
struct ExportSql {
  std::string_view table;
  std::string_view join;
  std::string_view columns;
  std::string_view is_exported;
};

ExportSql export_sql(Board board) {
  if (board == Board::kTeam) return {"teams", "", "s.name, 0, '', 0", "1"};
  if (board == Board::kHost) {
    return {"hosts", "CROSS JOIN accounts a ON a.id = s.account_id",
            "s.cpu_model, a.id, s.operating_system, s.cpu_cores",
            "a.shares_stats AND a.key_hash IS NOT NULL AND NOT a.banned AND NOT s.banned"};
  }
  return {"accounts", "CROSS JOIN accounts a ON a.id = s.id", "s.name, s.team_id, '', 0",
          "a.shares_stats AND a.key_hash IS NOT NULL AND NOT a.banned"};
}

// `read` gets the bounds of each batch: above the first, and up to the second.
void in_id_batches(sqlite::Database& db, std::string_view table,
                   const std::function<void(int64_t, int64_t)>& read) {
  const int64_t last = db.integer(fmt::format("SELECT max(id) FROM {}", table)).value_or(0);
  for (int64_t done = 0; done < last; done += kIdsPerBatch) read(done, done + kIdsPerBatch);
}

}  // namespace

void for_each_exported(sqlite::Database& db, Board board, Time now, const ExportVisitor& visit) {
  const ExportSql parts = export_sql(board);
  // A held account may have withdrawn its consent since the backup.
  // Without the plus, SQLite walks the whole batch's totals for each subject.
  const std::string sql = fmt::format(
      "SELECT s.id, s.created_at, {}, sum(t.credit) AS total, "
      "sum(t.recent_credit * pow(0.5, max(?1 - t.recent_at, 0) / ?2)) "
      "FROM {} s {} CROSS JOIN totals t ON t.board = ?3 AND t.subject_id = +s.id "
      "WHERE s.id > ?4 AND s.id <= ?5 AND {} AND {} GROUP BY s.id HAVING total > 0 ORDER BY s.id",
      parts.columns, parts.table, parts.join, parts.is_exported,
      board == Board::kTeam ? "1" : "NOT a.held");
  in_id_batches(db, parts.table, [&](int64_t above, int64_t up_to) {
    sqlite::Rows rows =
        db.query(sql, unix_s(now), kRecentCreditHalfLife.count(), board, above, up_to);
    for (ExportedSubject row; rows.next(); visit(row)) read_value(rows, row);
  });
}

void for_each_withdrawn(sqlite::Database& db, Board board, const ExportVisitor& visit) {
  const ExportSql parts = export_sql(board);
  const std::string sql = fmt::format(
      "SELECT s.id, s.created_at FROM {} s {} WHERE s.id > ? AND s.id <= ? AND NOT ({}) "
      "AND (a.shares_stats OR s.created_at <= a.stats_withdrawn_at) ORDER BY s.id",
      parts.table, parts.join, parts.is_exported);
  in_id_batches(db, parts.table, [&](int64_t above, int64_t up_to) {
    sqlite::Rows rows = db.query(sql, above, up_to);
    for (ExportedSubject row; rows.next(); visit(row)) read_columns(rows, row.id, row.created_at);
  });
}

Microcredits all_credit(sqlite::Database& db) {
  return db.integer("SELECT sum(credit) FROM totals WHERE board = ?", Board::kProject).value_or(0);
}

std::string export_salt(sqlite::Database& db) {
  return only_row<std::string>(db.query("SELECT salt FROM stats_export"));
}

}  // namespace chirpgrid::server::store

#include "server/store/credit/standings.h"

#include <fmt/core.h>

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

std::string select_lines(std::string_view where) {
  return "SELECT id, iif(credit > 0, id, (SELECT id FROM ledger WHERE result_id = l.result_id "
         "AND credit > 0)), project_id, account_id, team_id, host_id, model_id, credit "
         "FROM ledger l WHERE " +
         std::string(where);
}

void visit_lines(sqlite::Rows rows, const LineVisitor& visit) {
  for (LedgerLine line; rows.next(); visit(line)) read_value(rows, line);
}

std::string_view table_of_names(Board board) {
  if (board == Board::kAccount) return "accounts";
  return board == Board::kTeam ? "teams" : "models";
}

std::string select_listing(Board board) {
  if (board == Board::kAccount) {
    return "SELECT a.name, banned OR key_hash IS NULL, 0, team_id, t.name FROM accounts a "
           "LEFT JOIN teams t ON t.id = team_id WHERE a.id = ?";
  }
  if (board == Board::kHost) {
    return "SELECT a.name || ' #' || h.id, h.banned OR a.banned OR key_hash IS NULL, a.id, "
           "team_id, t.name FROM hosts h JOIN accounts a ON a.id = account_id "
           "LEFT JOIN teams t ON t.id = team_id WHERE h.id = ?";
  }
  return fmt::format("SELECT name, 0, 0, 0, '' FROM {} WHERE id = ?", table_of_names(board));
}

}  // namespace

void keep_cache_small(sqlite::Database& db) { db.execute("PRAGMA cache_size=64"); }

int64_t last_ledger_id(sqlite::Database& db) {
  return db.integer("SELECT max(id) FROM ledger").value_or(0);
}

// Entries are in order of time, so a bisection spares the ledger an index.
int64_t last_ledger_id_at(sqlite::Database& db, Time time, int64_t known_earlier) {
  const auto is_early = [&](int64_t id) {
    return db.integer("SELECT entered_at <= ? FROM ledger WHERE id >= ? ORDER BY id LIMIT 1",
                      unix_s(time), id) == 1;
  };
  int64_t low = known_earlier;
  if (!is_early(low + 1)) return low;
  for (int64_t high = last_ledger_id(db); low < high;) {
    const int64_t middle = high - (high - low) / 2;
    if (is_early(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

void for_each_line_after(sqlite::Database& db, int64_t after_id, const LineVisitor& visit) {
  visit_lines(db.query(select_lines("id > ?"), after_id), visit);
}

void for_each_standing_grant(sqlite::Database& db, int64_t after_id, int64_t last_id,
                             const LineVisitor& visit) {
  visit_lines(db.query(select_lines("id > ? AND id <= ? AND NOT EXISTS (SELECT 1 FROM ledger "
                                    "WHERE result_id = l.result_id AND credit < 0)"),
                       after_id, last_id),
              visit);
}

void for_each_subject(sqlite::Database& db, Board board, ProjectId project,
                      const std::function<void(int64_t, std::span<const Total>)>& visit) {
  sqlite::Rows rows = db.query(
      "SELECT subject_id, credit, recent_credit, recent_at, units FROM totals "
      "WHERE board = ?1 AND (?2 = 0 OR project_id = ?2) ORDER BY subject_id",
      board, project);
  int64_t subject = 0;
  std::vector<Total> totals;
  while (rows.next()) {
    if (!totals.empty() && rows.integer(0) != subject) {
      visit(subject, totals);
      totals.clear();
    }
    Total& total = totals.emplace_back();
    read_columns(rows, subject, total.credit, total.recent_credit, total.recent_at, total.units);
  }
  if (!totals.empty()) visit(subject, totals);
}

int64_t last_listing_change(sqlite::Database& db) {
  return db.integer("SELECT max(id) FROM listing_changes").value_or(0);
}

std::vector<ListingChange> listing_changes_after(sqlite::Database& db, int64_t after_id) {
  return all_rows<ListingChange>(db.query(
      "SELECT id, board, subject_id FROM listing_changes WHERE id > ? ORDER BY id", after_id));
}

std::vector<int64_t> hidden_subjects(sqlite::Database& db, Board board) {
  constexpr std::string_view kAccounts =
      "SELECT id FROM accounts INDEXED BY hidden_accounts WHERE banned OR key_hash IS NULL";
  if (board == Board::kAccount) return all_rows<int64_t>(db.query(kAccounts));
  return all_rows<int64_t>(db.query(fmt::format(
      "SELECT id FROM hosts WHERE banned UNION ALL SELECT id FROM hosts WHERE account_id IN ({})",
      kAccounts)));
}

void for_each_name_after(sqlite::Database& db, Board board, int64_t after_id,
                         const std::function<void(int64_t, std::string_view)>& visit) {
  sqlite::Rows rows = db.query(
      fmt::format("SELECT id, name FROM {} WHERE id > ? ORDER BY id", table_of_names(board)),
      after_id);
  while (rows.next()) visit(rows.integer(0), rows.text(1));
}

void for_each_owner_after(sqlite::Database& db, int64_t after_host,
                          const std::function<void(int64_t, int64_t)>& visit) {
  sqlite::Rows rows =
      db.query("SELECT id, account_id FROM hosts WHERE id > ? ORDER BY id", after_host);
  while (rows.next()) visit(rows.integer(0), rows.integer(1));
}

Listing listing_of(sqlite::Database& db, Board board, int64_t subject) {
  return first_row<Listing>(db.query(select_listing(board), subject))
      .value_or(Listing{"", true, {}, {}, ""});
}

ModelId most_used_model(sqlite::Database& db, HostId host) {
  return first_row<ModelId>(db.query("SELECT model_id FROM devices WHERE host_id = ? GROUP BY 1 "
                                     "ORDER BY sum(accepted_results) DESC",
                                     host))
      .value_or(ModelId{});
}

}  // namespace chirpgrid::server::store

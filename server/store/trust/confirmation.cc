#include "server/store/trust/confirmation.h"

#include <fmt/core.h>

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

// Of the result `r`.
constexpr std::string_view kIsVouchedForSql = R"sql(
  (r.confirmed AND (r.test_id NOT NULL OR r.is_local OR (
    SELECT count(DISTINCT account_id) > 1 FROM results copy
    JOIN devices d ON d.id = copy.device_id JOIN hosts h ON h.id = d.host_id
    WHERE copy.unit_id = r.unit_id AND copy.state = 1 AND copy.confirmed
    AND copy.test_id IS NULL))))sql";

// A unit that is cancelled or freed would lose its result and get no other. What the result holds
// has been rechecked, so it is worth more than none.
constexpr std::string_view kCanBeRedoneSql =
    "NOT (SELECT cancelled FROM units WHERE id = r.unit_id)";

}  // namespace

std::map<ProjectId, int64_t> count_unconfirmed_units(sqlite::Database& db, int probation_replicas) {
  // Listing the unproven devices first skips the results of all others, which are nearly all.
  sqlite::Rows rows = db.query(
      fmt::format("SELECT project_id, count(*) FROM units u WHERE id IN ("
                  "  SELECT unit_id FROM devices d CROSS JOIN results ON device_id = d.id "
                  "  WHERE passed_tests = 0 AND good_replicas < ?1 "
                  "  UNION SELECT unit_id FROM wanted_replicas) AND {} GROUP BY +project_id",
                  kIsUnconfirmedSql),
      probation_replicas);
  std::map<ProjectId, int64_t> counts;
  while (rows.next()) counts[ProjectId{rows.integer(0)}] = rows.integer(1);
  return counts;
}

bool is_vouched_for(sqlite::Database& db, ResultId result) {
  return only_row<bool>(
      db.query(fmt::format("SELECT {} FROM results r WHERE id = ?", kIsVouchedForSql), result));
}

void doubt_results(sqlite::Database& db, DeviceId device, ResultId fault) {
  db.run(fmt::format(
             "INSERT OR IGNORE INTO doubts "
             "SELECT id FROM results r WHERE device_id = ?1 AND state = 1 AND NOT {0} "
             "AND {1} AND id > coalesce((SELECT id FROM results r WHERE device_id = ?1 AND id < ?2 "
             "AND state = 1 AND {0} ORDER BY id DESC LIMIT 1), 0)",
             kIsVouchedForSql, kCanBeRedoneSql),
         device, fault);
}

void discount_replicas_of(sqlite::Database& db, DeviceId device) {
  db.run(
      fmt::format("UPDATE results AS r SET confirmed = 0 WHERE device_id = ?1 AND confirmed AND {} "
                  "AND id > (SELECT coalesce(max(id), 0) FROM results "
                  "WHERE device_id = ?1 AND confirmed AND test_id NOT NULL)",
                  kCanBeRedoneSql),
      device);
}

// A device's counts start again after a fault or a clone, so its results tell what it has proved.
void doubt_results_on_probation(sqlite::Database& db, AccountId account, int probation_replicas) {
  db.run(fmt::format("WITH unproven AS MATERIALIZED ("
                     "  SELECT e.id FROM hosts own CROSS JOIN devices e ON e.host_id = own.id "
                     "  WHERE own.account_id = ?1 AND e.passed_tests = 0 AND e.good_replicas < ?2 "
                     "  AND (SELECT total(iif(test_id IS NULL, 1, ?2)) FROM results r "
                     "       WHERE device_id = e.id AND state = 1 AND {0}) < ?2) "
                     "INSERT OR IGNORE INTO doubts SELECT r.id FROM unproven "
                     "CROSS JOIN results r ON r.device_id = unproven.id "
                     "WHERE r.state = 1 AND NOT r.is_local AND {1} AND NOT {0}",
                     kIsVouchedForSql, kCanBeRedoneSql),
         account, probation_replicas);
}

std::vector<ResultId> take_doubts(sqlite::Database& db, int limit) {
  return all_rows<ResultId>(
      db.query("DELETE FROM doubts WHERE result_id IN "
               "(SELECT result_id FROM doubts LIMIT ?) RETURNING result_id",
               limit));
}

}  // namespace chirpgrid::server::store

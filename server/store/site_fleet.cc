#include "server/store/site_fleet.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/store/results.h"
#include "server/store/rows.h"
#include "server/store/site_sql.h"

namespace chirpgrid::server::store {
namespace {

constexpr Seconds kActiveSpan = std::chrono::hours(1);
constexpr int kModelsShown = 10;
constexpr int kLeasesForErrorRates = 20'000;
constexpr int kErrorRowsShown = 100;

void load_active_devices(sqlite::Rows rows,
                         google::protobuf::RepeatedPtrField<v1::ActiveDevices>& groups) {
  while (rows.next()) {
    v1::ActiveDevices& group = *groups.Add();
    group.set_kind(device_kind_name(rows.integer(0)));
    group.set_model(rows.text(1));
    group.set_devices(rows.integer(2));
  }
}

}  // namespace

void add_active_devices(sqlite::Database& db, Time now, v1::Overview& overview) {
  const double since = unix_s(now - kActiveSpan);
  load_active_devices(db.query("SELECT iif(kind IN (1, 2), kind, 0), '', count(*) FROM devices "
                               "WHERE seen_at >= ? GROUP BY 1 ORDER BY 3 DESC",
                               since),
                      *overview.mutable_active_kinds());
  load_active_devices(
      db.query("SELECT kind, m.name, count(*) FROM devices d "
               "CROSS JOIN hosts h ON h.id = host_id CROSS JOIN accounts a ON a.id = account_id "
               "CROSS JOIN models m ON m.id = model_id "
               "WHERE d.seen_at >= ? AND accepted_results > 0 AND NOT h.banned AND NOT a.banned "
               "GROUP BY model_id ORDER BY 3 DESC, 2 LIMIT ?",
               since, kModelsShown),
      *overview.mutable_active_models());
}

void add_backlog(sqlite::Database& db, Time now, v1::SiteStatus& status) {
  status.set_unchecked_results(count_checks(db));
  const auto oldest = first_row<Time>(
      db.query("SELECT reported_at FROM results WHERE id = (SELECT min(result_id) FROM checks)"));
  if (oldest) status.set_oldest_unchecked_s(std::max((now - *oldest).count(), 0.0));
  status.set_open_replicas(
      only_row<int64_t>(db.query("SELECT count(*) FROM wanted_replicas WHERE taken = 0")));
}

void add_device_errors(sqlite::Database& db, v1::SiteStatus& status) {
  sqlite::Rows rows = db.query(
      fmt::format(
          "WITH by_device AS MATERIALIZED ("
          "  SELECT coalesce(r.device_id, l.device_id) AS device_id, total(r.state = 1) AS good,"
          "    total(r.state = 2) AS wrong, total(r.state = 3) AS withdrawn,"
          "    total(device_failed) AS failed"
          "  FROM (SELECT id, device_id, device_failed FROM leases ORDER BY id DESC LIMIT ?) l"
          "  LEFT JOIN results r ON r.lease_id = l.id"
          "  WHERE r.state > 0 OR device_failed GROUP BY 1) "
          "SELECT iif({0} AND NOT h.banned, m.name, ''), iif({0} AND NOT h.banned, d.driver, ''),"
          "  sum(good), sum(wrong), sum(withdrawn), sum(failed),"
          "  sum(wrong + failed) / sum(good + wrong + withdrawn + failed) "
          "FROM by_device CROSS JOIN devices d ON d.id = device_id "
          "JOIN models m ON m.id = model_id JOIN hosts h ON h.id = host_id "
          "JOIN accounts a ON a.id = account_id "
          "GROUP BY 1, 2 ORDER BY sum(wrong + failed) DESC, sum(good) DESC LIMIT ?",
          kAccountIsListed),
      kLeasesForErrorRates, kErrorRowsShown);
  while (rows.next()) {
    v1::DeviceErrors& errors = *status.add_device_errors();
    errors.set_model(rows.text(0));
    errors.set_driver(rows.text(1));
    errors.set_accepted(rows.integer(2));
    errors.set_rejected(rows.integer(3));
    errors.set_withdrawn(rows.integer(4));
    errors.set_failed(rows.integer(5));
    errors.set_error_rate(rows.real(6));
  }
}

}  // namespace chirpgrid::server::store

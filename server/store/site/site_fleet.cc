#include "server/store/site/site_fleet.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "server/store/rows.h"
#include "server/store/site/site_sql.h"
#include "server/store/work/results.h"

namespace chirpgrid::server::store {
namespace {

constexpr Seconds kActiveSpan = std::chrono::hours(1);
constexpr int kModelsShown = 10;
constexpr int kLeasesForErrorRates = 20'000;
constexpr int kErrorRowsShown = 100;

using DeviceCounts = std::map<std::pair<std::string, std::string>, int64_t>;  // By kind and model.

void add_commonest(const DeviceCounts& counts,
                   google::protobuf::RepeatedPtrField<v1::ActiveDevices>& groups) {
  std::multimap<int64_t, DeviceCounts::key_type, std::greater<>> by_count;
  for (const auto& [key, devices] : counts) by_count.emplace(devices, key);
  for (const auto& [devices, key] : by_count) {
    if (groups.size() == kModelsShown) break;
    v1::ActiveDevices& group = *groups.Add();
    group.set_kind(key.first);
    group.set_model(key.second);
    group.set_devices(devices);
  }
}

}  // namespace

void add_active_devices(sqlite::Database& db, Time now, v1::Overview& overview) {
  sqlite::Rows rows = db.query(
      "SELECT kind, (SELECT name FROM models WHERE id = model_id), count(*), "
      "  sum(accepted_results > 0) FROM devices WHERE seen_at >= ? AND host_id NOT IN ("
      "  SELECT id FROM hosts WHERE banned UNION ALL SELECT id FROM hosts WHERE account_id IN "
      "    (SELECT id FROM accounts WHERE banned OR key_hash IS NULL)) "
      "GROUP BY kind, model_id",
      unix_s(now - kActiveSpan));
  DeviceCounts kinds;
  DeviceCounts models;
  while (rows.next()) {
    const char* kind = device_kind_name(rows.integer(0));
    kinds[{kind, ""}] += rows.integer(2);
    if (rows.integer(3) > 0) models[{kind, rows.text(1)}] += rows.integer(3);
  }
  add_commonest(kinds, *overview.mutable_active_kinds());
  add_commonest(models, *overview.mutable_active_models());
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

#include "server/store/work/results.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

std::string select_results(std::string_view where) {
  return "SELECT r.id, unit_id, device_id, account_id, host_id, model_id, uuid, is_replica, "
         "test_id, state, confirmed, credit, worth, elapsed_s, reason FROM results r "
         "JOIN devices d ON d.id = device_id JOIN hosts h ON h.id = host_id WHERE " +
         std::string(where);
}

}  // namespace

ResultId insert_result(sqlite::Database& db, const NewResult& result, Time now) {
  db.run(
      "INSERT INTO results (lease_id, unit_id, device_id, client_version, is_replica, reported_at, "
      "elapsed_s, claimed_compute_s, claimed_energy_joules, test_id, is_local) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)",
      result.lease, result.unit, result.device, result.client_version, result.is_replica,
      unix_s(now), result.elapsed.count(), result.claimed_compute_s, result.claimed_energy_joules,
      result.test, result.is_local);
  const ResultId id{db.last_insert_id()};
  const UploadPlace& upload = result.upload;
  db.run(
      "INSERT INTO checks (result_id, segment, start, size_bytes, sha256) VALUES (?, ?, ?, ?, ?)",
      id, upload.segment, upload.offset, upload.size_bytes, upload.sha256);
  return id;
}

void update_checked_result(sqlite::Database& db, const ResultRow& result) {
  db.run(
      "UPDATE results SET state = ?, confirmed = ?, credit = ?, worth = ?, reason = ? "
      "WHERE id = ?",
      result.state, result.confirmed, result.credit, result.worth, result.reason, result.id);
  db.run("DELETE FROM checks WHERE result_id = ?", result.id);
}

ResultRow load_result(sqlite::Database& db, ResultId id) {
  return only_row<ResultRow>(db.query(select_results("r.id = ?"), id));
}

std::optional<ResultRow> find_result(sqlite::Database& db, HostId host, LeaseId lease) {
  return first_row<ResultRow>(
      db.query(select_results("lease_id = ? AND host_id = ?"), lease, host));
}

std::vector<ResultRow> accepted_results(sqlite::Database& db, UnitId unit, TestId test) {
  return all_rows<ResultRow>(db.query(
      select_results("unit_id = ? AND state = 1 AND test_id IS nullif(?, 0) ORDER BY r.id"), unit,
      test));
}

std::optional<DeviceId> leased_device(sqlite::Database& db, ResultId result) {
  return first_row<DeviceId>(db.query(
      "SELECT l.device_id FROM results r JOIN leases l ON l.id = lease_id WHERE r.id = ?", result));
}

std::string describe_result(sqlite::Database& db, ResultId result) {
  return only_row<std::string>(db.query(
      "SELECT format('%sresult %d (unit %d, account %d, host %d, %s, driver %s, client %s)', "
      "iif(test_id NOT NULL, 'test ', ''), r.id, "
      "unit_id, account_id, host_id, m.name, driver, client_version) FROM results r "
      "JOIN devices d ON d.id = device_id JOIN hosts h ON h.id = host_id "
      "JOIN models m ON m.id = model_id WHERE r.id = ?",
      result));
}

std::vector<ResultId> live_results_of(sqlite::Database& db, HostId host) {
  return all_rows<ResultId>(
      db.query("SELECT r.id FROM devices d JOIN results r ON device_id = d.id "
               "WHERE host_id = ? AND state <= 1",
               host));
}

std::vector<ResultId> live_results_matching(sqlite::Database& db, const DeviceFilter& filter) {
  return all_rows<ResultId>(
      db.query("SELECT r.id FROM devices d JOIN models m ON m.id = model_id "
               "JOIN results r ON device_id = d.id WHERE state <= 1 "
               "AND ? IN ('', m.name) AND ? IN ('', driver) AND ? IN ('', client_version)",
               filter.model, filter.driver, filter.client_version));
}

void insert_records(sqlite::Database& db, ResultId result, std::string_view records) {
  db.run("INSERT INTO result_records VALUES (?, ?)", result, sqlite::Blob{records});
}

std::string load_records(sqlite::Database& db, ResultId result) {
  return only_row<std::string>(
      db.query("SELECT records FROM result_records WHERE result_id = ?", result));
}

std::vector<WaitingCheck> waiting_checks(sqlite::Database& db, Time now, int limit) {
  return all_rows<WaitingCheck>(
      db.query("SELECT result_id, unit_id, test_id, segment, start, size_bytes, sha256 FROM checks "
               "CROSS JOIN results ON id = result_id WHERE not_before <= ? "
               "ORDER BY result_id LIMIT ?",
               unix_s(now), limit));
}

void postpone_check(sqlite::Database& db, ResultId result, Time until) {
  db.run("UPDATE checks SET not_before = ? WHERE result_id = ?", unix_s(until), result);
}

int64_t count_checks(sqlite::Database& db) {
  return only_row<int64_t>(db.query("SELECT count(*) FROM checks"));
}

int64_t checking_backlog(sqlite::Database& db) {
  return count_checks(db) -
         only_row<int64_t>(db.query("SELECT count(*) FROM checks WHERE not_before > 0"));
}

std::vector<int64_t> segments_in_use(sqlite::Database& db) {
  return all_rows<int64_t>(db.query("SELECT DISTINCT segment FROM checks"));
}

}  // namespace chirpgrid::server::store

#include "server/store/work/leases.h"

#include <algorithm>

#include "server/store/credit/ledger.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

std::string select_leases(std::string_view where) {
  return "SELECT l.id, unit_id, l.host_id, device_id, uuid, purpose, l.state, issued_at, "
         "progressed_at, deadline, fraction_done, operations, u.state, test_id, l.unearned FROM "
         "leases l "
         "JOIN units u ON u.id = unit_id JOIN devices d ON d.id = device_id WHERE " +
         std::string(where);
}

std::string select_replicas(std::string_view where) {
  return "SELECT unit_id, account_id, host_id, model_id, uuid, best_distance, wanted_at "
         "FROM wanted_replicas r CROSS JOIN devices d ON d.id = device_id "
         "CROSS JOIN hosts h ON h.id = host_id WHERE " +
         std::string(where);
}

int64_t first_lease_id_at(Time time) {
  return std::chrono::floor<std::chrono::microseconds>(time).time_since_epoch().count();
}

}  // namespace

LeaseId insert_lease(sqlite::Database& db, const Lease& lease) {
  const int64_t id = std::max(first_lease_id_at(lease.issued_at),
                              db.integer("SELECT max(id) FROM leases").value_or(0) + 1);
  db.run(
      "INSERT INTO leases (id, unit_id, host_id, device_id, purpose, issued_at, progressed_at, "
      "deadline, test_id, unearned) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, nullif(?8, 0), ?9)",
      id, lease.unit, lease.host, lease.device, lease.purpose, unix_s(lease.issued_at),
      unix_s(lease.deadline), lease.test, lease.unearned);
  return LeaseId{id};
}

void update_lease(sqlite::Database& db, const Lease& lease) {
  db.run(
      "UPDATE leases SET state = ?, progressed_at = ?, deadline = ?, fraction_done = ?, "
      "unearned = ? WHERE id = ?",
      lease.state, unix_s(lease.progressed_at), unix_s(lease.deadline), lease.fraction_done,
      lease.unearned, lease.id);
}

void set_device_failed(sqlite::Database& db, LeaseId lease) {
  db.run("UPDATE leases SET device_failed = 1 WHERE id = ?", lease);
}

std::optional<Lease> find_lease(sqlite::Database& db, HostId host, LeaseId id) {
  return first_row<Lease>(db.query(select_leases("l.id = ? AND l.host_id = ?"), id, host));
}

std::vector<Lease> active_leases_of(sqlite::Database& db, HostId host) {
  return all_rows<Lease>(db.query(select_leases("l.host_id = ? AND l.state = 0"), host));
}

std::vector<Lease> overdue_leases(sqlite::Database& db, Time now, int limit) {
  return all_rows<Lease>(
      db.query(select_leases("l.state = 0 AND deadline < ? LIMIT ?"), unix_s(now), limit));
}

std::vector<Lease> lone_leases(sqlite::Database& db, const Queue& queue, int limit) {
  return all_rows<Lease>(
      db.query(select_leases("l.state = 0 AND unit_id IN (SELECT id FROM units "
                             "WHERE project_id = ? AND state = 1 AND state != 3 AND analysis = ? "
                             "ORDER BY available_at, id LIMIT ?) "
                             "AND (SELECT count(*) FROM leases other "
                             "WHERE other.unit_id = l.unit_id AND other.state = 0) = 1"),
               queue.project, queue.analysis, limit));
}

int64_t delete_finished_leases(sqlite::Database& db, Time issued_before, int limit) {
  return db.run(
      "DELETE FROM leases WHERE id IN (SELECT id FROM leases WHERE id < ? AND state != 0 LIMIT ?)",
      first_lease_id_at(issued_before), limit);
}

void insert_wanted_replica(sqlite::Database& db, UnitId unit, DeviceId original,
                           Distance best_distance, Time now) {
  db.run(
      "INSERT INTO wanted_replicas (unit_id, device_id, project_id, analysis, best_distance, "
      "wanted_at) SELECT id, ?2, project_id, analysis, ?3, ?4 FROM units WHERE id = ?1 "
      "AND NOT cancelled ON CONFLICT DO NOTHING",
      unit, original, best_distance, unix_s(now));
}

void set_replica_taken(sqlite::Database& db, UnitId unit, bool taken, Time now) {
  db.run(
      "UPDATE wanted_replicas SET taken = ?2, last_taken_at = ?3 "
      "WHERE unit_id = ?1 AND taken != ?2",
      unit, taken, unix_s(now));
}

void delete_wanted_replica(sqlite::Database& db, UnitId unit) {
  db.run("DELETE FROM wanted_replicas WHERE unit_id = ?", unit);
}

void delete_open_replicas(sqlite::Database& db, Time wanted_before) {
  db.run("DELETE FROM wanted_replicas WHERE wanted_at < ?1 AND NOT taken AND last_taken_at < ?1",
         unix_s(wanted_before));
}

std::optional<WantedReplica> wanted_replica(sqlite::Database& db, UnitId unit) {
  return first_row<WantedReplica>(db.query(select_replicas("unit_id = ?"), unit));
}

int count_wanted_replicas(sqlite::Database& db, DeviceId original, int limit) {
  return only_row<int>(
      db.query("SELECT count(*) FROM (SELECT 1 FROM wanted_replicas WHERE device_id = ? LIMIT ?)",
               original, limit));
}

std::vector<WantedReplica> open_replicas(sqlite::Database& db, const Queue& queue, int limit) {
  const auto from_one_end = [&](std::string_view direction) {
    return all_rows<WantedReplica>(
        db.query(select_replicas("project_id = ? AND analysis = ? AND taken = 0 ORDER BY r.id ") +
                     std::string(direction) + " LIMIT ?",
                 queue.project, queue.analysis, limit));
  };
  std::vector<WantedReplica> replicas = from_one_end("ASC");
  if (std::ssize(replicas) < limit) return replicas;
  const std::vector<WantedReplica> newest = from_one_end("DESC");
  const auto overlap = std::ranges::find(newest, replicas.back().unit, &WantedReplica::unit);
  replicas.insert(replicas.end(), std::make_reverse_iterator(overlap), newest.rend());
  return replicas;
}

AccountRecord account_record(sqlite::Database& db, AccountId account) {
  return only_row<AccountRecord>(
      db.query("SELECT (SELECT sum(units) FROM totals WHERE board = ?1 AND subject_id = ?2), "
               "(SELECT units FROM holdings WHERE account_id = ?2)",
               Board::kAccount, account));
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
               queue.project, queue.analysis, account, limit));
}

}  // namespace chirpgrid::server::store

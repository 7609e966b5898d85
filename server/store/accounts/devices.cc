#include "server/store/accounts/devices.h"

#include <fmt/core.h>

#include "chirpgrid/v1/work.pb.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

// These are the fields of a Device.
constexpr std::string_view kDeviceColumns =
    "d.id, account_id, host_id, model_id, uuid, measured_operations, measured_s, accepted_results, "
    "good_replicas, reports, passed_tests, void_tests, awaits_test_since, strikes, rest_until, "
    "reported_at, d.seen_at";

std::string select_devices(std::string_view where) {
  return fmt::format("SELECT {} FROM devices d JOIN hosts h ON h.id = host_id WHERE {}",
                     kDeviceColumns, where);
}

}  // namespace

std::optional<Device> find_device(sqlite::Database& db, HostId host,
                                  const DeviceDescription& description) {
  return first_row<Device>(
      db.query(select_devices("host_id = ? AND uuid = ? AND driver = ? "
                              "AND model_id = (SELECT id FROM models WHERE name = ?)"),
               host, description.uuid, description.driver, description.model));
}

Device insert_device(sqlite::Database& db, HostId host, const DeviceDescription& description,
                     Time now) {
  db.run("INSERT INTO models (name, kind, vendor) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
         description.model, description.kind, description.vendor);
  db.run(
      "INSERT INTO devices (host_id, uuid, driver, model_id, kind, memory_bytes, seen_at) "
      "VALUES (?, ?, ?, (SELECT id FROM models WHERE name = ?), ?, ?, ?)",
      host, description.uuid, description.driver, description.model, description.kind,
      description.memory_bytes, unix_s(now));
  return load_device(db, DeviceId{db.last_insert_id()});
}

Device load_device(sqlite::Database& db, DeviceId id) {
  return only_row<Device>(db.query(select_devices("d.id = ?"), id));
}

void update_device(sqlite::Database& db, const Device& device) {
  db.run(
      "UPDATE devices SET measured_operations = ?, measured_s = ?, accepted_results = ?, "
      "good_replicas = ?, strikes = ?, rest_until = ?, reported_at = ?, reports = ?, "
      "passed_tests = ?, void_tests = ?, awaits_test_since = ? WHERE id = ?",
      device.measured_operations, device.measured_time.count(), device.accepted_results,
      device.good_replicas, device.strikes, unix_s(device.rest_until), unix_s(device.reported_at),
      device.reports, device.passed_tests, device.void_tests, unix_s(device.awaits_test_since),
      device.id);
}

void set_device_seen(sqlite::Database& db, DeviceId device, Time now) {
  db.run("UPDATE devices SET seen_at = ? WHERE id = ?", unix_s(now), device);
}

std::vector<DeviceId> devices_of(sqlite::Database& db, HostId host) {
  return all_rows<DeviceId>(db.query("SELECT id FROM devices WHERE host_id = ?", host));
}

bool any_device_seen_since(sqlite::Database& db, Time since, int limit,
                           const std::function<bool(const DeviceIdentity&)>& wanted) {
  sqlite::Rows rows = db.query(
      "SELECT account_id, host_id, model_id, uuid FROM devices d "
      "JOIN hosts h ON h.id = host_id WHERE d.seen_at >= ? ORDER BY d.seen_at DESC LIMIT ?",
      unix_s(since), limit);
  for (DeviceIdentity device; rows.next();) {
    read_value(rows, device);
    if (wanted(device)) return true;
  }
  return false;
}

std::string_view back_end_name(int kind) {
  switch (kind) {
    case v1::Device::CPU:
      return "cpu";
    case v1::Device::CUDA:
      return "cuda";
    case v1::Device::OPENCL:
      return "opencl";
    default:
      return "other";
  }
}

ModelMake load_model_make(sqlite::Database& db, ModelId model) {
  return only_row<ModelMake>(db.query("SELECT vendor, kind FROM models WHERE id = ?", model));
}

std::vector<DeviceSummary> list_devices(sqlite::Database& db, HostId host) {
  return all_rows<DeviceSummary>(db.query(
      fmt::format("SELECT uuid, m.name, driver, d.kind, d.memory_bytes, vendor, {}, "
                  "(SELECT count(*) FROM results WHERE device_id = d.id AND state = 2), "
                  "(SELECT client_version FROM results WHERE device_id = d.id ORDER BY id DESC) "
                  "FROM devices d JOIN hosts h ON h.id = host_id JOIN models m ON m.id = model_id "
                  "WHERE host_id = ? ORDER BY d.id",
                  kDeviceColumns),
      host));
}

void insert_block(sqlite::Database& db, const DeviceFilter& filter) {
  db.run("INSERT INTO blocks VALUES (?, ?, ?) ON CONFLICT DO NOTHING", filter.model, filter.driver,
         filter.client_version);
}

bool delete_block(sqlite::Database& db, const DeviceFilter& filter) {
  return db.run("DELETE FROM blocks WHERE model = ? AND driver = ? AND client_version = ?",
                filter.model, filter.driver, filter.client_version) > 0;
}

std::vector<DeviceFilter> all_blocks(sqlite::Database& db) {
  return all_rows<DeviceFilter>(db.query("SELECT model, driver, client_version FROM blocks"));
}

bool is_blocked(sqlite::Database& db, const DeviceFilter& device) {
  // The + keeps SQLite off the index, for which it would build a table of each list at every call.
  return db.exists(
      "SELECT 1 FROM blocks "
      "WHERE +model IN ('', ?) AND driver IN ('', ?) AND client_version IN ('', ?)",
      device.model, device.driver, device.client_version);
}

}  // namespace chirpgrid::server::store

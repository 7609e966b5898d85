#include "tests/server/test_host.h"

#include "common/crypto.h"
#include "server/base/request_limits.h"
#include "server/scheduler/intake.h"
#include "server/store/work/projects.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::server {

v1::Device test_device(const std::string& uuid, const std::string& model) {
  v1::Device device;
  device.set_uuid(uuid);
  device.set_kind(v1::Device::CUDA);
  device.set_model(model);
  device.set_driver("580.1");
  device.set_memory_bytes(uint64_t{141} << 30);
  return device;
}

v1::RegisterRequest register_request(const std::string& account_name) {
  v1::RegisterRequest request;
  request.set_protocol_version(kProtocolVersion);
  request.set_request_secret(random_hex(16));
  request.set_account_name(account_name);
  request.mutable_host()->set_name("rig of " + account_name);
  return request;
}

TestHost::TestHost(const v1::RegisterResponse& registration, const std::string& model)
    : id(static_cast<HostId>(registration.host_id())),
      account(static_cast<AccountId>(registration.account().id())),
      token(registration.host_token()),
      key(registration.account_key()),
      devices{test_device("GPU-0-" + std::to_string(registration.host_id()), model)} {}

v1::SyncRequest TestHost::sync_request(uint32_t wanted_by_each_device) const {
  v1::SyncRequest request;
  request.set_protocol_version(kProtocolVersion);
  request.set_client_version("1.0");
  request.set_session(session);
  request.mutable_earlier_sessions()->Assign(earlier_sessions.begin(), earlier_sessions.end());
  request.add_analyses("narrowband/1");
  for (const v1::Device& device : devices) {
    v1::DeviceRequest& entry = *request.add_devices();
    *entry.mutable_device() = device;
    entry.set_wanted_units(wanted_by_each_device);
  }
  for (const auto& [lease, fraction_done] : held) {
    v1::HeldLease& entry = *request.add_held();
    entry.set_lease_id(lease);
    entry.set_fraction_done(fraction_done);
  }
  return request;
}

void TestHost::take(const v1::SyncResponse& response) {
  for (const v1::Lease& lease : response.leases()) held.try_emplace(lease.id(), 0);
  for (const uint64_t lease : response.cancelled_leases()) held.erase(lease);
  if (!response.cloned()) earlier_sessions.clear();
}

v1::ReportRequest TestHost::finish(uint64_t lease, const std::string& result) {
  held.erase(lease);
  v1::ReportRequest request;
  request.set_lease_id(lease);
  request.set_result(result);
  *request.mutable_device() = devices.front();
  request.set_client_version("1.0");
  return request;
}

void TestHost::restart(uint64_t new_session) {
  earlier_sessions.push_back(std::exchange(session, new_session));
}

const v1::Unit& tiny_unit() {
  static const v1::Unit unit =
      make_up_unit({.name = "tiny", .sample_count = 4096, .max_chirp_hz_per_s = 0});
  return unit;
}

const std::string& tiny_result() {
  static const std::string result = search_exactly(prepare_unit(tiny_unit())).SerializeAsString();
  return result;
}

void add_copies(const store::DataFolder& folder, store::Writer& writer, const v1::Unit& unit,
                int count, const std::string& project) {
  store::NewUnit row = take_in_unit(folder, store::project_named(writer.db(), project).id, unit);
  v1::Unit settings = unit;
  settings.mutable_samples()->clear_data();
  const int64_t before = writer.db().integer("SELECT max(id) FROM units").value_or(0);
  sqlite::Transaction transaction(writer.db());
  for (int i = 1; i <= count; ++i) {
    row.input.name = "unit " + std::to_string(before + i);
    settings.set_name(row.input.name);
    row.input.settings = settings.SerializeAsString();
    row.digest = sha256_hex(row.input.name);
    store::insert_unit(writer.db(), row, Time{});
  }
  transaction.commit();
}

}  // namespace chirpgrid::server

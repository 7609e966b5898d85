#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

struct DeviceDescription {
  std::string uuid;
  std::string model;
  std::string driver;
  int kind = 0;
  int64_t memory_bytes = 0;
  std::string vendor{};
};

std::optional<Device> find_device(sqlite::Database& db, HostId host,
                                  const DeviceDescription& description);
Device insert_device(sqlite::Database& db, HostId host, const DeviceDescription& description,
                     Time now);
Device load_device(sqlite::Database& db, DeviceId id);
// Writes all but its identity and seen_at.
void update_device(sqlite::Database& db, const Device& device);
void set_device_seen(sqlite::Database& db, DeviceId device, Time now);
std::vector<DeviceId> devices_of(sqlite::Database& db, HostId host);

// Looks at the most recently seen first, and stops at one that is wanted.
bool any_device_seen_since(sqlite::Database& db, Time since, int limit,
                           const std::function<bool(const DeviceIdentity&)>& wanted);

// A v1::Device::Kind as a word: "cpu", "cuda", "opencl" or "other".
std::string_view back_end_name(int kind);

struct ModelMake {
  std::string vendor;
  int kind = 0;
};
ModelMake load_model_make(sqlite::Database& db, ModelId model);

struct DeviceSummary {
  DeviceDescription description;
  Device device;
  int64_t rejected_results = 0;
  std::string client_version;  // Of its last result.
};
std::vector<DeviceSummary> list_devices(sqlite::Database& db, HostId host);

void insert_block(sqlite::Database& db, const DeviceFilter& filter);
bool delete_block(sqlite::Database& db, const DeviceFilter& filter);
std::vector<DeviceFilter> all_blocks(sqlite::Database& db);
bool is_blocked(sqlite::Database& db, const DeviceFilter& device);

}  // namespace chirpgrid::server::store

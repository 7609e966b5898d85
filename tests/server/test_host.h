// A volunteer's rig as tests play it, and the units that they use.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "chirpgrid/v1/seti.pb.h"
#include "chirpgrid/v1/work.pb.h"
#include "server/base/records.h"
#include "server/store/writer.h"

namespace chirpgrid::server {

v1::Device test_device(const std::string& uuid, const std::string& model = "Model A");

// A new account's, unless the caller names one.
v1::RegisterRequest register_request(const std::string& account_name);

struct TestHost {
  TestHost() = default;
  TestHost(const v1::RegisterResponse& registration, const std::string& model);

  [[nodiscard]] v1::SyncRequest sync_request(uint32_t wanted_by_each_device) const;
  void take(const v1::SyncResponse& response);
  // From the first device. The host no longer holds the lease.
  v1::ReportRequest finish(uint64_t lease, const std::string& result);
  // As at a new start of the daemon.
  void restart(uint64_t new_session);

  HostId id{};
  AccountId account{};
  std::string token;
  std::string key;
  bool is_local = true;  // In a TestBed: on the operator's machine, so that it gets no test units.
  uint64_t session = 1;
  std::vector<uint64_t> earlier_sessions;
  std::vector<v1::Device> devices;
  std::map<uint64_t, double> held;  // With the fraction done.
};

// 4096 samples of noise, searched at 7 pairs.
const v1::Unit& tiny_unit();
const std::string& tiny_result();

// Units that differ from `unit` in name alone, so that one result fits all.
void add_copies(const store::DataFolder& folder, store::Writer& writer, const v1::Unit& unit,
                int count, const std::string& project = "seti-like");

}  // namespace chirpgrid::server

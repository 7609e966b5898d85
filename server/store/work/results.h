// Results, their records, and the queue of those that wait to be checked.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

struct NewResult {
  LeaseId lease{};
  UnitId unit{};
  DeviceId device{};
  std::string client_version;
  bool is_replica = false;
  TestId test{};
  bool is_local = false;
  Seconds elapsed{};
  double claimed_compute_s = 0;
  double claimed_energy_joules = 0;
  UploadPlace upload;
};

// It joins the queue of checks.
ResultId insert_result(sqlite::Database& db, const NewResult& result, Time now);
// Writes its state, confirmation, credit and reason, and takes it out of the queue.
void update_checked_result(sqlite::Database& db, const ResultRow& result);

ResultRow load_result(sqlite::Database& db, ResultId id);
std::optional<ResultRow> find_result(sqlite::Database& db, HostId host, LeaseId lease);
// Those of the unit's own samples, or else of one of its tests. The oldest first.
std::vector<ResultRow> accepted_results(sqlite::Database& db, UnitId unit, TestId test = {});

// The device that its lease was for, which need not be the one that reported it.
std::optional<DeviceId> leased_device(sqlite::Database& db, ResultId result);
// For the log: whose it is, and what made it.
std::string describe_result(sqlite::Database& db, ResultId result);

// These two give the results that are accepted or unchecked.
std::vector<ResultId> live_results_of(sqlite::Database& db, HostId host);
std::vector<ResultId> live_results_matching(sqlite::Database& db, const DeviceFilter& filter);

void insert_records(sqlite::Database& db, ResultId result, std::string_view records);
std::string load_records(sqlite::Database& db, ResultId result);

struct WaitingCheck {
  ResultId result{};
  UnitId unit{};
  TestId test{};
  UploadPlace upload;
};
// The oldest first.
std::vector<WaitingCheck> waiting_checks(sqlite::Database& db, Time now, int limit);
void postpone_check(sqlite::Database& db, ResultId result, Time until);
int64_t count_checks(sqlite::Database& db);
// Without those that have been put off.
int64_t checking_backlog(sqlite::Database& db);
std::vector<int64_t> segments_in_use(sqlite::Database& db);

}  // namespace chirpgrid::server::store

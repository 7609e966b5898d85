#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/records.h"

namespace chirpgrid::server::store {

struct NewUnit {
  ProjectId project{};
  std::string analysis;  // As "narrowband/1".
  std::string digest;
  UnitInput input;
};

// The units of one project that need the same of a client.
struct Queue {
  ProjectId project{};
  std::string analysis;
};

// Says whether the digest was new.
bool insert_unit(sqlite::Database& db, const NewUnit& unit, Time now);

std::optional<UnitId> unit_with_digest(sqlite::Database& db, const std::string& digest);
bool unit_exists(sqlite::Database& db, UnitId unit);

UnitInput unit_input(sqlite::Database& db, UnitId unit);
UnitFacts unit_facts(sqlite::Database& db, UnitId unit);
void set_unit_state(sqlite::Database& db, UnitId unit, UnitState state);

std::optional<ResultId> standing_result(sqlite::Database& db, UnitId unit);
void set_standing_result(sqlite::Database& db, UnitId unit, std::optional<ResultId> result);

// Offers a queue's units, the longest waiting first, until `wanted` says yes or `limit` are seen.
std::optional<QueuedUnit> find_queued_unit(sqlite::Database& db, const Queue& queue, HostId host,
                                           int limit,
                                           const std::function<bool(const QueuedUnit&)>& wanted);

FailureCounts insert_failure(sqlite::Database& db, UnitId unit, HostId host,
                             std::string_view reason, Time now);
bool has_failed_on(sqlite::Database& db, UnitId unit, HostId host);
void hold_back_unit(sqlite::Database& db, UnitId unit, Time available_at, bool parked);
void forget_failures(sqlite::Database& db, UnitId unit);

struct ParkedUnit {
  UnitId id{};
  std::string project;
  std::string name;
  std::vector<std::string> reasons;
};
std::vector<ParkedUnit> parked_units(sqlite::Database& db, const Project& project);

}  // namespace chirpgrid::server::store

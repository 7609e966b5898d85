#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

struct NewUnit {
  ProjectId project{};
  std::string analysis;  // As "narrowband/1".
  std::string digest;
  UnitInput input;
  int64_t file_size_bytes = 0;  // Of its samples, packed.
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

// With a test, its samples stand in for the unit's.
UnitInput unit_input(sqlite::Database& db, UnitId unit, TestId test = {});
UnitFacts unit_facts(sqlite::Database& db, UnitId unit);
void set_unit_state(sqlite::Database& db, UnitId unit, UnitState state, bool is_unearned, Time now);

std::optional<ResultId> standing_result(sqlite::Database& db, UnitId unit);
void set_standing_result(sqlite::Database& db, UnitId unit, std::optional<ResultId> result);

std::vector<Queue> queues_with_units(sqlite::Database& db, ProjectId project);
int count_queued_units(sqlite::Database& db, const Queue& queue, int limit);

// Offers a queue's units, the longest waiting first but for `skipped` of them, until `wanted` says
// yes or `limit` are seen.
std::optional<QueuedUnit> find_queued_unit(sqlite::Database& db, const Queue& queue,
                                           AccountId account, int skipped, int limit,
                                           const std::function<bool(const QueuedUnit&)>& wanted);

}  // namespace chirpgrid::server::store

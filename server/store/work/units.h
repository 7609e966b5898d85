#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// Where a source lies. A bundle is leased band by band, so that a host need keep few samples.
struct BundlePlace {
  int64_t bundle = 0;
  int64_t band = 0;  // Sources that mostly serve the same units have the same.
  int64_t slot = 0;
};

struct NewSource {
  int64_t place = 0;  // In the recipe.
  std::string digest;
  double share = 0;  // Of the samples that the recipe makes.
};

struct NewUnit {
  ProjectId project{};
  std::string analysis;  // As "narrowband/1".
  std::string digest;
  UnitInput input;
  int64_t file_size_bytes = 0;  // Of its samples, packed.
  std::optional<BundlePlace> bundle;
  std::string recipe;
  std::vector<NewSource> sources;  // They must be added first.
};

// The units of one project that need the same of a client.
struct Queue {
  ProjectId project{};
  std::string analysis;
  // With this, only the part that has so many operations a byte, in quarters of an octave.
  std::optional<int> richness{};
};

// For the store's own queries, which bind a queue's three fields as ?1, ?2 and ?3.
std::string units_of_queue(const Queue& queue);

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

struct RichestPart {
  Queue queue;  // The whole, if its first `head_units` are about as rich as any.
  int richness = 0;
};
RichestPart richest_part(sqlite::Database& db, Queue queue, int head_units);

// Offers a queue's units, the longest waiting first but for `skipped` of them, until `wanted` says
// yes or `limit` are seen. It starts with those that are not available before `from`.
std::optional<QueuedUnit> find_queued_unit(sqlite::Database& db, const Queue& queue,
                                           AccountId account, Time from, int skipped, int limit,
                                           const std::function<bool(const QueuedUnit&)>& wanted);

}  // namespace chirpgrid::server::store

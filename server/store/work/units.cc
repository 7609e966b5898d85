#include "server/store/work/units.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

// Units that differ only in their noise may fall on either side of one step.
constexpr int kRicherSteps = 2;

void insert_recipe(sqlite::Database& db, UnitId id, const NewUnit& unit) {
  db.run("INSERT INTO unit_recipes VALUES (?, ?)", id, sqlite::Blob{unit.recipe});
  for (const NewSource& source : unit.sources) {
    db.run("INSERT INTO unit_sources SELECT ?, ?, unit_id, ? FROM unit_inputs WHERE digest = ?", id,
           source.place, source.share, source.digest);
  }
}

void join_bundle(sqlite::Database& db, UnitId id, const BundlePlace& place) {
  db.run("UPDATE units SET bundle = ?, bundle_band = ?, bundle_slot = ? WHERE id = ?", place.bundle,
         place.band, place.slot, id);
  db.run(
      "UPDATE units SET kept_for = host_id, available_at = until FROM bundle_keepers k "
      "WHERE id = ? AND k.bundle = ? AND k.bundle_band = ?",
      id, place.bundle, place.band);
}

}  // namespace

bool insert_unit(sqlite::Database& db, const NewUnit& unit, Time now) {
  if (unit_with_digest(db, unit.digest)) return false;
  const UnitInput& input = unit.input;
  db.run(
      "INSERT INTO units (project_id, analysis, operations, richness, has_recipe) "
      "VALUES (?1, ?2, ?3, CAST(4 * log2(1 + 1.0 * ?3 / max(?4, 1)) AS INTEGER), ?5)",
      unit.project, unit.analysis, input.operations, unit.file_size_bytes, !unit.recipe.empty());
  const UnitId id{db.last_insert_id()};
  db.run("INSERT INTO unit_inputs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", id, input.name, unit.digest,
         input.samples_sha256, input.samples_size_bytes, input.max_result_bytes, unix_s(now),
         sqlite::Blob{input.settings}, unit.file_size_bytes);
  if (!unit.recipe.empty()) insert_recipe(db, id, unit);
  if (unit.bundle) join_bundle(db, id, *unit.bundle);
  return true;
}

std::optional<UnitId> unit_with_digest(sqlite::Database& db, const std::string& digest) {
  return first_row<UnitId>(db.query("SELECT unit_id FROM unit_inputs WHERE digest = ?", digest));
}

bool unit_exists(sqlite::Database& db, UnitId unit) {
  return db.exists("SELECT 1 FROM units WHERE id = ? AND state != 6", unit);
}

UnitInput unit_input(sqlite::Database& db, UnitId unit, TestId test) {
  return only_row<UnitInput>(
      db.query("SELECT i.name, p.name, settings, "
               "iif(?2, (SELECT samples_sha256 FROM test_units WHERE id = ?2), samples_sha256), "
               "samples_size_bytes, max_result_bytes, operations, bundle NOT NULL, has_recipe "
               "FROM units u JOIN unit_inputs i ON i.unit_id = u.id "
               "JOIN projects p ON p.id = u.project_id WHERE u.id = ?1",
               unit, test));
}

UnitFacts unit_facts(sqlite::Database& db, UnitId unit) {
  return only_row<UnitFacts>(db.query(
      "SELECT state, result_id IS NOT NULL, "
      "EXISTS (SELECT 1 FROM results WHERE unit_id = ?1 AND state = 0), "
      "EXISTS (SELECT 1 FROM leases WHERE unit_id = ?1 AND state = 0), parked, cancelled, "
      "EXISTS (SELECT 1 FROM leases l WHERE unit_id = ?1 AND state = 0 AND NOT l.unearned), "
      "unearned FROM units WHERE id = ?1",
      unit));
}

void set_unit_state(sqlite::Database& db, UnitId unit, UnitState state, bool is_unearned,
                    Time now) {
  db.run(
      "UPDATE units SET state = ?1, was_leased = was_leased OR ?1 = 1, unearned = ?2, "
      "unearned_since = coalesce(unearned_since, iif(?2, ?3, NULL)) WHERE id = ?4",
      state, is_unearned, unix_s(now), unit);
}

std::optional<ResultId> standing_result(sqlite::Database& db, UnitId unit) {
  return first_row<ResultId>(
      db.query("SELECT result_id FROM units WHERE id = ? AND result_id IS NOT NULL", unit));
}

void set_standing_result(sqlite::Database& db, UnitId unit, std::optional<ResultId> result) {
  db.run(
      "UPDATE units SET result_id = ?, parked = 0, "
      "unearned_since = iif(unearned, unearned_since, NULL) WHERE id = ?",
      result, unit);
}

// In these two, "state != 3" lets SQLite use the partial index.
std::vector<Queue> queues_with_units(sqlite::Database& db, ProjectId project) {
  std::vector<Queue> queues;
  while (const std::optional<std::string> analysis = first_row<std::string>(db.query(
             "SELECT analysis FROM units WHERE project_id = ? AND state = 0 AND state != 3 "
             "AND analysis > ? ORDER BY analysis LIMIT 1",
             project, queues.empty() ? std::string() : queues.back().analysis))) {
    queues.push_back({project, *analysis});
  }
  return queues;
}

std::string units_of_queue(const Queue& queue) {
  return queue.richness ? "units INDEXED BY units_by_richness "
                          "WHERE project_id = ?1 AND state = 0 AND analysis = ?2 AND richness = ?3"
                        : "units INDEXED BY unfinished_units WHERE project_id = ?1 AND state = 0 "
                          "AND state != 3 AND analysis = ?2 AND ?3 IS NULL";
}

int count_queued_units(sqlite::Database& db, const Queue& queue, int limit) {
  return only_row<int>(
      db.query("SELECT count(*) FROM (SELECT 1 FROM " + units_of_queue(queue) + " LIMIT ?4)",
               queue.project, queue.analysis, queue.richness, limit));
}

RichestPart richest_part(sqlite::Database& db, Queue queue, int head_units) {
  queue.richness.reset();
  const int richest =
      only_row<int>(db.query("SELECT max(richness) FROM units INDEXED BY units_by_richness "
                             "WHERE project_id = ? AND state = 0 AND analysis = ?",
                             queue.project, queue.analysis));
  const int poorest_ahead =
      only_row<int>(db.query("SELECT min(richness) FROM (SELECT richness FROM " +
                                 units_of_queue(queue) + " ORDER BY available_at, id LIMIT ?4)",
                             queue.project, queue.analysis, queue.richness, head_units));
  if (richest >= poorest_ahead + kRicherSteps) queue.richness = richest;
  return {std::move(queue), richest};
}

std::optional<QueuedUnit> find_queued_unit(sqlite::Database& db, const Queue& queue,
                                           AccountId account, Time from, int skipped, int limit,
                                           const std::function<bool(const QueuedUnit&)>& wanted) {
  sqlite::Rows rows = db.query(
      "SELECT id, available_at, "
      "EXISTS (SELECT 1 FROM unit_failures WHERE unit_id = units.id AND account_id = ?4), "
      "kept_for, bundle NOT NULL, has_recipe FROM " +
          units_of_queue(queue) +
          " AND available_at >= ?5 ORDER BY available_at, id LIMIT ?6 OFFSET ?7",
      queue.project, queue.analysis, queue.richness, account, unix_s(from), limit, skipped);
  for (QueuedUnit unit; rows.next();) {
    read_value(rows, unit);
    if (wanted(unit)) return unit;
  }
  return std::nullopt;
}

}  // namespace chirpgrid::server::store

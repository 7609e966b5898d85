#include "server/store/folder/integrity.h"

#include <fmt/core.h>

#include <array>

#include "chirpgrid/v1/cleaning.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "common/text.h"
#include "server/base/refusal.h"
#include "server/store/credit/history.h"
#include "server/store/rows.h"
#include "server/store/work/units.h"
#include "workunits/analysis.h"
#include "workunits/signals/searched_unit.h"

namespace chirpgrid::server::store {
namespace {

struct Invariant {
  std::string_view fault;
  std::string_view offenders;  // A query that should find nothing.
};

constexpr std::array kInvariants{
    Invariant{"totals differ from the ledger", R"sql(
      SELECT 1 FROM (
        SELECT board, subject_id, project_id, -credit AS credit, -units AS units FROM totals
        UNION ALL SELECT 0, project_id, project_id, credit, sign(credit) FROM ledger
        UNION ALL SELECT 1, account_id, project_id, credit, sign(credit) FROM ledger
        UNION ALL SELECT 2, team_id, project_id, credit, sign(credit) FROM ledger WHERE team_id
        UNION ALL SELECT 3, host_id, project_id, credit, sign(credit) FROM ledger
        UNION ALL SELECT 4, model_id, project_id, credit, sign(credit) FROM ledger)
      GROUP BY board, subject_id, project_id HAVING sum(credit) != 0 OR sum(units) != 0)sql"},
    Invariant{"results have other credit than the ledger gives them", R"sql(
      SELECT 1 FROM results r
      WHERE credit != (SELECT coalesce(sum(credit), 0) FROM ledger WHERE result_id = r.id)
         OR (credit != 0 AND state != 1))sql"},
    Invariant{"units have paid an account twice for the same work", R"sql(
      SELECT 1 FROM results r JOIN devices d ON d.id = device_id JOIN hosts h ON h.id = host_id
      WHERE credit > 0 GROUP BY unit_id, account_id, is_replica, test_id HAVING count(*) > 1)sql"},
    Invariant{"units are in a state that their leases and results do not bear out", R"sql(
      SELECT 1 FROM units u WHERE state != 6 AND state != CASE
        WHEN EXISTS (SELECT 1 FROM results WHERE unit_id = u.id AND state = 1 AND test_id IS NULL)
          THEN 3
        WHEN EXISTS (SELECT 1 FROM results WHERE unit_id = u.id AND state = 0) THEN 2
        WHEN EXISTS (SELECT 1 FROM leases WHERE unit_id = u.id AND state = 0) THEN 1
        WHEN cancelled THEN 5 WHEN parked THEN 4 ELSE 0 END)sql"},
    Invariant{"units are done without the records of an accepted result", R"sql(
      SELECT 1 FROM units u WHERE (state = 3) != EXISTS (
        SELECT 1 FROM results r JOIN result_records k ON k.result_id = r.id
        WHERE r.id = u.result_id AND r.unit_id = u.id AND r.state = 1))sql"},
    Invariant{"units are done and have paid nobody", R"sql(
      SELECT 1 FROM units u
      WHERE state = 3 AND NOT EXISTS (SELECT 1 FROM results WHERE unit_id = u.id AND credit > 0))sql"},
    Invariant{"counts of units are wrong", R"sql(
      SELECT 1 FROM (SELECT project_id, state, -units AS units FROM unit_counts
                     UNION ALL SELECT project_id, state, 1 FROM units)
      GROUP BY project_id, state HAVING sum(units) != 0)sql"},
    Invariant{"counts of what accounts hold are wrong", R"sql(
      SELECT 1 FROM (
        SELECT account_id, -units AS units FROM holdings
        UNION ALL SELECT account_id, 1 FROM leases JOIN hosts h ON h.id = host_id WHERE state = 0
        UNION ALL SELECT account_id, 1 FROM results JOIN devices d ON d.id = device_id
          JOIN hosts h ON h.id = host_id WHERE state = 0)
      GROUP BY account_id HAVING sum(units) != 0)sql"},
    Invariant{"counts of units under unearned leases are wrong", R"sql(
      SELECT 1 FROM (SELECT project_id, -units AS units FROM unearned_counts
                     UNION ALL SELECT project_id, 1 FROM units u WHERE unearned AND EXISTS (
                       SELECT 1 FROM leases WHERE unit_id = u.id AND state = 0))
      GROUP BY project_id HAVING sum(units) != 0)sql"},
    Invariant{"results are unchecked and not queued for checking, or the reverse", R"sql(
      SELECT 1 FROM results r
      WHERE (state = 0) != EXISTS (SELECT 1 FROM checks WHERE result_id = r.id))sql"},
    Invariant{"units can be leased though their samples are freed", R"sql(
      SELECT 1 FROM recording_units JOIN units ON id = unit_id WHERE freed AND NOT cancelled)sql"},
    Invariant{"units are half removed: repeat the command that removed or corrected them", R"sql(
      SELECT 1 FROM units JOIN unit_inputs ON unit_id = id WHERE state = 6 AND samples_sha256 != '')sql"},
    Invariant{"units have signals from a result that does not stand, and are not queued", R"sql(
      SELECT 1 FROM merged_units m JOIN units u ON u.id = m.unit_id
      WHERE m.result_id IS NOT u.result_id AND u.id NOT IN unmerged_units)sql"},
    Invariant{"signals have other detections than their pieces", R"sql(
      SELECT 1 FROM (SELECT id, -detections AS detections FROM signals
                     UNION ALL SELECT signal_id, detections FROM signal_pieces WHERE standing)
      GROUP BY id HAVING sum(detections) != 0)sql"},
};

std::vector<std::string> database_faults(sqlite::Database& db) {
  std::vector<std::string> faults = all_rows<std::string>(
      db.query("SELECT 'database: ' || integrity_check FROM pragma_integrity_check "
               "WHERE integrity_check != 'ok'"));
  sqlite::Rows rows =
      db.query("SELECT count(*), \"table\", parent FROM pragma_foreign_key_check GROUP BY 2, 3");
  while (rows.next()) {
    faults.push_back(fmt::format("{} rows of {} refer to missing {}", rows.integer(0), rows.text(1),
                                 rows.text(2)));
  }
  return faults;
}

std::vector<std::string> sample_faults(sqlite::Database& db, const DataFolder& folder) {
  std::vector<std::string> faults;
  sqlite::Rows rows = db.query("SELECT sha256, min(name) FROM needed_samples GROUP BY sha256");
  while (rows.next()) {
    try {
      static_cast<void>(folder.load_samples(rows.text(0)));
    } catch (const Refusal& damage) {
      faults.push_back(fmt::format(
          "{}: add the unit {} again, or search its recording again, then run parked --retry",
          damage.what(), rows.text(1)));
    }
  }
  return faults;
}

bool can_read_result(const v1::Unit& unit, const std::string& records) try {
  if (!records.empty()) static_cast<void>(analysis_of(unit).result_reader().candidates(records));
  return true;
} catch (const InputError&) {
  return false;
}

std::vector<UnitId> damaged_units_where(sqlite::Database& db, std::string_view condition) {
  sqlite::Rows rows = db.query(
      fmt::format("SELECT u.id, settings, records, cleaning FROM units u "
                  "JOIN unit_inputs i ON i.unit_id = u.id "
                  "LEFT JOIN unit_cleanings c ON c.unit_id = u.id "
                  "LEFT JOIN result_records k ON k.result_id = u.result_id WHERE {} ORDER BY u.id",
                  condition));
  std::vector<UnitId> damaged;
  v1::Unit unit;
  v1::Cleaning cleaning;
  while (rows.next()) {
    if (unit.ParseFromString(rows.text(1)) && can_read_result(unit, rows.text(2)) &&
        cleaning.ParseFromString(rows.text(3))) {
      continue;
    }
    damaged.push_back(UnitId{rows.integer(0)});
  }
  return damaged;
}

}  // namespace

std::vector<std::string> bookkeeping_faults(sqlite::Database& db) {
  std::vector<std::string> faults;
  for (const Invariant& invariant : kInvariants) {
    const auto count =
        only_row<int64_t>(db.query(fmt::format("SELECT count(*) FROM ({})", invariant.offenders)));
    if (count > 0) faults.push_back(fmt::format("{} {}", count, invariant.fault));
  }
  if (const int64_t count = count_history_faults(db); count > 0) {
    faults.push_back(fmt::format("{} sums by time or by model differ from the ledger", count));
  }
  return faults;
}

std::vector<std::string> all_faults(const DataFolder& folder) {
  std::vector<std::string> faults;
  const auto note = [&](const std::vector<std::string>& more) {
    faults.insert(faults.end(), more.begin(), more.end());
  };
  try {
    sqlite::Database db = folder.open();
    note(database_faults(db));
    note(bookkeeping_faults(db));
    note(sample_faults(db, folder));
    for (const UnitId unit : damaged_units_where(db, "1")) {
      faults.push_back(describe_damage(db, unit) + ": restore a backup");
    }
  } catch (const sqlite::Error& error) {
    if (!error.is_damaged()) throw;
    faults.emplace_back(error.what());
  }
  return faults;
}

std::vector<UnitId> damaged_unmerged_units(sqlite::Database& db) {
  return damaged_units_where(db, "u.id IN unmerged_units");
}

std::string describe_damage(sqlite::Database& db, UnitId unit) {
  const UnitInput input = unit_input(db, unit);
  return fmt::format("unit {} ({}, in {}) has a damaged result or damaged settings", number(unit),
                     printable(input.name), input.project);
}

}  // namespace chirpgrid::server::store

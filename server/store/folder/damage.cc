#include "server/store/folder/damage.h"

#include <fmt/core.h>

#include "chirpgrid/v1/cleaning.pb.h"
#include "chirpgrid/v1/result.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "common/text.h"
#include "server/store/work/units.h"

namespace chirpgrid::server::store {
namespace {

std::vector<UnitId> damaged_units_where(sqlite::Database& db, std::string_view condition) {
  sqlite::Rows rows = db.query(
      fmt::format("SELECT u.id, settings, records, cleaning FROM units u "
                  "JOIN unit_inputs i ON i.unit_id = u.id "
                  "LEFT JOIN unit_cleanings c ON c.unit_id = u.id "
                  "LEFT JOIN result_records k ON k.result_id = u.result_id WHERE {} ORDER BY u.id",
                  condition));
  std::vector<UnitId> damaged;
  v1::Unit unit;
  v1::Result result;
  v1::Cleaning cleaning;
  while (rows.next()) {
    if (unit.ParseFromString(rows.text(1)) && result.ParseFromString(rows.text(2)) &&
        cleaning.ParseFromString(rows.text(3))) {
      continue;
    }
    damaged.push_back(UnitId{rows.integer(0)});
  }
  return damaged;
}

}  // namespace

std::vector<UnitId> damaged_units(sqlite::Database& db) { return damaged_units_where(db, "1"); }

std::vector<UnitId> damaged_unmerged_units(sqlite::Database& db) {
  return damaged_units_where(db, "u.id IN unmerged_units");
}

std::string describe_damage(sqlite::Database& db, UnitId unit) {
  const UnitInput input = unit_input(db, unit);
  return fmt::format("unit {} ({}, in {}) has a damaged result or damaged settings", number(unit),
                     printable(input.name), input.project);
}

}  // namespace chirpgrid::server::store

#include "server/store/signals/signal_links.h"

#include <fmt/core.h>

#include "server/store/rows.h"
#include "workunits/signals/merging/matching.h"

namespace chirpgrid::server::store {
namespace {

constexpr std::string_view kMergedUnitColumns =
    "SELECT unit_id, result_id, recording_id, start_s, duration_s, center_hz, width_hz, "
    "reach_first_s, reach_last_s FROM merged_units";

int64_t era_of(double time_s) { return std::llround(std::floor(time_s / 300)); }

void read_merged_unit(const sqlite::Rows& rows, MergedUnit& unit) {
  read_columns(rows, unit.unit, unit.result, unit.recording, unit.start_s, unit.duration_s,
               unit.center_hz, unit.width_hz, unit.reach.first_s, unit.reach.last_s);
}

}  // namespace

void insert_merged_unit(sqlite::Database& db, const MergedUnit& unit) {
  db.run("INSERT INTO merged_units VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", unit.unit, unit.result,
         unit.recording, era_of(unit.start_s), unit.start_s, unit.center_hz, unit.duration_s,
         unit.width_hz, unit.reach.first_s, unit.reach.last_s);
}

std::optional<MergedUnit> find_merged_unit(sqlite::Database& db, UnitId unit) {
  return first_row<MergedUnit>(
      db.query(fmt::format("{} WHERE unit_id = ?", kMergedUnitColumns), unit), read_merged_unit);
}

std::vector<MergedUnit> merged_neighbours(sqlite::Database& db, const MergedUnit& unit) {
  if (!unit.recording) return {};
  // Another search of the recording may have longer units, and bands up to three times as wide.
  const auto longest_s = only_row<double>(
      db.query("SELECT max(duration_s) FROM merged_units WHERE recording_id = ?", unit.recording));
  const std::string sql = fmt::format(
      "{} WHERE recording_id = ?1 AND era = ?2 AND center_hz BETWEEN ?3 - 2 * ?4 AND ?3 + 2 * ?4 "
      "AND unit_id != ?5",
      kMergedUnitColumns);
  std::vector<MergedUnit> neighbours;
  const int64_t last_era = era_of(unit.start_s + unit.duration_s + kLongestGapS);
  for (int64_t era = era_of(unit.start_s - longest_s - kLongestGapS); era <= last_era; ++era) {
    sqlite::Rows rows =
        db.query(sql, unit.recording, era, unit.center_hz, unit.width_hz, unit.unit);
    while (rows.next()) read_merged_unit(rows, neighbours.emplace_back());
  }
  std::erase_if(neighbours, [&](const MergedUnit& other) { return !are_neighbours(unit, other); });
  std::ranges::sort(neighbours, {}, &MergedUnit::start_s);
  return neighbours;
}

void add_link(sqlite::Database& db, PieceId from, PieceId to) {
  db.run("INSERT OR IGNORE INTO signal_links VALUES (?, ?)", from, to);
}

void drop_link(sqlite::Database& db, PieceId from, PieceId to) {
  db.run("DELETE FROM signal_links WHERE piece_id = ? AND other_id = ?", from, to);
}

std::vector<Link> links_from(sqlite::Database& db, PieceId piece) {
  std::vector<Link> links = all_rows<Link>(
      db.query("SELECT other_id, start_s FROM signal_links CROSS JOIN signal_pieces p "
               "ON p.id = other_id CROSS JOIN merged_units USING (unit_id) WHERE piece_id = ?",
               piece),
      [](const sqlite::Rows& rows, Link& link) { read_columns(rows, link.other, link.start_s); });
  std::ranges::sort(links, {}, &Link::start_s);
  return links;
}

std::vector<PieceId> linked_pieces(sqlite::Database& db, PieceId piece) {
  return all_rows<PieceId>(
      db.query("SELECT other_id FROM signal_links WHERE piece_id = ?1 "
               "UNION ALL SELECT piece_id FROM signal_links WHERE other_id = ?1",
               piece));
}

std::vector<LinkedPiece> pieces_linked_with_unit(sqlite::Database& db, UnitId unit) {
  return all_rows<LinkedPiece>(
      db.query("SELECT unit_id, id FROM signal_pieces WHERE id IN ("
               "SELECT other_id FROM signal_pieces CROSS JOIN signal_links ON piece_id = id "
               "WHERE unit_id = ?1 UNION ALL "
               "SELECT piece_id FROM signal_pieces CROSS JOIN signal_links ON other_id = id "
               "WHERE unit_id = ?1) ORDER BY id",
               unit),
      [](const sqlite::Rows& rows, LinkedPiece& linked) {
        read_columns(rows, linked.unit, linked.piece);
      });
}

void set_reach(sqlite::Database& db, PieceId piece, TimeSpan reach) {
  db.run("UPDATE signal_pieces SET reach_first_s = ?, reach_last_s = ? WHERE id = ?", reach.first_s,
         reach.last_s, piece);
}

void enclose_reaches(sqlite::Database& db, UnitId unit) {
  db.run(
      "UPDATE merged_units SET (reach_first_s, reach_last_s) = (SELECT min(p.reach_first_s), "
      "max(p.reach_last_s) FROM signal_pieces p WHERE p.unit_id = ?1 AND +standing) "
      "WHERE unit_id = ?1",
      unit);
}

std::vector<PieceId> pieces_reaching(sqlite::Database& db, UnitId unit, double start_s) {
  return all_rows<PieceId>(
      db.query("SELECT id FROM signal_pieces WHERE unit_id = ? "
               "AND ? BETWEEN reach_first_s AND reach_last_s ORDER BY id",
               unit, start_s));
}

}  // namespace chirpgrid::server::store

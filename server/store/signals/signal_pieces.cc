#include "server/store/signals/signal_pieces.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

std::string piece_list(const std::vector<PieceId>& pieces) {
  std::string list;
  for (const PieceId piece : pieces) list += fmt::format("{} ", number(piece));
  return list;
}

// As many on either side of that time, the nearest first.
std::vector<PiecePeak> pieces_around(sqlite::Database& db, SignalId signal, double time_s,
                                     int each_side) {
  return all_rows<PiecePeak>(
      db.query("SELECT * FROM (SELECT id, unit_id, time_s, evidence FROM signal_pieces "
               "WHERE signal_id = ?1 AND standing = 1 AND time_s <= ?2 "
               "ORDER BY time_s DESC, evidence DESC, unit_id DESC LIMIT ?3) UNION ALL "
               "SELECT * FROM (SELECT id, unit_id, time_s, evidence FROM signal_pieces "
               "WHERE signal_id = ?1 AND standing = 1 AND time_s > ?2 "
               "ORDER BY time_s, evidence, unit_id LIMIT ?3)",
               signal, time_s, each_side));
}

MergeInput input_with_result(sqlite::Database& db, UnitId unit, std::string_view table) {
  MergeInput input = only_row<MergeInput>(
      db.query(fmt::format("SELECT t.result_id, settings, coalesce(records, ''), "
                           "coalesce(cleaning, ''), recorded_sha256 FROM {} t "
                           "LEFT JOIN result_records USING (result_id) "
                           "LEFT JOIN unit_cleanings c ON c.unit_id = ?1 "
                           "JOIN unit_inputs i ON i.unit_id = ?1 WHERE t.rowid = ?1",
                           table),
               unit),
      [](const sqlite::Rows& rows, MergeInput& row) {
        read_columns(rows, row.result, row.settings, row.records, row.cleaning,
                     row.recorded_sha256);
      });
  UnitFrame& frame = input.frame;
  frame.unit = unit;
  sqlite::Rows place = db.query(
      "SELECT recording_id, start_s, duration_s, low_hz, high_hz, "
      "max(round(analysis_share * (SELECT total(units) FROM search_ranges WHERE search_id = "
      "s.id)), 1) "
      "FROM recording_units JOIN searches s ON s.id = search_id WHERE unit_id = ?",
      unit);
  if (place.next()) {
    read_columns(place, input.recording, frame.start_s, frame.duration_s, frame.low_hz,
                 frame.high_hz, frame.searched_units);
  }
  return input;
}

constexpr std::string_view kMergedUnitColumns =
    "SELECT unit_id, result_id, recording_id, start_s, duration_s, center_hz, width_hz, "
    "reach_first_s, reach_last_s FROM merged_units";

void read_merged_unit(const sqlite::Rows& rows, MergedUnit& unit) {
  read_columns(rows, unit.unit, unit.result, unit.recording, unit.start_s, unit.duration_s,
               unit.center_hz, unit.width_hz, unit.reach.first_s, unit.reach.last_s);
}

}  // namespace

std::vector<UnitId> unmerged_units(sqlite::Database& db, UnitId after, int limit) {
  return all_rows<UnitId>(db.query(
      "SELECT unit_id FROM unmerged_units WHERE unit_id > ? ORDER BY 1 LIMIT ?", after, limit));
}

MergeInput merge_input(sqlite::Database& db, UnitId unit) {
  return input_with_result(db, unit, "units");
}

MergeInput merged_input(sqlite::Database& db, UnitId unit) {
  return input_with_result(db, unit, "merged_units");
}

bool claim_unmerged_unit(sqlite::Database& db, UnitId unit, std::optional<ResultId> result) {
  return db.run(
             "DELETE FROM unmerged_units WHERE unit_id = ?1 "
             "AND ?2 IS (SELECT result_id FROM units WHERE id = ?1)",
             unit, result) > 0;
}

UnitPieces pieces_of_unit(sqlite::Database& db, UnitId unit) {
  UnitPieces pieces;
  pieces.ids = all_rows<PieceId>(
      db.query("SELECT id FROM signal_pieces WHERE unit_id = ? ORDER BY id", unit));
  for (const PieceId id : pieces.ids) pieces.hits.push_back(hits_of_piece(db, id));
  return pieces;
}

PieceId first_piece_of_unit(sqlite::Database& db, UnitId unit) {
  return only_row<PieceId>(db.query("SELECT min(id) FROM signal_pieces WHERE unit_id = ?", unit));
}

PieceId insert_piece(sqlite::Database& db, SignalId signal, const Hits& hits, const Signal& alone) {
  std::vector<uint32_t> members;
  for (const Hit& hit : hits) members.push_back(hit.index);
  db.run(
      "INSERT INTO signal_pieces (unit_id, signal_id, standing, members, evidence, time_s, power, "
      "noise_chance, first_s, last_s, low_hz, high_hz, detections) VALUES (?, ?, 1, ?, ?, ?, ?, ?, "
      "?, ?, ?, ?, ?)",
      hits[0].unit, signal, fmt::format("[{}]", fmt::join(members, ",")), hits[0].evidence(),
      hits[0].time_s, alone.power, alone.noise_chance, alone.first_s, alone.last_s, alone.low_hz,
      alone.high_hz, alone.detections);
  const PieceId piece{db.last_insert_id()};
  int rank = 0;
  for (const Hit& hit : hits) {
    if (hit.role == Role::kSideEffect) continue;
    db.run(
        "INSERT INTO signal_hits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "?, ?, ?, ?, ?, ?)",
        piece, rank++, hit.index, hit.type, hit.role, hit.time_s, hit.frequency_hz,
        hit.drift_hz_per_s, hit.drift_error_hz_per_s, hit.fft_length, hit.spectrum_s, hit.span_s,
        hit.period_s, hit.power, hit.strength, hit.threshold, hit.background, hit.summed,
        hit.noise_chance, hit.cn0_hz, hit.frequency_error_hz, hit.half_width_hz, hit.broadband,
        hit.dc, hit.polarisation);
  }
  return piece;
}

std::vector<SignalId> retire_pieces(sqlite::Database& db, UnitId unit) {
  if (db.run("DELETE FROM merged_units WHERE unit_id = ?", unit) == 0) return {};
  for (const PieceId piece : all_rows<PieceId>(db.query(
           "UPDATE signal_pieces SET standing = 0 WHERE unit_id = ? RETURNING id", unit))) {
    db.run("DELETE FROM signal_links WHERE other_id = ?", piece);
    db.run("DELETE FROM signal_links WHERE piece_id = ?", piece);
  }
  return all_rows<SignalId>(
      db.query("SELECT DISTINCT signal_id FROM signal_pieces WHERE unit_id = ?", unit));
}

void delete_retired_pieces(sqlite::Database& db, UnitId unit) {
  db.run("DELETE FROM signal_pieces WHERE unit_id = ? AND NOT standing", unit);
}

SignalId new_signal_id(sqlite::Database& db) {
  db.run("INSERT INTO signal_ids DEFAULT VALUES");
  return SignalId{db.last_insert_id()};
}

SignalId signal_of_piece(sqlite::Database& db, PieceId piece) {
  return only_row<SignalId>(db.query("SELECT signal_id FROM signal_pieces WHERE id = ?", piece));
}

void move_piece(sqlite::Database& db, PieceId piece, SignalId signal) {
  db.run("UPDATE signal_pieces SET signal_id = ? WHERE id = ?", signal, piece);
}

void merge_signal_into(sqlite::Database& db, SignalId gone, SignalId kept) {
  db.run("UPDATE signal_pieces SET signal_id = ? WHERE signal_id = ?", kept, gone);
  db.run("UPDATE signal_ids SET merged_into = ? WHERE id = ?", kept, gone);
  delete_signal(db, gone);
}

std::vector<PieceId> standing_pieces(sqlite::Database& db, SignalId signal, int limit) {
  return all_rows<PieceId>(
      db.query("SELECT id FROM signal_pieces WHERE signal_id = ? AND standing = 1 "
               "ORDER BY evidence DESC, unit_id LIMIT ?",
               signal, limit));
}

std::vector<PieceId> central_pieces(sqlite::Database& db, SignalId signal) {
  std::vector<PieceId> strongest = standing_pieces(db, signal, 2);
  if (strongest.size() < 2) return strongest;
  const auto time_s =
      only_row<double>(db.query("SELECT time_s FROM signal_pieces WHERE id = ?", strongest[0]));
  std::vector<PieceId> central;
  for (const PiecePeak& one :
       choose_central(pieces_around(db, signal, time_s, kPiecesNearby), time_s))
    central.push_back(PieceId{one.piece});
  return central;
}

Hits hits_of_piece(sqlite::Database& db, PieceId piece) {
  return all_rows<Hit>(
      db.query(
          "SELECT unit_id, detection, type, role, h.time_s, frequency_hz, drift_hz_per_s, "
          "drift_error_hz_per_s, "
          "fft_length, spectrum_s, span_s, period_s, h.power, strength, threshold, background, "
          "summed, h.noise_chance, h.cn0_hz, frequency_error_hz, half_width_hz, h.broadband, dc, "
          "polarisation "
          "FROM signal_pieces p JOIN signal_hits h ON piece_id = p.id "
          "WHERE p.id = ? ORDER BY rank",
          piece),
      [](const sqlite::Rows& rows, Hit& hit) {
        read_columns(rows, hit.unit, hit.index, hit.type, hit.role, hit.time_s, hit.frequency_hz,
                     hit.drift_hz_per_s, hit.drift_error_hz_per_s, hit.fft_length, hit.spectrum_s,
                     hit.span_s, hit.period_s, hit.power, hit.strength, hit.threshold,
                     hit.background, hit.summed, hit.noise_chance, hit.cn0_hz,
                     hit.frequency_error_hz, hit.half_width_hz, hit.broadband, hit.dc,
                     hit.polarisation);
      });
}

Hits hits_around(sqlite::Database& db, SignalId signal, double time_s) {
  Hits hits;
  for (const PiecePeak& one : pieces_around(db, signal, time_s, kPiecesAroundATime)) {
    std::ranges::copy(hits_of_piece(db, PieceId{one.piece}), std::back_inserter(hits));
  }
  return hits;
}

void save_signal(sqlite::Database& db, SignalId signal, const Summary& summary,
                 const std::vector<PieceId>& pieces) {
  const Signal& s = summary.signal;
  db.run(
      "INSERT OR REPLACE INTO signals VALUES (?1, (SELECT project_id FROM units WHERE id = ?2), "
      "(SELECT recording_id FROM merged_units WHERE unit_id = ?2), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, "
      "0, 1, ?10, ?11, ?12, ?13, 0, 0, 0, 0, 0, ?14, ?15, ?16, ?17, ?18)",
      signal, summary.defining_hit.unit, summary.defining_hit.index, s.type, s.time_s,
      s.frequency_hz, s.drift_hz_per_s, s.frequency_error_hz, s.drift_error_hz_per_s, s.fft_length,
      s.resolution_hz, s.period_s, s.delay_s, s.cn0_hz, s.broadband, piece_list(pieces), s.dc,
      s.polarisation);
  update_signal_totals(db, signal, pieces);
}

bool update_signal_totals(sqlite::Database& db, SignalId signal,
                          const std::vector<PieceId>& pieces) {
  // SQLite takes an extreme from the end of an index only if it is asked for one at a time.
  static const std::string kSql = fmt::format(
      "UPDATE signals SET power = (SELECT max(power) {0}), "
      "noise_chance = (SELECT min(noise_chance) {0}), first_s = (SELECT min(first_s) {0}), "
      "last_s = (SELECT max(last_s) {0}), low_hz = min((SELECT min(low_hz) {0}), frequency_hz), "
      "high_hz = max((SELECT max(high_hz) {0}), frequency_hz), "
      "detections = (SELECT detections FROM signal_ids WHERE id = ?1) "
      "WHERE id = ?1 AND summarised = ?2",
      "FROM signal_pieces WHERE signal_id = ?1 AND standing = 1");
  return db.run(kSql, signal, piece_list(pieces)) > 0;
}

void delete_signal(sqlite::Database& db, SignalId signal) {
  db.run("DELETE FROM signals WHERE id = ?", signal);
}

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
  // SQLite takes an extreme from the end of an index only if it is asked for one at a time.
  const auto largest = only_row<LargestUnit>(
      db.query("SELECT (SELECT max(duration_s) FROM merged_units WHERE recording_id = ?1), "
               "(SELECT max(width_hz) FROM merged_units WHERE recording_id = ?1)",
               unit.recording));
  const Neighbourhood near = neighbourhood_of(unit, largest);
  const std::string sql = fmt::format(
      "{} WHERE recording_id = ? AND era = ? AND center_hz BETWEEN ? AND ? AND unit_id != ?",
      kMergedUnitColumns);
  std::vector<MergedUnit> neighbours;
  for (int64_t era = near.first_era; era <= near.last_era; ++era) {
    sqlite::Rows rows = db.query(sql, unit.recording, era, near.low_hz, near.high_hz, unit.unit);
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
               piece));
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
               unit));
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

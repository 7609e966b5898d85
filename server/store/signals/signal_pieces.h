// The tables from which signals are put together: see schema/04_signals.sql.

#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "workunits/signals/hit.h"
#include "workunits/signals/linking.h"

namespace chirpgrid::server::store {

// A list as a parameter, for json_each.
template <class Id>
std::string ids_json(const std::vector<Id>& ids) {
  std::string list;
  for (const Id id : ids) list += (list.empty() ? "" : ",") + std::to_string(number(id));
  return '[' + list + ']';
}

enum class PieceId : int64_t {};

// A SearchedUnit with its messages still serialised.
struct StoredUnit {
  UnitFrame frame;
  std::string settings;
  std::string records;  // Empty if no result stands.
  std::string cleaning;
};

struct MergeInput : StoredUnit {
  std::optional<RecordingId> recording;
  std::optional<ResultId> result;
  std::optional<std::string> recorded_sha256;  // Of its samples before cleaning, if they differ.
};

// Rising, from the first past `after`.
std::vector<UnitId> unmerged_units(sqlite::Database& db, UnitId after, int limit);
MergeInput merge_input(sqlite::Database& db, UnitId unit);
// As the signals know it, which may be out of date. The unit must have standing pieces.
MergeInput merged_input(sqlite::Database& db, UnitId unit);
// Says no, and changes nothing, if it is merged already or its standing result is another.
bool claim_unmerged_unit(sqlite::Database& db, UnitId unit, std::optional<ResultId> result);

// Side by side.
struct UnitPieces {
  std::vector<PieceId> ids;
  std::vector<Hits> hits;
};
UnitPieces pieces_of_unit(sqlite::Database& db, UnitId unit);
PieceId first_piece_of_unit(sqlite::Database& db, UnitId unit);
PieceId insert_piece(sqlite::Database& db, SignalId signal, const Hits& hits, const Signal& alone);
// Its pieces stand no more and lose their links. Gives the signals that they were of.
std::vector<SignalId> retire_pieces(sqlite::Database& db, UnitId unit);
void delete_retired_pieces(sqlite::Database& db, UnitId unit);

SignalId new_signal_id(sqlite::Database& db);
SignalId signal_of_piece(sqlite::Database& db, PieceId piece);
void move_piece(sqlite::Database& db, PieceId piece, SignalId signal);
void merge_signal_into(sqlite::Database& db, SignalId gone, SignalId kept);
// The most evident first.
std::vector<PieceId> standing_pieces(sqlite::Database& db, SignalId signal, int limit = -1);
// As linking.h defines them.
std::vector<PieceId> central_pieces(sqlite::Database& db, SignalId signal);
Hits hits_of_piece(sqlite::Database& db, PieceId piece);
// Those of the signal's few pieces that are nearest to that time.
Hits hits_around(sqlite::Database& db, SignalId signal, double time_s);
// The summary is of those pieces. Power, chance, box and count are taken from all.
void save_signal(sqlite::Database& db, SignalId signal, const Summary& summary,
                 const std::vector<PieceId>& pieces);
// Takes these four anew if the row is a summary of those pieces already, and says whether it is.
bool update_signal_totals(sqlite::Database& db, SignalId signal,
                          const std::vector<PieceId>& pieces);
void delete_signal(sqlite::Database& db, SignalId signal);

// Where merged units lie, and the links between their pieces. server/signals/joiner.h has the rule.

// A unit that has standing pieces.
struct MergedUnit : UnitExtent {
  UnitId unit{};
  ResultId result{};
  std::optional<RecordingId> recording;
  // It encloses the reaches of its pieces.
  TimeSpan reach{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
};

void insert_merged_unit(sqlite::Database& db, const MergedUnit& unit);
std::optional<MergedUnit> find_merged_unit(sqlite::Database& db, UnitId unit);

// Those of its recording for which are_neighbours holds, in order of their starts.
std::vector<MergedUnit> merged_neighbours(sqlite::Database& db, const MergedUnit& unit);

struct Link {
  PieceId other{};
  double start_s = 0;  // Of the other's unit.
};

// A link belongs to the piece that it leads from. Adding one twice does nothing.
void add_link(sqlite::Database& db, PieceId from, PieceId to);
void drop_link(sqlite::Database& db, PieceId from, PieceId to);
// In order of their starts.
std::vector<Link> links_from(sqlite::Database& db, PieceId piece);
// Whichever way the links lead. A piece may come twice.
std::vector<PieceId> linked_pieces(sqlite::Database& db, PieceId piece);

// The pieces of other units that have a link with one of this unit's.
struct LinkedPiece {
  UnitId unit{};
  PieceId piece{};
};
std::vector<LinkedPiece> pieces_linked_with_unit(sqlite::Database& db, UnitId unit);

// A piece's reach holds the starts of the units in which it looks for matches. After setting some,
// call enclose_reaches for their unit.
void set_reach(sqlite::Database& db, PieceId piece, TimeSpan reach);
void enclose_reaches(sqlite::Database& db, UnitId unit);
// In order of their ids.
std::vector<PieceId> pieces_reaching(sqlite::Database& db, UnitId unit, double start_s);

}  // namespace chirpgrid::server::store

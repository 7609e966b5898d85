// Where merged units lie, and the links between their pieces. server/signals/joiner.h has the rule.

#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "common/sqlite.h"
#include "server/store/signals/signal_pieces.h"
#include "workunits/signals/linking.h"

namespace chirpgrid::server::store {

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

// Puts units' pieces of signals together in the database, and keeps the links of
// workunits/signals/linking.h there as units' results stand and fall.
//
// A piece's reach is the range of starts in which a new unit could change its links:
//
//   start      0    1    2    3    4    5    6    7
//   matches    x    x    .    x   [x]   .    x    .
//   reach           |-------------------------------->   open, since a second is still wanted
//
// So a new unit concerns only the pieces in whose reach it starts.

#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "server/store/signals/signal_pieces.h"

namespace chirpgrid::server {

// Units' standing pieces, as read before. It stays right whatever other programs write.
class PieceCache {
 public:
  // The answer lasts until the next call of trim.
  const store::UnitPieces& pieces_of(sqlite::Database& db, const store::MergedUnit& unit);
  void trim();

 private:
  std::map<std::pair<ResultId, store::PieceId>, store::UnitPieces> units_;
  size_t hits_ = 0;
};

// The links that one new piece will have.
struct PlannedLinks {
  std::vector<store::PieceId> outward;
  std::vector<std::pair<store::MergedUnit, store::PieceId>> inward;
};

// A unit's signals, worked out without holding the database.
struct UnitSignals {
  UnitId unit{};
  std::optional<ResultId> result;  // None if the unit has lost its result.
  std::optional<RecordingId> recording;
  UnitExtent extent{};
  std::vector<Hits> pieces{};
};

// For one write transaction. The links do not depend on the order in which units come, so neither
// do the signals. Only their ids do.
class Joiner {
 public:
  Joiner(sqlite::Database& db, PieceCache& cache) : db_(db), cache_(cache) {}

  // Replaces what the unit gave before. It does nothing if the result has been overtaken.
  void replace(const UnitSignals& unit);

  // Writes the rows of the signals that have changed.
  void finish();

 private:
  using Links = std::vector<std::vector<store::PieceId>>;  // For each piece of a unit.

  Links seek(const store::MergedUnit& unit, const std::vector<store::MergedUnit>& neighbours,
             const std::vector<Hits>& pieces, const std::vector<size_t>& seekers);
  void keep_nearest_links(const store::MergedUnit& unit, store::PieceId piece);
  std::vector<PlannedLinks> plan(const store::MergedUnit& unit, const std::vector<Hits>& pieces);
  void relink(const std::vector<store::LinkedPiece>& pieces);
  void retire(UnitId unit);
  SignalId unite(const std::set<SignalId>& signals);
  void split_if_broken();
  void split(SignalId signal);
  std::vector<std::set<SignalId>> inherit_ids(const UnitSignals& unit);
  void insert(const UnitSignals& unit, std::vector<std::set<SignalId>> inherited);

  sqlite::Database& db_;
  PieceCache& cache_;
  std::vector<store::PieceId> loosened_;  // Pieces that have lost a link.
  std::set<SignalId> changed_;
  std::set<SignalId> diminished_;  // Those of them that have lost a piece.
};

}  // namespace chirpgrid::server

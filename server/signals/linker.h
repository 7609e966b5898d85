// Keeps the links of workunits/signals/linking.h in the database, as units' results stand and fall.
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
#include <span>
#include <utility>
#include <vector>

#include "server/store/signals/signal_links.h"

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

// For one write transaction.
class Linker {
 public:
  Linker(sqlite::Database& db, PieceCache& cache) : db_(db), cache_(cache) {}

  // For each piece of a unit that is about to stand. Nothing is written.
  std::vector<PlannedLinks> plan(const store::MergedUnit& unit, const std::vector<Hits>& pieces);
  void link(const store::MergedUnit& unit, std::span<const store::PieceId> pieces,
            std::span<const PlannedLinks> planned);

  // Lets pieces that have lost a link look further. Gives the pairs that are then linked.
  std::vector<std::pair<store::PieceId, store::PieceId>> relink(
      std::span<const store::LinkedPiece> pieces);

  // Both ends of each link that has made way for nearer ones since the last call.
  std::vector<store::PieceId> take_loosened() { return std::exchange(loosened_, {}); }

 private:
  using Links = std::vector<std::vector<store::PieceId>>;  // For each piece of a unit.

  Links seek(const store::MergedUnit& unit, const std::vector<store::MergedUnit>& neighbours,
             const std::vector<Hits>& pieces, const std::vector<size_t>& seekers);
  void keep_nearest_links(const store::MergedUnit& unit, store::PieceId piece);

  sqlite::Database& db_;
  PieceCache& cache_;
  std::vector<store::PieceId> loosened_;
};

}  // namespace chirpgrid::server

// Which pieces of different units are linked. A signal is a set of pieces that links hold together.
//
// A piece links to its kin in the units that start when its own does, and at the two nearest starts
// on either side that have any. The second bridges a unit in which the signal came apart.
//
//   start      0    1    2    3    4    5    6    7
//   kin        x    x    .    x   [x]   .    x    .
//   links           <---------<----+--------->
//   reach           |-------------------------------->   open, since a second is still wanted
//
// So a signal has a few links for each piece, however short the units are, and the links depend on
// the units that stand but not on the order in which they came. A new unit concerns only the pieces
// in whose reach it starts.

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
  using Kin = std::vector<std::vector<store::PieceId>>;  // For each piece of a unit.

  Kin find_kin(const store::MergedUnit& unit, const std::vector<store::MergedUnit>& neighbours,
               const std::vector<Hits>& pieces, const std::vector<size_t>& seekers);
  template <class Units>
  void seek_along(Units units, const std::vector<Hits>& pieces, std::vector<size_t> seekers,
                  Kin& kin);
  void keep_nearest_links(const store::MergedUnit& unit, store::PieceId piece);

  sqlite::Database& db_;
  PieceCache& cache_;
  std::vector<store::PieceId> loosened_;
};

}  // namespace chirpgrid::server

// Makes signals of the pieces that units give, all at once and with no database. The rule is that
// of workunits/signals/linking.h, which a server follows as its results come.

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "client/search/piece_file.h"
#include "workunits/signals/linking.h"

namespace chirpgrid {

class LocalSignals {
 public:
  struct Found {
    SignalId id{};
    Signal signal;
    UnitId unit{};  // These two name the detection that gives it its type.
    uint32_t detection = 0;
  };

  explicit LocalSignals(const std::filesystem::path& scratch_folder) : file_(scratch_folder) {}

  // Units may come in any order. One with no recording has no neighbours.
  void add_unit(UnitId id, std::optional<RecordingId> recording, const UnitExtent& extent,
                std::vector<Hits> pieces);

  // Call it once, after the last unit. Ids count from 1, in the order of the units.
  std::vector<Found> link();

  // As in Catalogue.
  [[nodiscard]] Hits hits_around(SignalId id, double time_s) const;

 private:
  struct Piece {
    PieceFile::Place place;  // Of its hits, less the side effects.
    UnitId unit{};
    double time_s = 0;  // These two are of its most evident hit.
    double evidence = 0;
    Signal alone;
    size_t number = 0;  // Among all pieces, in the order of the units.
  };
  struct Unit : UnitExtent {
    std::optional<RecordingId> recording;
    std::vector<Piece> pieces;
  };
  using Pieces = std::vector<const Piece*>;

  // For each piece, by its number, the first piece of its signal.
  std::vector<size_t> join_pieces(size_t count);
  const std::vector<Hits>& cached_hits(const Unit& unit);
  [[nodiscard]] Found summary_of(SignalId id, const Pieces& pieces) const;
  [[nodiscard]] Hits hits_of(const Pieces& pieces) const;
  static Pieces around(const Pieces& pieces, double time_s, ptrdiff_t each_side);

  PieceFile file_;
  std::map<UnitId, Unit> units_;
  std::vector<Pieces> signals_;  // Each has its pieces in order of time.
  std::map<const Unit*, std::vector<Hits>> cache_;
  size_t cached_hits_ = 0;
};

}  // namespace chirpgrid

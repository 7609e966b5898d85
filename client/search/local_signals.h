// Makes signals of the pieces that units give, all at once and with no database. The rule is that
// of workunits/signals/linking.h, which a server follows as its results come.

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "common/open_file.h"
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

  explicit LocalSignals(const std::filesystem::path& scratch_folder);

  // Units may come in any order. One with no recording has no neighbours.
  void add_unit(UnitId id, std::optional<RecordingId> recording, const UnitExtent& extent,
                std::vector<Hits> pieces);

  // Call it once, after the last unit. Ids count from 1, in the order of the units.
  std::vector<Found> link();

  // As in Catalogue.
  [[nodiscard]] Hits hits_around(SignalId id, double time_s) const;

 private:
  // Pieces are numbered in the order of their units, once all have come.
  struct Piece : PiecePeak {
    Signal alone;
    uint32_t detection = 0;  // As in Found, if it stays alone.
    int64_t first_byte = 0;  // These two place its hits, less the side effects, in the file.
    size_t hits = 0;
  };
  struct Unit : UnitExtent {
    std::optional<RecordingId> recording;
    std::vector<Piece> pieces;
  };
  using Peaks = std::vector<PiecePeak>;

  class HitCache;
  // The recording, the era and the centre.
  using Place = std::tuple<RecordingId, int64_t, double>;

  // In order of their starts.
  [[nodiscard]] std::vector<const Unit*> neighbours_of(const Unit& unit) const;
  // As pairs of pieces.
  std::vector<std::pair<int64_t, int64_t>> links_of(const Unit& unit, HitCache& cache) const;
  // For each piece, the first piece of its signal.
  std::vector<int64_t> join_pieces();
  [[nodiscard]] std::vector<Hits> hits_of(const Unit& unit) const;
  [[nodiscard]] Found summary_of(SignalId id, const Peaks& peaks) const;
  [[nodiscard]] Hits read_hits(int64_t first_byte, size_t count) const;
  [[nodiscard]] Hits hits_of(const Peaks& peaks) const;

  OpenFile file_;  // Hits grow with the recordings, so they wait on disk.
  int64_t file_bytes_ = 0;
  std::map<UnitId, Unit> units_;
  std::multimap<Place, const Unit*> places_;  // These two are filled once all units have come.
  std::map<RecordingId, LargestUnit> largest_;
  std::vector<const Piece*> pieces_;
  std::vector<Peaks> signals_;  // Each has its pieces in order of time.
};

}  // namespace chirpgrid

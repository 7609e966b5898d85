// Which pieces of different units are linked. A signal is a set of pieces that links hold together.
//
// A piece links to the pieces that match it in the units that start when its own does, and at the
// two nearest starts on either side that have a match. The second bridges a unit in which the
// signal came apart.
//
//   start      0    1    2    3    4    5    6    7
//   matches    x    x    .    x   [x]   .    x    .
//   links           <---------<----+--------->
//
// So a signal has a few links for each piece, however short the units are, and the links do not
// depend on the order in which the units were searched.

#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "workunits/signals/searched_unit.h"

namespace chirpgrid {

inline constexpr int kStartsLinked = 2;

// A signal's row is fitted to its central pieces, so that the work does not grow with its length.
// They are chosen among the kPiecesNearby on either side of its most evident piece. Distance in
// time counts in steps, and then evidence, so that the many faint pieces of one moment do not crowd
// out the strong ones of the next. Its power, noise chance, box and count come from all its pieces.
inline constexpr int kCentralPieces = 16;
inline constexpr int kPiecesNearby = 64;
inline constexpr double kCentralStepS = 300;
inline constexpr int kPiecesAroundATime = 3;  // They show where a curved track is at that time.

// A piece, by its most evident hit.
struct PiecePeak {
  int64_t piece = 0;
  UnitId unit{};
  double time_s = 0;
  double evidence = 0;
};

// `nearby` are the pieces around the signal's most evident one, which is at `peak_s`.
std::vector<PiecePeak> choose_central(std::vector<PiecePeak> nearby, double peak_s);

// The time and band of all a unit's samples, with the made-up noise around the recording's.
struct UnitExtent {
  double start_s = 0;
  double duration_s = 0;
  double center_hz = 0;
  double width_hz = 0;
};

UnitExtent extent_of(const SearchedUnit& unit);

// Whether two units of one recording lie close enough to share a signal.
bool are_neighbours(const UnitExtent& a, const UnitExtent& b);

// Units are indexed by the era in which they start, and then by their centre.
int64_t era_of(double start_s);

// The most that any unit of a recording has. Its analyses and searches differ in both.
struct LargestUnit {
  double duration_s = 0;
  double width_hz = 0;
};

// The eras and centres among which all of a unit's neighbours lie. Both ends count.
struct Neighbourhood {
  int64_t first_era = 0;
  int64_t last_era = 0;
  double low_hz = 0;
  double high_hz = 0;
};

Neighbourhood neighbourhood_of(const UnitExtent& unit, const LargestUnit& largest);

struct NeighbourUnit {
  double start_s = 0;
  std::function<const std::vector<Hits>&()> pieces;  // Only the nearest units' are asked for.
};

struct PieceLink {
  size_t piece = 0;
  size_t neighbour = 0;
  size_t neighbour_piece = 0;
};

// The links that lead from those of a unit's pieces whose indices are in `seekers`, which rise. The
// neighbours are in order of their starts. No piece may hold side effects.
std::vector<PieceLink> find_links(double start_s, const std::vector<Hits>& pieces,
                                  const std::vector<size_t>& seekers,
                                  const std::vector<NeighbourUnit>& neighbours);

// As match_signals, for those of `these` whose indices are in `seekers`.
std::vector<std::pair<size_t, size_t>> matches_of(const std::vector<size_t>& seekers,
                                                  const std::vector<Hits>& these,
                                                  const std::vector<Hits>& those);

}  // namespace chirpgrid

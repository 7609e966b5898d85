#include "client/search/local_signals.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "workunits/signals/merging/summary.h"

namespace chirpgrid {
namespace {

constexpr size_t kMostHitsInMemory = 200'000;  // About 30 MB.

// Disjoint sets, each of which is known by its least member.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  size_t find(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(size_t a, size_t b) {
    const auto [least, other] = std::minmax({find(a), find(b)});
    parents_[other] = least;
  }

 private:
  std::vector<size_t> parents_;
};

}  // namespace

void LocalSignals::add_unit(UnitId id, std::optional<RecordingId> recording,
                            const UnitExtent& extent, std::vector<Hits> pieces) {
  if (pieces.empty()) return;
  Unit& unit = units_[id] = {extent, recording, {}};
  for (Hits& hits : pieces) {
    const Signal alone = summarise(hits).signal;
    std::erase_if(hits, [](const Hit& hit) { return hit.role == Role::kSideEffect; });
    unit.pieces.push_back({file_.append(hits), id, hits[0].time_s, hits[0].evidence(), alone});
  }
}

const std::vector<Hits>& LocalSignals::cached_hits(const Unit& unit) {
  std::vector<Hits>& hits = cache_[&unit];
  for (size_t i = hits.size(); i < unit.pieces.size(); ++i) {
    cached_hits_ += hits.emplace_back(file_.read(unit.pieces[i].place)).size();
  }
  return hits;
}

std::vector<size_t> LocalSignals::join_pieces(size_t count) {
  std::vector<const Unit*> by_band;
  for (const auto& [id, unit] : units_) {
    if (unit.recording) by_band.push_back(&unit);
  }
  const auto band_of = [](const Unit* unit) { return std::pair(unit->recording, unit->center_hz); };
  std::ranges::stable_sort(by_band, {}, band_of);

  DisjointSets sets(count);
  for (const Unit* unit : by_band) {
    if (cached_hits_ > kMostHitsInMemory) {
      cache_.clear();
      cached_hits_ = 0;
    }
    const auto band_at = [&](double widths) {
      return std::pair(unit->recording, unit->center_hz + widths * unit->width_hz);
    };
    std::vector<const Unit*> near(std::ranges::lower_bound(by_band, band_at(-2), {}, band_of),
                                  std::ranges::upper_bound(by_band, band_at(2), {}, band_of));
    std::erase_if(
        near, [&](const Unit* other) { return other == unit || !are_neighbours(*unit, *other); });
    std::ranges::stable_sort(near, {}, &Unit::start_s);
    std::vector<NeighbourUnit> neighbours;
    for (const Unit* other : near) {
      neighbours.push_back({other->start_s, [this, other]() -> auto& { return cached_hits(*other);
    }
  });
}
std::vector<size_t> all(unit->pieces.size());
std::iota(all.begin(), all.end(), 0);
for (const PieceLink& link : find_links(unit->start_s, cached_hits(*unit), all, neighbours)) {
  sets.join(unit->pieces[link.piece].number,
            near[link.neighbour]->pieces[link.neighbour_piece].number);
}
}  // namespace chirpgrid
cache_.clear();
std::vector<size_t> firsts(count);
for (size_t piece = 0; piece < count; ++piece) firsts[piece] = sets.find(piece);
return firsts;
}

std::vector<LocalSignals::Found> LocalSignals::link() {
  Pieces all;
  for (auto& [id, unit] : units_) {
    for (Piece& piece : unit.pieces) {
      piece.number = all.size();
      all.push_back(&piece);
    }
  }
  const std::vector<size_t> firsts = join_pieces(all.size());
  std::vector<size_t> signal_of(all.size());
  for (size_t piece = 0; piece < all.size(); ++piece) {
    if (firsts[piece] == piece) {
      signal_of[piece] = signals_.size();
      signals_.emplace_back();
    }
    signals_[signal_of[firsts[piece]]].push_back(all[piece]);
  }
  std::vector<Found> found;
  for (Pieces& pieces : signals_) {
    std::ranges::sort(pieces, {}, [](const Piece* piece) {
      return std::tuple(piece->time_s, piece->evidence, piece->unit);
    });
    found.push_back(summary_of(SignalId{std::ssize(found) + 1}, pieces));
  }
  return found;
}

LocalSignals::Found LocalSignals::summary_of(SignalId id, const Pieces& pieces) const {
  const auto rank = [](const Piece* piece) { return std::pair(-piece->evidence, piece->unit); };
  const double peak_s = std::ranges::min(pieces, {}, rank)->time_s;
  Pieces central = around(pieces, peak_s, kPiecesNearby);
  std::ranges::sort(central, {}, [&](const Piece* piece) {
    return std::pair(std::round(std::abs(piece->time_s - peak_s) / kCentralStepS), rank(piece));
  });
  central.resize(std::min<size_t>(central.size(), kCentralPieces));
  const Summary summary = summarise(hits_of(central));

  Signal signal = summary.signal;
  signal.power = pieces[0]->alone.power;
  signal.noise_chance = 1;
  signal.first_s = pieces[0]->alone.first_s;
  signal.last_s = pieces[0]->alone.last_s;
  signal.low_hz = signal.high_hz = signal.frequency_hz;
  signal.detections = 0;
  for (const Piece* piece : pieces) {
    const Signal& alone = piece->alone;
    signal.power = std::max(signal.power, alone.power);
    signal.noise_chance = std::min(signal.noise_chance, alone.noise_chance);
    signal.first_s = std::min(signal.first_s, alone.first_s);
    signal.last_s = std::max(signal.last_s, alone.last_s);
    signal.low_hz = std::min(signal.low_hz, alone.low_hz);
    signal.high_hz = std::max(signal.high_hz, alone.high_hz);
    signal.detections += alone.detections;
  }
  return {id, signal, summary.defining_hit.unit, summary.defining_hit.index};
}

Hits LocalSignals::hits_around(SignalId id, double time_s) const {
  return hits_of(around(signals_.at(number(id) - 1), time_s, kPiecesAroundATime));
}

Hits LocalSignals::hits_of(const Pieces& pieces) const {
  Hits hits;
  for (const Piece* piece : pieces) {
    const Hits own = file_.read(piece->place);
    hits.insert(hits.end(), own.begin(), own.end());
  }
  return hits;
}

// Those up to that time and then those after it, each with the nearest first.
LocalSignals::Pieces LocalSignals::around(const Pieces& pieces, double time_s,
                                          ptrdiff_t each_side) {
  const auto later = std::ranges::upper_bound(pieces, time_s, {}, &Piece::time_s);
  Pieces chosen(later - std::min(each_side, later - pieces.begin()), later);
  std::reverse(chosen.begin(), chosen.end());
  chosen.insert(chosen.end(), later, later + std::min(each_side, pieces.end() - later));
  return chosen;
}

}  // namespace chirpgrid

#include "client/search/local_signals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <mutex>
#include <numeric>
#include <tuple>
#include <type_traits>
#include <utility>

#include "common/assert.h"
#include "common/parallel.h"
#include "workunits/signals/merging/summary.h"

namespace chirpgrid {
namespace {

constexpr size_t kMostHitsInMemory = 50'000;  // About 8 MB, for each thread.
constexpr size_t kLeastUnitsAThread = 4;
constexpr size_t kLeastSignalsAThread = 256;
static_assert(std::is_trivially_copyable_v<Hit>);

// Without a name, it goes when the process does.
// Those up to that time and then those after it, each with the nearest first.
std::vector<PiecePeak> peaks_around(const std::vector<PiecePeak>& all, double time_s,
                                    ptrdiff_t each_side) {
  const auto later = std::ranges::upper_bound(all, time_s, {}, &PiecePeak::time_s);
  std::vector<PiecePeak> chosen(later - std::min(each_side, later - all.begin()), later);
  std::reverse(chosen.begin(), chosen.end());
  chosen.insert(chosen.end(), later, later + std::min(each_side, all.end() - later));
  return chosen;
}

}  // namespace

LocalSignals::LocalSignals(const std::filesystem::path& scratch_folder)
    : file_(open_nameless_file(scratch_folder)) {}

void LocalSignals::add_unit(UnitId id, std::optional<RecordingId> recording,
                            const UnitExtent& extent, std::vector<Hits> pieces) {
  if (pieces.empty()) return;
  Unit& unit = units_[id] = {extent, recording, {}};
  std::string bytes;
  for (Hits& hits : pieces) {
    const Summary alone = summarise(hits);
    std::erase_if(hits, [](const Hit& hit) { return hit.role == Role::kSideEffect; });
    unit.pieces.push_back({{0, id, hits[0].time_s, hits[0].evidence()},
                           alone.signal,
                           alone.defining_hit.index,
                           file_bytes_ + std::ssize(bytes),
                           hits.size()});
    bytes.append(reinterpret_cast<const char*>(hits.data()), hits.size() * sizeof(Hit));
  }
  file_.write_at(std::exchange(file_bytes_, file_bytes_ + std::ssize(bytes)), bytes);
}

Hits LocalSignals::read_hits(int64_t first_byte, size_t count) const {
  const std::string bytes = file_.read_at(first_byte, count * sizeof(Hit));
  CHIRPGRID_ASSERT(bytes.size() == count * sizeof(Hit));
  Hits hits(count);
  std::memcpy(hits.data(), bytes.data(), bytes.size());
  return hits;
}

Hits LocalSignals::hits_of(const Peaks& peaks) const {
  Hits hits;
  for (const PiecePeak& peak : peaks) {
    const Piece& piece = *pieces_[peak.piece];
    std::ranges::copy(read_hits(piece.first_byte, piece.hits), std::back_inserter(hits));
  }
  return hits;
}

std::vector<Hits> LocalSignals::hits_of(const Unit& unit) const {
  // A unit's pieces lie one after another.
  const Piece& last = unit.pieces.back();
  const int64_t first_byte = unit.pieces.front().first_byte;
  const Hits all = read_hits(first_byte, (last.first_byte - first_byte) / sizeof(Hit) + last.hits);
  std::vector<Hits> hits;
  auto next = all.begin();
  for (const Piece& piece : unit.pieces) {
    hits.emplace_back(next, next + static_cast<ptrdiff_t>(piece.hits));
    next += static_cast<ptrdiff_t>(piece.hits);
  }
  return hits;
}

class LocalSignals::HitCache {
 public:
  explicit HitCache(const LocalSignals& signals) : signals_(signals) {}

  // They last until the next trim.
  const std::vector<Hits>& of(const Unit& unit) {
    const auto [known, is_new] = by_unit_.try_emplace(&unit);
    if (is_new) {
      known->second = signals_.hits_of(unit);
      for (const Hits& piece : known->second) hits_ += piece.size();
    }
    return known->second;
  }

  void trim() {
    if (hits_ <= kMostHitsInMemory) return;
    by_unit_.clear();
    hits_ = 0;
  }

 private:
  const LocalSignals& signals_;
  std::map<const Unit*, std::vector<Hits>> by_unit_;
  size_t hits_ = 0;
};

std::vector<const LocalSignals::Unit*> LocalSignals::neighbours_of(const Unit& unit) const {
  const RecordingId recording = unit.recording.value();
  const Neighbourhood near = neighbourhood_of(unit, largest_.at(recording));
  std::vector<const Unit*> neighbours;
  for (int64_t era = near.first_era; era <= near.last_era; ++era) {
    const auto end = places_.upper_bound({recording, era, near.high_hz});
    for (auto place = places_.lower_bound({recording, era, near.low_hz}); place != end; ++place) {
      const Unit* other = place->second;
      if (other != &unit && are_neighbours(unit, *other)) neighbours.push_back(other);
    }
  }
  std::ranges::stable_sort(neighbours, {}, &Unit::start_s);
  return neighbours;
}

std::vector<std::pair<int64_t, int64_t>> LocalSignals::links_of(const Unit& unit,
                                                                HitCache& cache) const {
  cache.trim();
  const std::vector<const Unit*> near = neighbours_of(unit);
  std::vector<NeighbourUnit> neighbours;
  neighbours.reserve(near.size());
  for (const Unit* other : near)
    neighbours.push_back({other->start_s, [&cache, other] { return std::cref(cache.of(*other)); }});
  std::vector<size_t> all(unit.pieces.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::pair<int64_t, int64_t>> links;
  for (const PieceLink& link : find_links(unit.start_s, cache.of(unit), all, neighbours)) {
    links.emplace_back(unit.pieces[link.piece].piece,
                       near[link.neighbour]->pieces[link.neighbour_piece].piece);
  }
  return links;
}

std::vector<int64_t> LocalSignals::join_pieces() {
  for (const auto& [id, unit] : units_) {
    if (!unit.recording) continue;
    places_.emplace(Place{*unit.recording, era_of(unit.start_s), unit.center_hz}, &unit);
    LargestUnit& largest = largest_[*unit.recording];
    largest = {std::max(largest.duration_s, unit.duration_s),
               std::max(largest.width_hz, unit.width_hz)};
  }

  // These are disjoint sets, in which each piece leads to an earlier one or to itself.
  std::vector<int64_t> firsts(pieces_.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  const auto first_of = [&](int64_t piece) {
    while (firsts[piece] != piece) piece = firsts[piece] = firsts[firsts[piece]];
    return piece;
  };
  std::mutex mutex;
  in_parallel(places_.size(), kLeastUnitsAThread, [&](size_t first, size_t end) {
    HitCache cache(*this);
    auto place = std::next(places_.begin(), static_cast<ptrdiff_t>(first));
    for (size_t i = first; i < end; ++i, ++place) {
      const auto links = links_of(*place->second, cache);
      const std::scoped_lock lock(mutex);
      for (const auto& [from, to] : links) {
        const int64_t own = first_of(from);
        const int64_t other = first_of(to);
        firsts[std::max(own, other)] = std::min(own, other);
      }
    }
  });
  for (int64_t& first : firsts) first = first_of(first);
  return firsts;
}

std::vector<LocalSignals::Found> LocalSignals::link() {
  for (auto& [id, unit] : units_) {
    for (Piece& piece : unit.pieces) {
      piece.piece = std::ssize(pieces_);
      pieces_.push_back(&piece);
    }
  }
  const std::vector<int64_t> firsts = join_pieces();
  signals_.resize(pieces_.size());
  for (const Piece* piece : pieces_) signals_[firsts[piece->piece]].push_back(*piece);
  std::erase_if(signals_, [](const Peaks& peaks) { return peaks.empty(); });
  std::vector<Found> found(signals_.size());
  in_parallel(found.size(), kLeastSignalsAThread, [&](size_t first, size_t end) {
    for (size_t i = first; i < end; ++i) {
      std::ranges::sort(signals_[i], {}, [](const PiecePeak& one) {
        return std::tie(one.time_s, one.evidence, one.unit);
      });
      found[i] = summary_of(SignalId{static_cast<int64_t>(i) + 1}, signals_[i]);
    }
  });
  return found;
}

LocalSignals::Found LocalSignals::summary_of(SignalId id, const Peaks& peaks) const {
  if (peaks.size() == 1) {
    const Piece& only = *pieces_[peaks[0].piece];
    return {id, only.alone, only.unit, only.detection};
  }
  const auto rank = [](const PiecePeak& one) { return std::pair(-one.evidence, one.unit); };
  const double peak_s = std::ranges::min(peaks, {}, rank).time_s;
  const Summary summary =
      summarise(hits_of(choose_central(peaks_around(peaks, peak_s, kPiecesNearby), peak_s)));

  Signal signal = summary.signal;
  signal.power = signal.last_s = -INFINITY;
  signal.noise_chance = signal.first_s = INFINITY;
  signal.low_hz = signal.high_hz = signal.frequency_hz;
  signal.detections = 0;
  for (const PiecePeak& peak : peaks) {
    const Signal& alone = pieces_[peak.piece]->alone;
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
  return hits_of(peaks_around(signals_.at(number(id) - 1), time_s, kPiecesAroundATime));
}

}  // namespace chirpgrid

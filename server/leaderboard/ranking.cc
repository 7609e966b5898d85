#include "server/leaderboard/ranking.h"

#include <algorithm>
#include <utility>
#include "common/assert.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kBlockSize = 1024;  // A block is split when it reaches twice this size.

}  // namespace

Ranking::Ranking(std::vector<int64_t> scores, const std::set<SubjectId>& hidden)
    : scores_(std::move(scores)), hidden_(scores_.size()) {
  for (const SubjectId id : hidden) {
    make_room_for(id);
    hidden_[id] = true;
  }
  std::vector<std::pair<int64_t, SubjectId>> order;
  for (SubjectId id = 0; id < scores_.size(); ++id) {
    if (is_listed(id)) order.emplace_back(-scores_[id], id);
  }
  std::sort(order.begin(), order.end());
  for (const auto& [negated_score, id] : order) {
    if (size_++ % kBlockSize == 0) blocks_.emplace_back();
    blocks_.back().push_back(id);
  }
}

void Ranking::set_score(SubjectId id, int64_t score) {
  make_room_for(id);
  leave(id);
  scores_[id] = score;
  enter(id);
}

void Ranking::set_hidden(SubjectId id, bool hidden) {
  make_room_for(id);
  leave(id);
  hidden_[id] = hidden;
  enter(id);
}

std::optional<size_t> Ranking::place_of(SubjectId id) const {
  if (!is_listed(id)) return std::nullopt;
  const Spot spot = spot_for(id);
  size_t place = spot.index;
  for (size_t block = 0; block < spot.block; ++block) place += blocks_[block].size();
  return place;
}

RankedPage Ranking::page(size_t offset, size_t limit) const {
  RankedPage found;
  found.total = size_;
  size_t first = 0;
  for (const std::vector<SubjectId>& block : blocks_) {
    const size_t end = std::min(first + block.size(), offset + limit);
    for (size_t place = std::max(first, offset); place < end; ++place) {
      found.entries.push_back({place, block[place - first]});
    }
    first += block.size();
  }
  return found;
}

RankedPage Ranking::page(size_t offset, size_t limit, const SubjectSet& wanted) const {
  RankedPage found;
  size_t first = 0;
  for (const std::vector<SubjectId>& block : blocks_) {
    size_t matches = 0;  // Counted without a branch, since matches come at random.
    for (const SubjectId id : block) matches += wanted.contains(id) ? 1 : 0;
    if (matches > 0 && found.total + matches > offset && found.entries.size() < limit) {
      for (size_t i = 0, match = found.total; i < block.size(); ++i) {
        if (!wanted.contains(block[i]) || match++ < offset) continue;
        if (found.entries.size() < limit) found.entries.push_back({first + i, block[i]});
      }
    }
    found.total += matches;
    first += block.size();
  }
  return found;
}

// Where the id stands, or would stand.
Ranking::Spot Ranking::spot_for(SubjectId id) const {
  CHIRPGRID_ASSERT(!blocks_.empty());
  const auto is_ahead = [this, id, own = scores_[id]](SubjectId other) {
    return scores_[other] != own ? scores_[other] > own : other < id;
  };
  const auto block = std::partition_point(blocks_.begin(), blocks_.end() - 1,
                                          [&](const auto& ids) { return is_ahead(ids.back()); });
  return {static_cast<size_t>(block - blocks_.begin()),
          std::partition_point(block->begin(), block->end(), is_ahead) - block->begin()};
}

void Ranking::make_room_for(SubjectId id) {
  if (id < scores_.size()) return;
  scores_.resize(size_t{id} + 1);
  hidden_.resize(scores_.size());
}

void Ranking::enter(SubjectId id) {
  if (!is_listed(id)) return;
  if (size_++ == 0) {
    blocks_.push_back({id});
    return;
  }
  const Spot spot = spot_for(id);
  std::vector<SubjectId>& block = blocks_[spot.block];
  block.insert(block.begin() + spot.index, id);
  if (block.size() < 2 * kBlockSize) return;
  std::vector<SubjectId> second_half(block.begin() + kBlockSize, block.end());
  block.resize(kBlockSize);
  blocks_.insert(blocks_.begin() + static_cast<ptrdiff_t>(spot.block) + 1, std::move(second_half));
}

void Ranking::leave(SubjectId id) {
  if (!is_listed(id)) return;
  --size_;
  const Spot spot = spot_for(id);
  std::vector<SubjectId>& block = blocks_[spot.block];
  CHIRPGRID_ASSERT(spot.index < std::ssize(block) && block[spot.index] == id);
  block.erase(block.begin() + spot.index);
  if (block.size() < block.capacity() / 4) block.shrink_to_fit();
  if (block.empty()) blocks_.erase(blocks_.begin() + static_cast<ptrdiff_t>(spot.block));
}

}  // namespace chirpgrid::server

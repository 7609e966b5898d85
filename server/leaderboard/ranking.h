#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

namespace chirpgrid::server {

// The id of an account, team, host or model. Ids are dense, so they index arrays.
using SubjectId = uint32_t;

// A bit for each id, so that a million stay in the processor's cache.
class SubjectSet {
 public:
  explicit SubjectSet(SubjectId last_id) : words_(last_id / 64 + 1) {}

  [[nodiscard]] bool contains(SubjectId id) const {
    return id / 64 < words_.size() && (words_[id / 64] >> id % 64 & 1) != 0;
  }
  // The id must not exceed the constructor's `last_id`.
  void add_if(bool wanted, SubjectId id) {
    words_[id / 64] |= static_cast<uint64_t>(wanted) << id % 64;
  }

 private:
  std::vector<uint64_t> words_;
};

struct RankedPage {
  struct Entry {
    size_t place = 0;  // From 0.
    SubjectId id = 0;
  };
  std::vector<Entry> entries;
  size_t total = 0;  // On all pages.
};

// Subjects in order of falling score, then of id. It lists those whose score is positive and who
// are not hidden. The order is kept in blocks of about a thousand: a change moves part of one
// block, and a place is found by summing the blocks' sizes.
class Ranking {
 public:
  // `scores` is indexed by id.
  Ranking(std::vector<int64_t> scores, const std::set<SubjectId>& hidden);

  [[nodiscard]] int64_t score(SubjectId id) const { return id < scores_.size() ? scores_[id] : 0; }
  void set_score(SubjectId id, int64_t score);
  void set_hidden(SubjectId id, bool hidden);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::optional<size_t> place_of(SubjectId id) const;
  [[nodiscard]] RankedPage page(size_t offset, size_t limit) const;
  // A page of the subjects in `wanted` alone. It takes time in step with the whole ranking.
  [[nodiscard]] RankedPage page(size_t offset, size_t limit, const SubjectSet& wanted) const;

 private:
  struct Spot {
    size_t block = 0;
    ptrdiff_t index = 0;
  };

  [[nodiscard]] bool is_listed(SubjectId id) const { return score(id) > 0 && !hidden_[id]; }
  [[nodiscard]] Spot spot_for(SubjectId id) const;
  void make_room_for(SubjectId id);
  void enter(SubjectId id);
  void leave(SubjectId id);

  std::vector<int64_t> scores_;
  std::vector<bool> hidden_;
  std::vector<std::vector<SubjectId>> blocks_;  // None is empty.
  size_t size_ = 0;
};

}  // namespace chirpgrid::server

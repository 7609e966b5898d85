#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/leaderboard/ranking.h"

namespace chirpgrid::server {

// Names end to end in one string, in which a search is a single pass.
class NameIndex {
 public:
  // Adds a subject, or renames one.
  void set(SubjectId id, std::string_view name);

  // Those whose names have `part` in them, in any case. It must be printable, and not empty.
  [[nodiscard]] SubjectSet containing(std::string_view part) const;

  [[nodiscard]] SubjectId last_id() const { return last_id_; }
  // Whether replaced names take up most of the index, so that it is worth building anew.
  [[nodiscard]] bool is_mostly_stale() const { return ids_.size() > 2 * size_t{last_id_} + 1024; }

 private:
  std::string text_;             // Each name with a newline after it, and then padding.
  std::vector<uint32_t> ends_;   // The offset just past each name's newline.
  std::vector<SubjectId> ids_;   // Each name's subject, or 0 once it is replaced.
  std::vector<uint32_t> slots_;  // By id: 1 + the name's index in ids_, or 0.
  SubjectId last_id_ = 0;
};

}  // namespace chirpgrid::server

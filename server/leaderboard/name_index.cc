#include "server/leaderboard/name_index.h"

#include <algorithm>
#include <cstring>

#include "common/text.h"

namespace chirpgrid::server {

void NameIndex::set(SubjectId id, std::string_view name) {
  last_id_ = std::max(last_id_, id);
  slots_.resize(size_t{last_id_} + 1);
  if (slots_[id] != 0) ids_[slots_[id] - 1] = 0;
  text_ += fold_case(name);
  text_ += '\n';
  ends_.push_back(text_.size());
  ids_.push_back(id);
  slots_[id] = ids_.size();
}

SubjectSet NameIndex::containing(std::string_view part) const {
  const std::string folded = fold_case(part);
  SubjectSet found(last_id_);
  const char* const text = text_.c_str();
  size_t slot = 0;
  // The C library's strstr is vectorised, which std::string::find is not.
  for (const char* match = std::strstr(text, folded.c_str()); match != nullptr;
       match = std::strstr(text + ends_[slot], folded.c_str())) {
    while (text + ends_[slot] <= match) ++slot;
    found.add_if(ids_[slot] != 0, ids_[slot]);
  }
  return found;
}

}  // namespace chirpgrid::server

// Gives rows their flags. They are worked out as rows are read, so that a new mask, label or result
// counts at once.

#pragma once

#include <map>
#include <vector>

#include "server/store/recordings/recordings.h"
#include "workunits/signals/flags/images.h"
#include "workunits/signals/flags/off_target.h"

namespace chirpgrid::server {

// A unit that was added as a file knows its own date and pointing. This puts them in its row.
void locate_loose_unit(sqlite::Database& db, SignalRow& row);

// For one view of the database.
class Flagger {
 public:
  explicit Flagger(sqlite::Database& db) : db_(db), index_(db), images_(db, index_) {}

  // Gives the row its flags, and says whether they pass the query's filters. Once they cannot, it
  // spares the work of the rest.
  bool flag(store::StoredSignal& stored, const SignalQuery& query = {});

 private:
  struct Interference {
    std::vector<store::FrequencyMask> masks;
    OffTargetScans off_target;
  };

  Interference& interference_in(ProjectId project);
  bool earns(Flag flag, store::StoredSignal& stored);
  std::optional<RecordingId> seen_off_target_in(store::StoredSignal& stored);

  sqlite::Database& db_;
  SignalIndex index_;
  ImageFinder images_;
  std::map<ProjectId, Interference> projects_;
};

}  // namespace chirpgrid::server

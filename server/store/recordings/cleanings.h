// What the split took out of units before their search. No client is sent any of it.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "chirpgrid/v1/cleaning.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

struct NewCleaning {
  v1::Cleaning cleaning;
  std::optional<std::string> recorded_sha256;  // Names the sample file of the unit before cleaning.
  int64_t recorded_size_bytes = 0;
};

// Stores nothing if it is empty. A unit keeps its first cleaning, since signals refer to that one's
// detections by their numbers, but it takes the new file.
void save_cleaning(sqlite::Database& db, UnitId unit, const NewCleaning& cleaning);

// It is empty if nothing was taken out, and absent if it is damaged.
std::optional<v1::Cleaning> unit_cleaning(sqlite::Database& db, UnitId unit);

// For DataFolder::load_samples. It is absent if the unit's own samples show the recording.
std::optional<std::string> recorded_sha256(sqlite::Database& db, UnitId unit);

}  // namespace chirpgrid::server::store

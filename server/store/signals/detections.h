#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/store/signals/signal_pieces.h"
#include "workunits/signals/exports/export.h"

namespace chirpgrid::server::store {

// Gives nothing if the unit or its result is damaged.
using DetectionReader = std::function<std::optional<std::vector<v1::Detection>>(const StoredUnit&)>;

// Visits the detections of the units that are done, the highest peak power first. They are sorted
// on disk, so there may be any number. Of the query, all counts but order, flags and noise chance.
// Returns the units that it left out because their results are damaged.
std::vector<UnitId> for_each_detection(sqlite::Database& db, const SignalQuery& query,
                                       const DetectionReader& read,
                                       const std::function<void(const UnitDetection&)>& visit);

}  // namespace chirpgrid::server::store

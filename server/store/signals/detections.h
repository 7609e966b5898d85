#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "chirpgrid/v1/result.pb.h"
#include "common/sqlite.h"
#include "workunits/signals/signal_query.h"

namespace chirpgrid::server::store {

struct UnitDetection {
  std::string project;
  std::string unit;
  std::string recording;
  std::optional<SignalId> signal;
  v1::Detection detection;  // Its time counts from the start of the recording, if there is one.
};

// Visits the detections of the units that are done, the highest peak power first. They are sorted
// on disk, so there may be any number. Of the query, all counts but order, flags and noise chance.
// Returns the units that it left out because their results are damaged.
std::vector<UnitId> for_each_detection(sqlite::Database& db, const SignalQuery& query,
                                       const std::function<void(const UnitDetection&)>& visit);

}  // namespace chirpgrid::server::store

// The search of one unit: an engine screens ranges of pairs while this thread confirms.

#pragma once

#include <functional>
#include <optional>

#include "chirpgrid/v1/result.pb.h"
#include "gpu/seti/engine.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {

struct SearchProgress {
  double fraction_done = 0;  // By operations.
  const v1::Checkpoint& checkpoint;
  double confirm_seconds = 0;  // Spent so far in float64.
};

struct SearchOptions {
  v1::Checkpoint resume_from;
  // SearchProgress::checkpoint is renewed this often. Each time costs a few milliseconds.
  std::chrono::duration<double> checkpoint_interval = std::chrono::seconds(1);
  // Called on the searching thread, about once in each Engine::preferred_range_time. It may block,
  // and the device then rests. Returning false ends the search.
  std::function<bool(const SearchProgress&)> on_progress;
};

// Returns nothing if on_progress ended the search. Throws DeviceError, or InputError for a
// checkpoint that does not fit the unit.
std::optional<v1::Result> search_unit(const PreparedUnit& unit, Engine& engine,
                                      const SearchOptions& options = {});

}  // namespace chirpgrid
